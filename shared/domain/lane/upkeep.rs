//! How the dispatcher keeps a lane's tallies true, and notices one that has stopped moving.

use std::time::Duration;

use super::Lane;
use super::health::Gate;
use super::tally::{Recount, Tally};
use crate::domain::time::Time;
use crate::domain::work::{RowChange, RowKind, Wake};

/// Room for the schedule, and for a workspace with many slow lanes to get round them all.
const STALLED_AFTER: Duration = Duration::from_secs(12 * 60);

/// How the dispatcher has come by a wake.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Stream,
    /// The stream nearly always brings the same wake too, so only that one is counted.
    Schedule,
}

impl Lane<'_> {
    /// Takes note of the row that `wake` announces, if any. That is what makes a lane findable.
    pub fn hear(&mut self, wake: &Wake, source: Source, now: Time) {
        let (health, is_counted) = (&mut self.health, source == Source::Stream);
        health.window.hear_wake();
        match wake.change {
            Some(RowChange::Added { since, is_urgent, .. }) => {
                health.window.add_row(since, is_urgent, is_counted.then_some(wake.at), now);
                health.pacer.hear_of_backlog(health.window.waiting());
            }
            Some(RowChange::Removed(RowKind::Held)) => {
                health.window.remove_row(is_counted.then_some(wake.at), now)
            }
            Some(RowChange::Removed(RowKind::Retry)) => {
                health.retries.remove(is_counted.then_some(wake.at), now)
            }
            None => {}
        }
        if self.suspension.is_some() && self.health.has_work() {
            self.health.pauses.meet_suspension();
        }
        if self.is_sidelined(now) {
            self.health.pacer.find_slow_until(self.share.exceeded_until);
        }
        self.have_a_pace(now);
    }

    /// The tally of these rows, if it is time to count them again.
    pub fn to_recount(&self, rows: RowKind, now: Time) -> Option<Tally> {
        match rows {
            RowKind::Held => self.health.window.to_recount(now),
            RowKind::Retry => self.health.retries.to_recount(now),
        }
    }

    pub fn correct(&mut self, rows: RowKind, recount: Recount) {
        match rows {
            RowKind::Held => self.health.window.correct(recount),
            RowKind::Retry => self.health.retries.correct(recount),
        }
    }

    /// Whether it holds work that should be moving, and is not.
    pub fn is_stalled(&self, now: Time) -> bool {
        let health = &self.health;
        let opens_at = match self.gate() {
            Gate::Suspended { .. } | Gate::Paused { .. } => None,
            Gate::Down(_, probes) => self.next_probe(&probes),
            Gate::Deleted | Gate::Gone { .. } | Gate::Open => Some(health.pacer.next_turn()),
        };
        let moved_at = health.window.moved_at().max(health.pauses.ended_at());
        health.window.is_holding()
            && opens_at.is_some_and(|at| now.since(at.max(moved_at)) > STALLED_AFTER)
    }
}
