//! Tells the 429s that are about our pace from those that are not.
//!
//! A receiver may answer 429 for one of its accounts, or shed a share of all requests. Slowing down
//! does not help then, and only delays the rest. So each success earns an **excuse**, or part of one,
//! and only a 429 that finds none saved slows the lane.

use std::time::Duration;

use super::learning::Sends;
use super::pace::Pace;
use crate::domain::time::Time;

/// At first each success excuses one 429, so the lane slows once refusals are eight ahead. With one
/// request in five refused by chance, that follows about one first 429 in 65,000.
const FIRST_EXCUSES: f64 = 8.0;
/// A busy lane has thousands of chances an hour to be unlucky, and hears its answers out of order.
/// So its successes may save up more.
const MOST_EXCUSES: f64 = 40.0;

/// It is forgotten this long after the latest 429.
const MEMORY: Duration = Duration::from_secs(60);

/// Once the lane has slowed, its answers are compared in samples of this many.
const SAMPLE: u32 = 20;
/// One that says to speed up again goes on to this many, since a real limit can look like that for a moment.
const SAMPLE_TO_BE_SURE: u32 = 40;
/// Say that a sample had 4 refused and 8 a second accepted. Slowing down has not helped if a later one
/// has under 4.8 a second accepted, and still 2 or more refused.
const MUCH_LESS_ACCEPTED: f64 = 0.6;
const STILL_REFUSED: f64 = 0.5;
/// If 4 in 20 are then refused, each success earns 2 × 4/16 of an excuse, which leaves room for chance.
const ROOM_FOR_CHANCE: f64 = 2.0;
/// A receiver that refuses over 60% is always slowed down for, or its records would run out of attempts.
const MOST_EARNED: f64 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Throttling {
    pub excuses: f64,
    /// What each success adds to them. It is nothing while the lane is slowed.
    pub earned: f64,
    pub lapses_at: Time,
    /// The answers so far, while the lane is slowed.
    pub sample: Option<Sends>,
    pub best: Option<Sample>,
}

/// The fastest that a destination has accepted while it refused some.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sample {
    pub accepted: Pace,
    pub refused: u32,
}

impl Throttling {
    /// A provider's own 429 is believed at once. One from a customer's server may mean anything.
    pub(super) fn begin(is_believed: bool, now: Time) -> Throttling {
        let excuses = if is_believed { 0.0 } else { FIRST_EXCUSES };
        Throttling { excuses, earned: 1.0, lapses_at: now + MEMORY, sample: None, best: None }
    }

    pub(super) fn has_slowed_the_lane(&self) -> bool {
        self.sample.is_some()
    }

    /// Whether its successes are as far ahead as its 429s would have to be to slow the lane.
    pub(super) fn is_outweighed(&self) -> bool {
        self.excuses >= 2.0 * FIRST_EXCUSES
    }

    pub(super) fn earn_excuse(&mut self) {
        self.excuses = (self.excuses + self.earned).min(MOST_EXCUSES);
    }

    pub(super) fn accepted(&mut self) {
        self.earn_excuse();
        self.sample.iter_mut().for_each(|sample| sample.sent += 1);
    }

    /// Returns whether this 429 is about the pace.
    pub(super) fn refused(&mut self, now: Time) -> bool {
        self.lapses_at = now + MEMORY;
        if self.excuses >= 1.0 {
            self.excuses -= 1.0;
            return false;
        }
        self.earned = 0.0;
        let sample = self.sample.get_or_insert(Sends::from(now));
        (sample.sent, sample.refused) = (sample.sent + 1, sample.refused + 1);
        true
    }

    /// If slowing down has proved not to help, returns the pace to go back to.
    pub(super) fn judge(&mut self, now: Time) -> Option<Pace> {
        let ended = self.sample.filter(|sample| sample.sent >= SAMPLE)?;
        let latest = Sample {
            accepted: ended.accepted_by(now),
            refused: ended.refused * SAMPLE / ended.sent,
        };
        let odds = f64::from(ended.refused) / f64::from(ended.sent - ended.refused);
        let was_in_vain = |best: &Sample| {
            latest.accepted.0 < best.accepted.0 * MUCH_LESS_ACCEPTED
                && f64::from(latest.refused) >= (f64::from(best.refused) * STILL_REFUSED).max(2.0)
                && odds <= MOST_EARNED
        };
        if let Some(best) = self.best.filter(was_in_vain) {
            if ended.sent < SAMPLE_TO_BE_SURE {
                return None;
            }
            (self.sample, self.best) = (None, None);
            (self.excuses, self.earned) =
                (FIRST_EXCUSES, (odds * ROOM_FOR_CHANCE).min(MOST_EARNED));
            return Some(best.accepted);
        }
        if latest.refused > 0 && self.best.is_none_or(|best| best.accepted < latest.accepted) {
            self.best = Some(latest);
        }
        self.sample = Some(Sends::from(now));
        None
    }
}
