//! The work that a lane holds, and the part of it that is on its way to the consumers.
//!
//! From the commit that holds a record until its row is released, a wake or `held` leads to that row.

use std::time::Duration;

use super::parts::with_parts;
use super::tally::{Recount, Tally};
use crate::domain::time::Time;

/// Far longer than a run takes, and short enough that a crash leaves only a small gap.
const LEASE: Duration = Duration::from_secs(5);
const TIME_TO_ARRIVE: Duration = Duration::from_secs(60);

with_parts! {
    pub struct Window in WindowParts {
        held: Option<Held>,
        released: Option<Released>,
        run: Option<Run>,
        /// How many batches of released work in a row had nothing to send, as after a deletion.
        empty_batches: u32,
        /// When the lane opened, or when its work last moved.
        moved_at: Time,
        /// When the dispatcher has arranged to be woken.
        alarm_at: Time,
    }
}

/// The lane's rows. Only a run that finds none may drop this.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Held {
    pub tally: Tally,
    pub oldest: Time,
    pub newest: Time,
    /// The oldest of the urgent rows, which are ahead of the rest.
    pub oldest_urgent: Option<Time>,
}

impl Held {
    fn sum(one: Option<Held>, other: Option<Held>) -> Option<Held> {
        one.into_iter().chain(other).reduce(|mut one, other| {
            one.tally.add(other.tally.count, other.tally.changed_at);
            Held {
                tally: one.tally,
                oldest: one.oldest.min(other.oldest),
                newest: one.newest.max(other.newest),
                oldest_urgent: one.oldest_urgent.into_iter().chain(other.oldest_urgent).min(),
            }
        })
    }
}

/// Work that has left the lane, and has not reached a consumer yet.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Released {
    pub count: u64,
    /// The count is dropped then, so that lost messages and lost updates do not hold the lane up.
    pub expected_by: Time,
    pub has_asked_for_more: bool,
}

/// One dispatcher's right to work on the lane. After `until` another may take it over, which at worst
/// publishes some rows twice.
#[derive(Clone, Debug, PartialEq)]
pub struct Run {
    pub token: String,
    pub until: Time,
    /// What was held meanwhile, which the run may not have seen.
    pub arrivals: Option<Held>,
    pub was_woken: bool,
}

/// What a run has found in the lane once it was done.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Left {
    Nothing,
    Rows {
        oldest: Time,
        oldest_urgent: Option<Time>,
    },
    /// The lane could not be read.
    Unknown,
}

impl Window {
    /// Whether the lane may have rows.
    pub fn is_holding(&self) -> bool {
        self.held.is_some()
    }

    pub fn moved_at(&self) -> Time {
        self.moved_at
    }

    pub(super) fn held(&self) -> Option<Held> {
        self.held
    }

    pub(super) fn on_the_way(&self) -> u64 {
        self.released.map_or(0, |released| released.count)
    }

    pub(super) fn waiting(&self) -> u64 {
        self.held.map_or(0, |held| held.tally.count) + self.on_the_way()
    }

    pub(super) fn is_busy(&self) -> bool {
        self.held.is_some() || self.released.is_some()
    }

    pub(super) fn empty_batches(&self) -> u32 {
        self.empty_batches
    }

    /// A row with its place at `since` was added `at` this time.
    pub(super) fn add_row(&mut self, since: Time, is_urgent: bool, at: Option<Time>, now: Time) {
        let count = self.held.map(|held| held.tally).unwrap_or_default().unless_recounted(at);
        let tally = Tally { count, changed_at: now, counted_at: Time::NEVER };
        let row = Some(Held {
            tally,
            oldest: since,
            newest: since,
            oldest_urgent: is_urgent.then_some(since),
        });
        if self.held.is_none() {
            (self.moved_at, self.empty_batches) = (now, 0);
        }
        self.held = Held::sum(self.held, row);
        self.run.iter_mut().for_each(|run| run.arrivals = Held::sum(run.arrivals, row));
    }

    /// A record ended `at` this time, and took its row with it.
    pub(super) fn remove_row(&mut self, at: Option<Time>, now: Time) {
        self.held.iter_mut().for_each(|held| held.tally.take(held.tally.unless_recounted(at), now));
    }

    pub(super) fn to_recount(&self, now: Time) -> Option<Tally> {
        Some(self.held?.tally).filter(|tally| tally.wants_recount(now))
    }

    pub(super) fn correct(&mut self, recount: Recount) {
        self.held.iter_mut().for_each(|held| held.tally.correct(recount));
    }

    pub(super) fn hear_wake(&mut self) {
        self.run.iter_mut().for_each(|run| run.was_woken = true);
    }

    pub(super) fn is_leased(&self, now: Time) -> bool {
        self.run.as_ref().is_some_and(|run| now < run.until)
    }

    pub(super) fn has_run(&self, token: &str) -> bool {
        self.run.as_ref().is_some_and(|run| run.token == token)
    }

    pub(super) fn take_lease(&mut self, token: &str, now: Time) {
        self.run = Some(Run {
            token: token.to_owned(),
            until: now + LEASE,
            arrivals: None,
            was_woken: false,
        });
    }

    pub(super) fn give_back_lease(&mut self, token: &str) -> Option<Run> {
        self.run.take_if(|run| run.token == token)
    }

    /// More of it does not put off the time at which what is out already is given up on.
    pub(super) fn expect(&mut self, count: u64, last_turn: Time) {
        let counted_until = self.released.map(|it| it.expected_by).filter(|end| last_turn < *end);
        self.released = Some(Released {
            count: self.on_the_way() + count,
            expected_by: counted_until.unwrap_or(last_turn + TIME_TO_ARRIVE),
            has_asked_for_more: false,
        });
    }

    /// The lane closes only if `run` saw it empty and nothing was held since.
    pub(super) fn take_stock(&mut self, run: &Run, published: u64, left: Left, now: Time) {
        let arrived = run.arrivals.map_or(0, |arrivals| arrivals.tally.count);
        let before_arrivals = self.held.and_then(|mut held| {
            held.tally.take(published + arrived, now);
            held.tally.count = held.tally.count.max(1);
            match left {
                Left::Nothing => None,
                Left::Rows { oldest, oldest_urgent } => {
                    Some(Held { oldest, oldest_urgent, ..held })
                }
                Left::Unknown => Some(held),
            }
        });
        self.held = Held::sum(before_arrivals, run.arrivals);
    }

    pub(super) fn stop_expecting(&mut self, count: u64) {
        self.released.iter_mut().for_each(|it| it.count = it.count.saturating_sub(count));
        self.released.take_if(|released| released.count == 0);
    }

    /// `count` released messages have reached a consumer, of which `to_send` are still wanted.
    pub(super) fn arrive(&mut self, count: u64, to_send: u64, now: Time) {
        self.moved_at = now;
        self.empty_batches = if to_send > 0 { 0 } else { self.empty_batches.saturating_add(1) };
        self.stop_expecting(count);
    }

    /// Returns false if another consumer has asked since the last run.
    pub(super) fn ask_for_more(&mut self) -> bool {
        self.released.as_mut().is_none_or(|it| !std::mem::replace(&mut it.has_asked_for_more, true))
    }

    pub(super) fn has_alarm_by(&self, time: Time, now: Time) -> bool {
        now < self.alarm_at && self.alarm_at <= time
    }

    pub(super) fn set_alarm(&mut self, time: Time) {
        self.alarm_at = time;
    }

    pub(super) fn note_movement(&mut self, now: Time) {
        self.moved_at = now;
    }

    /// What was released for a distant turn must not hold up the rest.
    pub(super) fn start_afresh(&mut self, now: Time) {
        (self.released, self.moved_at) = (None, now);
    }

    pub(super) fn let_lapse(&mut self, now: Time) {
        self.released.take_if(|released| released.expected_by <= now);
    }

    pub(super) fn keep_until(&self) -> Time {
        let ends = [self.released.map(|it| it.expected_by), self.run.as_ref().map(|run| run.until)];
        ends.into_iter().flatten().fold(Time::NEVER, Time::max)
    }
}
