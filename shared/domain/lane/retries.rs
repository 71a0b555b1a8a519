//! How many of a destination's records wait between attempts, and calling their messages back.
//!
//! A **recall** goes through the lane's [retries](super::retry) in order, a few seconds' worth at a
//! time. Half a minute later it does so once more, for any that were stored just behind it. It marks
//! nothing as called, since a message that has come back replaces or removes its own retry.

use std::time::Duration;

use super::breaker::Spell;
use super::parts::with_parts;
use super::retry::{Rank, Retry, TIME_TO_COME_BACK};
use super::tally::{Recount, Tally};
use crate::domain::sending::Cause;
use crate::domain::time::{MINUTE, Time};

const TIME_BETWEEN_PASSES: Duration = Duration::from_secs(30);
/// A run begins this long before the last one's turns are used up.
const TIME_TO_WAKE: Duration = Duration::from_secs(2);
/// A consumer tells the lane first, and then hides its messages and stores their retries.
const TIME_TO_STORE: Duration = Duration::from_secs(1);

/// A recall stops when this many have failed. One success may be a stray, but two rarely are.
const FAILURES_AFTER_ONE_SUCCESS: u32 = 10;
const FAILURES_AFTER_MORE: u32 = 100;

with_parts! {
    pub struct Retries in RetriesParts {
        tally: Tally,
        /// Why the latest was set back.
        cause: Option<Cause>,
        /// By then all have come back, whatever the tally says.
        lapses_at: Time,
        /// Whether any are to be called back at the next success.
        await_success: bool,
        /// A person has asked for all that were set back before this spell, the blamed too.
        asked_before: Spell,
        /// Whether an urgent one has been stored since they were last called ahead of a probe.
        has_urgent: bool,
        recall: Option<Recall>,
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Recall {
    /// The end of the turns that it has given out.
    pub busy_until: Time,
    /// The position of the last that this pass has called.
    pub reached: Option<String>,
    /// Whether it has got to the end once, and is only looking for stragglers.
    pub is_last_pass: bool,
    /// How many more of those that it calls may fail before it stops.
    pub failures_left: u32,
}

/// The retries that a recall is for: of each rank in turn, those from before its spell.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub ranks: [(Rank, Spell); 3],
    pub after: Option<String>,
}

impl Retries {
    pub(super) fn count(&self) -> u64 {
        self.tally.count
    }

    pub(super) fn cause(&self) -> Option<Cause> {
        self.cause
    }

    pub(super) fn has_recall(&self) -> bool {
        self.recall.is_some()
    }

    pub(super) fn is_in_first_pass(&self) -> bool {
        self.recall.as_ref().is_some_and(|recall| !recall.is_last_pass)
    }

    pub(super) fn is_in_mid_pass(&self) -> bool {
        self.recall.as_ref().is_some_and(|recall| recall.reached.is_some())
    }

    pub(super) fn awaits_last_pass(&self) -> bool {
        self.has_recall() && !self.is_in_first_pass() && !self.is_in_mid_pass()
    }

    pub(super) fn next_run(&self) -> Option<Time> {
        let busy_until = self.recall.as_ref()?.busy_until;
        Some(if self.is_in_mid_pass() {
            busy_until - TIME_TO_WAKE
        } else if self.awaits_last_pass() {
            busy_until + TIME_BETWEEN_PASSES
        } else {
            busy_until
        })
    }

    /// A tally of short waits soon lapses, and is not worth a recount.
    pub(super) fn needs_visits(&self) -> bool {
        let is_lasting = self.lapses_at > self.tally.changed_at + TIME_TO_COME_BACK + MINUTE * 2;
        self.recall.is_some() || (self.count() > 0 && is_lasting && !self.tally.is_settled())
    }

    pub(super) fn wanted(&self, spell: Spell) -> Wanted {
        let ranks =
            [(Rank::Urgent, spell), (Rank::Ordinary, spell), (Rank::Blamed, self.asked_before)];
        Wanted { ranks, after: self.recall.as_ref().and_then(|recall| recall.reached.clone()) }
    }

    /// The urgent ones alone, if there may be any.
    pub(super) fn wanted_urgently(&self, spell: Spell) -> Option<Wanted> {
        let ranks = [(Rank::Urgent, spell), (Rank::Ordinary, 0), (Rank::Blamed, 0)];
        self.has_urgent.then_some(Wanted { ranks, after: None })
    }

    pub(super) fn forget_urgent(&mut self) {
        self.has_urgent = false;
    }

    /// Whether a recall in this `spell` is for `retry`.
    pub(super) fn wants(&self, retry: &Retry, spell: Spell) -> bool {
        let rank = retry.call.as_ref().map(|call| call.rank);
        self.wanted(spell)
            .ranks
            .iter()
            .any(|(it, before)| Some(*it) == rank && retry.spell < *before)
    }

    pub(super) fn add(&mut self, retry: &Retry, is_new: bool, cause: Cause, now: Time) {
        // A tally can have lost count of it, and one of none is never recounted.
        if is_new || self.count() == 0 {
            self.tally.add(1, now);
        }
        self.cause = Some(cause);
        self.has_urgent |= retry.call.as_ref().is_some_and(|call| call.rank == Rank::Urgent);
        // To the minute, so that a burst of failures that says nothing new writes nothing.
        self.lapses_at = self.lapses_at.max(retry.keep_until().floor(MINUTE) + MINUTE);
    }

    pub(super) fn remove(&mut self, at: Option<Time>, now: Time) {
        self.tally.take(self.tally.unless_recounted(at), now);
    }

    pub(super) fn to_recount(&self, now: Time) -> Option<Tally> {
        Some(self.tally).filter(|tally| tally.count > 0 && tally.wants_recount(now))
    }

    pub(super) fn correct(&mut self, recount: Recount) {
        self.tally.correct(recount);
    }

    pub(super) fn await_success(&mut self) {
        self.await_success = true;
    }

    /// For a retry that is about to be stored, and that a success has overtaken already.
    pub(super) fn call_back_shortly(&mut self, now: Time) {
        self.begin_recall(now + TIME_TO_STORE);
    }

    pub(super) fn hear_success(&mut self, now: Time) {
        self.recall.iter_mut().for_each(|recall| recall.failures_left = FAILURES_AFTER_MORE);
        self.call_back(now);
    }

    pub(super) fn call_back(&mut self, now: Time) {
        if std::mem::take(&mut self.await_success) {
            self.begin_recall(now);
        }
    }

    pub(super) fn call_back_all(&mut self, spell: Spell, now: Time) {
        if self.count() > 0 {
            (self.asked_before, self.recall, self.await_success) = (spell, None, false);
            self.begin_recall(now);
        }
    }

    /// A pass that is under way goes on, or frequent successes would keep it from ever ending.
    fn begin_recall(&mut self, at: Time) {
        let failures_left =
            self.recall.as_ref().map_or(FAILURES_AFTER_ONE_SUCCESS, |it| it.failures_left);
        let under_way = self.recall.take().filter(|recall| recall.reached.is_some());
        let (busy_until, reached) = under_way.map_or((at, None), |it| (it.busy_until, it.reached));
        self.recall = Some(Recall { busy_until, reached, is_last_pass: false, failures_left });
    }

    /// One that was called back has failed again.
    pub(super) fn hear_failure(&mut self) {
        let Some(recall) = &mut self.recall else { return };
        recall.failures_left = recall.failures_left.saturating_sub(1);
        if recall.failures_left == 0 {
            self.put_off_recall();
        }
    }

    /// Leaves the rest for the next success.
    pub(super) fn put_off_recall(&mut self) {
        self.await_success |= self.recall.take().is_some();
    }

    /// Held work must not take the turns up to then as well.
    pub(super) fn busy_until(&self) -> Time {
        self.recall.as_ref().map_or(Time::NEVER, |recall| recall.busy_until)
    }

    /// A run has called what was `wanted`, as far as `reached` or else to the end, with turns up to `busy_until`.
    pub(super) fn advance(
        &mut self,
        wanted: &Wanted,
        spell: Spell,
        reached: Option<String>,
        busy_until: Time,
    ) {
        let present = self.wanted(spell);
        // Otherwise a resume has begun the recall again meanwhile.
        let Some(recall) = self.recall.as_mut().filter(|_| present.after == wanted.after) else {
            return;
        };
        recall.busy_until = busy_until;
        // A success meanwhile has made more of them wanted, which this run did not look for.
        if reached.is_none() && present != *wanted {
            return;
        }
        recall.reached = reached;
        if recall.reached.is_none() && std::mem::replace(&mut recall.is_last_pass, true) {
            self.recall = None;
        }
    }

    pub(super) fn let_lapse(&mut self, now: Time) {
        // The tally may be wrong, so a call back that is owed does not depend on it.
        let owes_nothing = !self.await_success && self.recall.is_none();
        if (self.count() == 0 && owes_nothing) || self.lapses_at <= now {
            *self = Retries::default();
        }
    }

    pub(super) fn keep_until(&self) -> Time {
        self.lapses_at
    }
}
