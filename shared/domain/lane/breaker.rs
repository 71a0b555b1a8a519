//! Whether a destination is accepting anything.
//!
//! Failures that are news start an **outage**. Enough of them close the lane, which is `down`, and
//! only a success ends it.
//!
//! Its history is cut into numbered **spells**. A new one begins with each resume, and with the first
//! success after any failure. A record that failed in spell 3 therefore knows, in spell 4, that something
//! has been accepted since, and no two clocks are compared.
//!
//! | An outage is | Once | And then |
//! |---|---|---|
//! | closed | enough records have failed | fresh work is held, and probes go |
//! | certain | no success can have gone unseen | it is shown as `down` |
//! | declared | it is both, and a relapse has lasted five minutes | HQ's metric counts it |
//! | announced | it is declared, and worth telling | its workspace gets the event |

use std::time::Duration;

use super::parts::with_parts;
use super::probes::Probes;
use crate::domain::context::RuleContext;
use crate::domain::policy::MAX_RECEIVES;
use crate::domain::sending::Cause;
use crate::domain::time::{DAY, HOUR, MINUTE, Time};

/// Fewer than this is a few unlucky records, which close nothing for the others.
const RECORDS_BEFORE_DOWN: u32 = 10;
/// Or this few, once nothing has been accepted for this long.
const RECORDS_BEFORE_DOWN_BY_TIME: u32 = 2;
const LONG_SILENCE: Duration = Duration::from_secs(5 * 60);

/// Trouble that starts this soon after an outage has ended is the same outage.
const QUICK_RELAPSE: Duration = Duration::from_secs(5 * 60);

/// A success lets this many more held records fail before the lane closes again, since they may be
/// a run of bad ones with good ones behind. If the run goes on, the next success allows twice as many.
const FEWEST_FORGIVEN: u32 = 100;
const MOST_FORGIVEN: u32 = 2000;

/// A healthy success is not written down. So one may have been missed since a send that left this
/// long before the first failure was stored.
const TIME_TO_MISS_A_SUCCESS: Duration = Duration::from_secs(5);

/// A destination that is sent nothing for this long is not reported to have recovered.
const ANNOUNCEMENT_MEMORY: Duration = Duration::from_secs(30 * DAY.as_secs());

with_parts! {
    pub struct Breaker in BreakerParts {
        outage: Option<Outage>,
        refusal: Option<Rejection>,
        comeback: Option<Comeback>,
        /// What its workspace has been told of, until it is told that it is over.
        announced: Option<Downtime>,
        spell: Spell,
        /// Whether any record has been set back in this spell, so that a success has one to end.
        has_setbacks: bool,
        /// A record that failed before this spell, and fails again, is to blame for that itself.
        blames_before: Spell,
    }
}

pub type Spell = u32;

/// Sends that have failed, with no success since.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outage {
    /// When it began, which is before the latest success if this is a relapse.
    pub since: Time,
    pub silent_since: Time,
    /// The latest.
    pub cause: Cause,
    /// How many different records have failed, and how many of those only with a 429.
    pub records: u32,
    pub throttled: u32,
    /// Whether no success can have gone unseen.
    pub is_certain: bool,
    /// Whether a failure was the destination's doing, and of something that its workspace sent.
    pub is_worth_telling: bool,
    /// Whether it has been counted as a destination going down.
    pub is_declared: bool,
    /// Set once the lane has closed.
    pub probes: Option<Probes>,
    /// When it is too old to say anything, unless work waits.
    pub lapses_at: Time,
}

/// Its last sends were refused for good.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Rejection {
    pub since: Time,
    pub cause: Cause,
    /// The provider says that the hook no longer exists, so it is asked no more.
    pub is_final: bool,
    pub lapses_at: Time,
}

/// The end of an outage that closed the lane, for as long as a relapse would continue that.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Comeback {
    pub outage_since: Time,
    pub at: Time,
    /// So far it rests on one success after a long silence, which may have been a stray.
    pub is_doubted: bool,
    pub forgiven: u32,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Downtime {
    pub since: Time,
    pub cause: Cause,
}

/// A failure that says something about the destination.
#[derive(Clone, Copy, Debug)]
pub(super) struct News {
    pub cause: Cause,
    pub left_at: Time,
    /// Whether it is this record's first in this spell.
    pub is_another_record: bool,
    pub is_worth_telling: bool,
}

impl Breaker {
    pub fn announced(&self) -> Option<Downtime> {
        self.announced
    }

    pub(super) fn outage(&self) -> Option<&Outage> {
        self.outage.as_ref()
    }

    pub(super) fn refusal(&self) -> Option<&Rejection> {
        self.refusal.as_ref()
    }

    pub(super) fn probes(&mut self) -> Option<&mut Probes> {
        self.outage.as_mut()?.probes.as_mut()
    }

    pub(super) fn spell(&self) -> Spell {
        self.spell
    }

    pub(super) fn blames(&self, first_failed_in: Spell) -> bool {
        first_failed_in < self.blames_before
    }

    /// Whether time alone may yet make it news.
    pub(super) fn is_undecided(&self) -> bool {
        self.outage.is_some_and(|it| it.records >= RECORDS_BEFORE_DOWN_BY_TIME && !it.is_declared)
    }

    /// A relapse that was soon over was only a run of bad records, and is no reason to start gently again.
    pub(super) fn may_be_frail_after(&self, ended: &Outage) -> bool {
        ended.since == ended.silent_since || self.comeback.is_some_and(|it| it.is_doubted)
    }

    /// When [`Breaker::review`] will have something to conclude, for a lane that has been `open_since` then.
    pub(super) fn review_at(&self, open_since: Time) -> Option<Time> {
        self.outage
            .filter(|_| self.is_undecided())
            .map(|it| it.silent_since.max(open_since) + LONG_SILENCE)
    }

    pub(super) fn note_setback(&mut self) {
        self.has_setbacks = true;
    }

    /// `forgives` is false once so much is retrying that a run of bad records must not add to it.
    pub(super) fn fail(&mut self, news: News, forgives: bool, context: &RuleContext) {
        let (now, policy) = (context.now, context.policy);
        self.refusal.take_if(|refusal| !refusal.is_final);
        let is_another_record = news.is_another_record || self.outage.is_none();
        let continued = self.comeback.filter(|it| it.is_doubted).map(|it| it.outage_since);
        let outage = self.outage.get_or_insert(Outage {
            since: continued.unwrap_or(now),
            silent_since: now,
            cause: news.cause,
            records: 0,
            throttled: 0,
            is_certain: false,
            is_worth_telling: false,
            is_declared: false,
            probes: None,
            lapses_at: now,
        });
        outage.cause = news.cause;
        outage.is_certain |= news.left_at + TIME_TO_MISS_A_SUCCESS >= outage.silent_since;
        outage.is_worth_telling |= news.is_worth_telling;
        // Rounded, so that a burst of failures that says nothing new writes nothing.
        if outage.probes.is_some() {
            outage.lapses_at = now.floor(HOUR) + DAY;
            return;
        }
        let memory = policy.backoff(MAX_RECEIVES - 1, 1.2) + policy.visibility_timeout;
        outage.lapses_at = (now + memory).floor(MINUTE) + MINUTE;
        outage.records += u32::from(is_another_record);
        outage.throttled += u32::from(is_another_record && news.cause == Cause::RateLimited);

        // A limit that is counted by the minute refuses any number in a row, so 429s close only by time.
        let forgiven = self.comeback.filter(|_| forgives).map_or(0, |it| it.forgiven);
        if outage.records - outage.throttled >= RECORDS_BEFORE_DOWN + forgiven {
            self.close(now);
        }
    }

    fn close(&mut self, now: Time) {
        let Some(outage) = self.outage.as_mut().filter(|it| it.probes.is_none()) else { return };
        outage.since = self.comeback.map_or(outage.since, |it| it.outage_since);
        outage.probes = Some(Probes::starting(now));
        outage.lapses_at = now.floor(HOUR) + DAY;
    }

    /// Draws the conclusions that take time, for a lane that has been `open_since` then. Returns the
    /// cause if the destination has just been declared down.
    pub(super) fn review(&mut self, open_since: Time, now: Time) -> Option<Cause> {
        let is_long = self.review_at(open_since).is_some_and(|at| at <= now);
        if is_long {
            self.close(now);
        }
        let outage = self.outage.as_mut().filter(|it| it.probes.is_some() && !it.is_declared)?;
        outage.is_certain |= is_long;
        // A run of bad records looks like a relapse, but is soon over.
        let is_relapse = outage.since < outage.silent_since;
        outage.is_declared = outage.is_certain && (is_long || !is_relapse);
        outage.is_declared.then_some(outage.cause)
    }

    pub(super) fn announce(&mut self) {
        let down = self.outage.filter(|it| it.is_declared && it.is_worth_telling);
        let down = down.map(|it| Downtime { since: it.since, cause: it.cause });
        self.announced = self.announced.or(down);
    }

    pub(super) fn announce_if_gone(&mut self) {
        let gone = self.refusal.filter(|it| it.is_final);
        self.announced =
            self.announced.or(gone.map(|it| Downtime { since: it.since, cause: it.cause }));
    }

    pub(super) fn refuse(&mut self, cause: Cause, is_final: bool, now: Time) {
        if self.refusal.is_some_and(|it| it.is_final) {
            return;
        }
        let since = self.refusal.map_or(now, |it| it.since);
        self.refusal = Some(Rejection { since, cause, is_final, lapses_at: now.floor(HOUR) + DAY });
    }

    /// A send that is admitted now comes after every failure of the spells before this.
    fn follows_failures_before(&self) -> Spell {
        self.spell + u32::from(self.has_setbacks || self.outage.is_some())
    }

    /// The destination has accepted a send that was admitted by the breaker as it was `then`, while
    /// `held` records wait for it. Returns the outage that this ends.
    pub(super) fn accept(&mut self, then: &Breaker, held: u64, now: Time) -> Option<Outage> {
        let ended = self.outage.take();
        (self.refusal, self.announced) = (None, None);
        self.comeback.iter_mut().for_each(|it| it.is_doubted = false);
        if let Some(outage) = ended.filter(|it| it.probes.is_some()) {
            let is_doubted = now.since(outage.silent_since) >= LONG_SILENCE;
            let run = if is_doubted { 0 } else { outage.records };
            let forgiven =
                u64::from((2 * run).clamp(FEWEST_FORGIVEN, MOST_FORGIVEN)).min(held) as u32;
            self.comeback =
                Some(Comeback { outage_since: outage.since, at: now, is_doubted, forgiven });
        }
        let before = self.spell;
        if ended.is_some() || self.has_setbacks {
            self.end_spell();
        }
        let is_doubted = self.comeback.is_some_and(|it| it.is_doubted);
        // A success is reported with the rest of its batch, and so can be heard after failures that it came before.
        let proven = if is_doubted { before } else { self.spell };
        self.blames_before = self.blames_before.max(proven.min(then.follows_failures_before()));
        ended
    }

    /// Someone says that it is mended, or a pause is over. A lane that is closed stays so until its
    /// probe arrives.
    pub(super) fn try_again(&mut self) {
        self.end_spell();
        let Some(outage) = &mut self.outage else { return };
        match &mut outage.probes {
            Some(probes) => probes.is_asked_for = true,
            // They are about to be called back, and must not count twice.
            None => (outage.records, outage.throttled) = (0, 0),
        }
    }

    pub(super) fn forget_refusal(&mut self) {
        self.refusal = None;
    }

    /// For when the name no longer leads to anything like what has failed.
    pub(super) fn forget_failures(&mut self) {
        (self.outage, self.refusal, self.comeback) = (None, None, None);
    }

    pub(super) fn forget_announcement(&mut self) {
        self.announced = None;
    }

    fn end_spell(&mut self) {
        (self.spell, self.has_setbacks) = (self.spell.wrapping_add(1), false);
    }

    pub(super) fn let_lapse(&mut self, has_work: bool, now: Time) {
        self.outage.take_if(|it| it.lapses_at <= now && !has_work);
        self.refusal.take_if(|it| it.lapses_at <= now && !it.is_final);
        let has_relapsed = self.outage.is_some();
        self.comeback.take_if(|it| it.at + QUICK_RELAPSE <= now && !has_relapsed);
    }

    /// When all of it will have lapsed, if it was last written `at` this time. A hook that is gone never does.
    pub(super) fn keep_until(&self, at: Time) -> Option<Time> {
        let ends = [
            self.outage.map(|it| it.lapses_at),
            self.refusal.map(|it| it.lapses_at),
            self.announced.map(|_| at + ANNOUNCEMENT_MEMORY),
            // That also outlasts the sends which were under way when its spell ended.
            (self.spell > 0).then(|| at + QUICK_RELAPSE),
        ];
        let is_gone = self.refusal.is_some_and(|it| it.is_final);
        (!is_gone).then(|| ends.into_iter().flatten().fold(at, Time::max))
    }
}
