//! Hands out a destination's **turns**: the times at which sends may leave.
//!
//! The pace is the lower of the destination's stated limit, which each method is given, and one that
//! is [learnt](super::learning). With neither, work goes as fast as it comes.

use std::time::Duration;

use super::learning::Learnt;
use super::pace::Pace;
use super::parts::with_parts;
use super::throttling::Throttling;
use crate::domain::context::RuleContext;
use crate::domain::sending::backoff::SPREAD_AFTER_429;
use crate::domain::time::Time;

/// A turn is given this far ahead, so that the time taken to claim does not bunch sends up.
pub const TIME_TO_CLAIM: Duration = Duration::from_millis(100);

/// A destination that is only just back gets 5 a second, then 10, and 80 within a quarter of a minute.
const GENTLE_START: Pace = Pace(5.0);
/// One that has only asked for a moment's rest was taking all that came, and so starts faster. With no pace
/// at all, a real limit would refuse everything that had piled up meanwhile.
const BRISK_START: Pace = Pace(40.0);
/// Each turn is a write to one item, and a busy lane's consumers would hold work whenever they lost the
/// race for it. So a guess that has got this far gives out no turns, until a 429 brings it down.
const AS_GOOD_AS_NONE: Pace = Pace(150.0);

/// `Retry-After: 3600` stops the lane for five minutes. Only its own record waits the hour.
pub const LONGEST_STOP: Duration = Duration::from_secs(5 * 60);
/// A lone 429 may be about its own record, so it stops the others for no longer than this, and only until
/// this many wait. Held work leaves at 100 a second, so four seconds of a busy lane's would take far longer.
const LONGEST_STOP_IN_DOUBT: Duration = Duration::from_secs(4);
const MOST_STOPPED_IN_DOUBT: u64 = 40;

/// Limits are by the minute, so a thousand sends that went out of turn stop a lane for only one.
const LONGEST_DEBT: Duration = Duration::from_secs(60);

/// A learnt pace is kept this long after the last 429, so that a burst with gaps does not start over.
const PACE_MEMORY: Duration = Duration::from_secs(15);

/// At a first guess of 3 a second, 500 retries would be booked over five minutes. So while the pace
/// is a guess, they start again from the front after this long.
const SPREAD_AT_A_GUESS: Duration = Duration::from_secs(90);

with_parts! {
    pub struct Pacer in PacerParts {
        learnt: Option<Learnt>,
        throttling: Option<Throttling>,
        /// The earliest that the pace allows another send.
        next_turn: Time,
        stop: Option<Stop>,
        /// The earliest that another retry should come back, so that they do not all come at once.
        next_retry: Time,
        rate_limited_until: Time,
        /// Its sends are slow, and its workspace is over its share, until then.
        slow_until: Time,
    }
}

/// What a `Retry-After` has asked of the whole lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Stop {
    pub since: Time,
    pub until: Time,
}

/// A 429.
#[derive(Clone, Copy, Debug)]
pub(super) struct TooManyRequests {
    pub left_at: Time,
    pub asked: Duration,
    pub is_from_a_provider: bool,
    /// How many of its batch were accepted.
    pub accepted_beside: usize,
}

impl Pacer {
    pub(super) fn pace(&self, limit: Option<Pace>) -> Option<Pace> {
        limit.into_iter().chain(self.learnt.as_ref().map(|it| it.pace)).reduce(Pace::min)
    }

    pub(super) fn next_turn(&self) -> Time {
        self.stop.map_or(self.next_turn, |stop| stop.until.max(self.next_turn))
    }

    pub(super) fn is_rate_limited(&self, now: Time) -> bool {
        now < self.rate_limited_until
    }

    pub(super) fn is_slow(&self, now: Time) -> bool {
        now < self.slow_until
    }

    pub(super) fn find_slow_until(&mut self, time: Time) {
        self.slow_until = time;
    }

    pub(super) fn start_gently(&mut self, now: Time) {
        self.learnt = Some(Learnt::doubling_from(GENTLE_START, now));
    }

    /// The next turn at the pace, unless that is after `latest`. With no pace, that is now.
    pub(super) fn take_turn(
        &mut self,
        limit: Option<Pace>,
        latest: Time,
        now: Time,
    ) -> Option<Time> {
        let Some(pace) = self.pace_of_turns(limit) else { return Some(now) };
        let earliest = now + TIME_TO_CLAIM;
        let turn = self.next_turn().max(earliest);
        if turn > latest.max(earliest) {
            return None;
        }
        self.learnt.iter_mut().for_each(|learnt| learnt.count(turn, pace, now));
        self.next_turn = turn + self.pace(limit).unwrap_or(pace).time_for(1);
        Some(turn)
    }

    fn pace_of_turns(&self, limit: Option<Pace>) -> Option<Pace> {
        let is_outgrown = |it: &Learnt| it.is_a_guess() && it.pace >= AS_GOOD_AS_NONE;
        let is_free = self.stop.is_none() && self.learnt.as_ref().is_some_and(is_outgrown);
        self.pace(limit).filter(|_| limit.is_some() || !is_free)
    }

    /// Takes the next turn ahead of its time, as far as `burst` allows. At 4 a minute with a burst of
    /// 5, five alerts go at once, and the sixth when all their turns have passed.
    pub(super) fn take_turn_early(
        &mut self,
        limit: Option<Pace>,
        burst: u64,
        now: Time,
    ) -> Option<Time> {
        let pace = self.pace(limit).filter(|_| !self.is_rate_limited(now))?;
        let lead = self.next_turn.since(now + TIME_TO_CLAIM);
        if lead.is_zero() || lead > pace.time_for(burst - 1) {
            return None;
        }
        self.next_turn = self.next_turn + pace.time_for(1);
        Some(now + TIME_TO_CLAIM)
    }

    /// It goes first, and still counts against the pace.
    pub(super) fn go_out_of_turn(&mut self, limit: Option<Pace>, now: Time) {
        if let Some(pace) = self.pace(limit) {
            let (turn, interval) = (self.next_turn.max(now), pace.time_for(1));
            self.next_turn = (turn + interval).min(now + interval + LONGEST_DEBT).max(turn);
        }
    }

    /// When a failed send should come back at the earliest. Retries take at most half the pace.
    pub(super) fn book_retry(
        &mut self,
        limit: Option<Pace>,
        context: &RuleContext,
    ) -> Option<Time> {
        let (pace, now) = (self.pace(limit)?, context.now);
        // Turns begin where a first backoff ends at the latest, or that would bunch them up again.
        let first_backoff = self.next_turn().since(now).max(context.policy.backoff_base);
        let earliest = now + first_backoff * SPREAD_AFTER_429;
        let mut turn = self.next_retry.max(earliest);
        let is_a_guess = self.learnt.as_ref().is_some_and(Learnt::is_a_guess);
        if is_a_guess && turn > earliest + SPREAD_AT_A_GUESS {
            turn = earliest + pace.time_for(1);
        }
        self.next_retry = turn + pace.time_for(2);
        if self.is_rate_limited(now) && self.is_slowed_by_429s() {
            self.rate_limited_until = self.rate_limited_until.max(turn + PACE_MEMORY);
        }
        // The backoff alone brings back one that has no other ahead of it.
        (turn > earliest).then_some(turn)
    }

    pub(super) fn is_slowed_by_429s(&self) -> bool {
        self.throttling.is_some_and(|it| it.has_slowed_the_lane())
    }

    /// A batch left while the pacer was as it was `then`. Before the first 429, batches that go well say
    /// nothing, so that only the refusals would be counted. Each that is heard stands for one that is not.
    pub(super) fn allow_for_unheard_successes(&mut self, then: &Pacer) {
        if then.throttling.is_none() {
            self.throttling.iter_mut().for_each(Throttling::earn_excuse);
        }
    }

    pub(super) fn refused(&mut self, limit: Option<Pace>, refusal: TooManyRequests, now: Time) {
        let is_the_first = self.throttling.is_none();
        let throttling =
            self.throttling.get_or_insert(Throttling::begin(refusal.is_from_a_provider, now));
        let had_slowed = throttling.has_slowed_the_lane();
        if !throttling.refused(now) {
            if is_the_first && !refusal.asked.is_zero() {
                self.stop_for(refusal.asked.min(LONGEST_STOP_IN_DOUBT), now);
                self.rate_limited_until = self.rate_limited_until.max(self.next_turn());
                self.learnt
                    .get_or_insert(Learnt::doubling_from(BRISK_START, self.rate_limited_until));
            }
            return;
        }
        let asked = refusal.asked.min(LONGEST_STOP);
        self.stop_for(asked, now);
        let next_turn = self.next_turn().max(now);
        self.rate_limited_until = self.rate_limited_until.max(next_turn + PACE_MEMORY);
        // Until the lane slows, a stint passes with its 429s excused, and so proves nothing.
        match self.learnt.as_mut().filter(|_| had_slowed) {
            Some(learnt) => learnt.refused(refusal.left_at, asked, next_turn),
            None => {
                self.learnt = Some(Learnt::after_first_refusal(limit, refusal.accepted_beside, now))
            }
        }
    }

    fn stop_for(&mut self, asked: Duration, now: Time) {
        if !asked.is_zero() {
            let until = self.stop.map_or(now, |stop| stop.until).max(now + asked);
            self.stop = Some(Stop { since: now, until });
        }
    }

    /// Another record has been held, so that this many are `waiting`.
    pub(super) fn hear_of_backlog(&mut self, waiting: u64) {
        if waiting > MOST_STOPPED_IN_DOUBT && !self.is_slowed_by_429s() {
            self.stop = None;
        }
    }

    /// A send that left at `left_at` has been accepted.
    pub(super) fn accepted(&mut self, left_at: Time, now: Time) {
        if self.stop.take_if(|stop| stop.since < left_at).is_some() {
            self.learnt
                .iter_mut()
                .for_each(|learnt| learnt.begin_stint_by(self.next_turn.max(now)));
        }
        let Some(throttling) = &mut self.throttling else { return };
        throttling.accepted();
        if throttling.is_outweighed() {
            let is_brisk = |it: &&mut Learnt| it.is_a_guess() && it.pace >= BRISK_START;
            self.learnt.iter_mut().filter(is_brisk).for_each(|it| it.pace = AS_GOOD_AS_NONE);
        }
        if let Some(pace) = throttling.judge(now) {
            self.learnt = Some(Learnt::doubling_from(pace, now));
            (self.next_retry, self.rate_limited_until) = (now, now);
        }
    }

    /// The next turn was set by the old limit, which may have been a minute long. `ceiling` is the limit
    /// that a customer cannot raise, and so must not get round by changing its own to and fro.
    pub(super) fn change_limit(&mut self, ceiling: Option<Pace>, now: Time) {
        let wait = ceiling.map_or(Duration::ZERO, |it| it.time_for(1)).max(Duration::from_secs(1));
        self.next_turn = self.next_turn.min(now + wait);
    }

    /// Forgets all that it has learnt. Under a `ceiling` the turns that were given stand, or resuming again and again
    /// would be a way round it.
    pub(super) fn start_afresh(&mut self, ceiling: Option<Pace>) {
        let next_turn = ceiling.map(|_| self.next_turn).unwrap_or_default();
        *self = Pacer { next_turn, ..Pacer::default() };
    }

    /// `has_work` says whether anything waits for a turn.
    pub(super) fn let_lapse(&mut self, has_work: bool, now: Time) {
        self.stop.take_if(|stop| stop.until <= now);
        let is_needed = has_work || self.is_rate_limited(now) || self.is_slow(now);
        self.learnt.take_if(|_| !is_needed);
        // What has slowed a lane is remembered for as long as the pace that it taught.
        let is_in_use = self.is_slowed_by_429s() && self.learnt.is_some();
        self.throttling
            .take_if(|it| !is_in_use && (it.has_slowed_the_lane() || it.lapses_at <= now));
    }

    pub(super) fn keep_until(&self) -> Time {
        let throttled_until = self.throttling.map_or(Time::NEVER, |it| it.lapses_at);
        self.next_turn().max(self.rate_limited_until).max(self.slow_until).max(throttled_until)
    }
}
