//! Whether work that a consumer has received may go, and when.

use std::time::Duration;

use super::Lane;
use super::health::{Stage, Trouble};
use super::pace::Pace;
use super::release::{FASTEST_RELEASE, RUN};
use crate::domain::context::RuleContext;
use crate::domain::destination::Destination;
use crate::domain::policy::MAX_RECEIVES;
use crate::domain::sending::claim::Obstacle;
use crate::domain::sending::{Cause, Sendable};
use crate::domain::time::Time;

/// A turn is given this far ahead, so that the time taken to claim does not bunch sends up.
pub const TIME_TO_CLAIM: Duration = Duration::from_millis(100);

/// How long a consumer waits for a turn. Fresh work is the quickest to give way to the lane.
const FRESH_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(5);

/// Limits are by the minute, so sends that went out of turn stop a lane for no longer.
const LONGEST_DEBT: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Journey {
    Fresh,
    Released {
        held_since: Time,
    },
    /// SQS owns it from here on, so it is never held.
    Attempted,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Arrival {
    pub journey: Journey,
    pub is_urgent: bool,
    /// A person has sent it again, who probably knows that its destination is mended.
    pub is_revived: bool,
    pub is_last_receive: bool,
    /// It is only going to be failed: its destination is deleted, or its `send_by` has passed.
    pub is_ending: bool,
}

impl Arrival {
    pub fn of(
        record: &impl Sendable,
        receive: u32,
        destination: Option<&Destination>,
        now: Time,
    ) -> Arrival {
        let transit = record.transit();
        let journey = match transit.held_since() {
            _ if transit.is_attempted() => Journey::Attempted,
            Some(held_since) => Journey::Released { held_since },
            None => Journey::Fresh,
        };
        Arrival {
            journey,
            is_urgent: transit.is_urgent,
            is_revived: transit.generation > 1,
            is_last_receive: receive >= MAX_RECEIVES,
            is_ending: !destination.is_some_and(|it| record.is_bound_for(it))
                || record.send_by().is_some_and(|send_by| now > send_by),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Admission {
    Now,
    At(Time),
    Stopped(Obstacle),
}

impl Admission {
    /// What stands if the turn could not be stored. Only fresh work is not yet spread out in time.
    #[must_use]
    pub fn unbooked(self, arrival: Arrival) -> Admission {
        match self {
            Admission::At(_) if arrival.journey == Journey::Fresh => {
                Admission::Stopped(Obstacle::Held)
            }
            admission => admission,
        }
    }
}

impl Lane<'_> {
    /// `last_start` is the latest that this consumer can start a send.
    pub fn admit(
        &mut self,
        arrival: Arrival,
        last_start: Time,
        context: &RuleContext,
    ) -> Admission {
        let (journey, now) = (arrival.journey, context.now);
        if self.is_suspended() {
            return match journey {
                Journey::Released { .. } => self.keep(journey, context),
                Journey::Fresh | Journey::Attempted => unsent(Cause::WorkspaceSuspended),
            };
        }
        if arrival.is_ending {
            return Admission::Now;
        }
        if self.health.pause().is_some() {
            return match journey {
                Journey::Attempted => unsent(Cause::DestinationPaused),
                Journey::Fresh | Journey::Released { .. } => self.keep(journey, context),
            };
        }
        if arrival.is_urgent && journey != Journey::Attempted {
            return self.go_out_of_turn(now);
        }
        if let Some(gone) = self.health.trouble.as_ref().filter(|it| it.stage == Stage::Gone) {
            return Admission::Stopped(Obstacle::Refused(gone.cause));
        }

        if arrival.is_revived && journey == Journey::Fresh {
            self.hasten_probe(now);
        }

        let latest = |wait: Duration| last_start.min(now + wait);
        let turn = match journey {
            Journey::Attempted if self.is_hanging(now) && !self.share.take_probe(context) => {
                Some(unsent(Cause::DestinationHanging))
            }
            Journey::Attempted => self.take_turn(latest(LONGEST_WAIT), now).or_else(|| {
                // Out of turn it would only be refused again, and take the place of one that is not.
                let is_in_vain = now < self.health.rate_limited_until && !arrival.is_last_receive;
                Some(if is_in_vain { unsent(Cause::RateLimited) } else { self.go_out_of_turn(now) })
            }),
            Journey::Released { .. } if self.health.next_probe().is_some() => self.take_probe(now),
            Journey::Released { .. } => self.take_turn(latest(LONGEST_WAIT), now),
            Journey::Fresh if self.is_closed_to_fresh_work(now) => None,
            Journey::Fresh => {
                self.take_turn_early(now).or_else(|| self.take_turn(latest(FRESH_WAIT), now))
            }
        };
        turn.unwrap_or_else(|| self.keep(journey, context))
    }

    fn keep(&self, journey: Journey, context: &RuleContext) -> Admission {
        let cutoff = self.cutoff(context);
        Admission::Stopped(match journey {
            Journey::Released { held_since } if held_since < cutoff.held_before => {
                Obstacle::HeldTooLong(cutoff.cause)
            }
            _ => Obstacle::Held,
        })
    }

    fn is_hanging(&self, now: Time) -> bool {
        let timed_out = self.health.trouble.as_ref().is_some_and(|it| it.cause == Cause::Timeout);
        timed_out && (self.health.next_probe().is_some() || self.is_sidelined(now))
    }

    /// Fresh work passes a short lane, or one that could not keep up with it. Otherwise a steady
    /// flow would never let the lane empty.
    fn is_closed_to_fresh_work(&self, now: Time) -> bool {
        let has_backlog =
            |pace: Pace| pace <= FASTEST_RELEASE && pace.time_for(self.health.waiting()) > RUN;
        self.health.next_probe().is_some()
            || self.is_sidelined(now)
            || self.pace().is_some_and(has_backlog)
    }

    fn hasten_probe(&mut self, now: Time) {
        if let Some(Trouble { stage: Stage::Down { probe_at }, .. }) = &mut self.health.trouble {
            *probe_at = now.min(*probe_at);
        }
    }

    fn take_probe(&mut self, now: Time) -> Option<Admission> {
        self.health.next_probe().filter(|probe_at| *probe_at <= now)?;
        let trouble = self.health.trouble.as_mut()?;
        trouble.stage = Stage::down(trouble.since, now);
        Some(Admission::Now)
    }

    /// Takes the next turn ahead of its time, as far as the limit's burst allows. At 4 a minute with a
    /// burst of 5, five alerts go at once, and the sixth when all their turns have passed.
    fn take_turn_early(&mut self, now: Time) -> Option<Admission> {
        let (limit, pace) = (self.destination?.rate_limit()?, self.pace()?);
        let is_untroubled = self.health.waiting() == 0 && self.health.rate_limited_until <= now;
        let lead = self.health.next_turn.since(now + TIME_TO_CLAIM);
        if !is_untroubled || lead.is_zero() || lead > pace.time_for(limit.burst - 1) {
            return None;
        }
        self.health.next_turn = self.health.next_turn + pace.time_for(1);
        Some(Admission::At(now + TIME_TO_CLAIM))
    }

    /// The next turn at the pace, unless that is after `latest`.
    fn take_turn(&mut self, latest: Time, now: Time) -> Option<Admission> {
        let Some(pace) = self.pace() else { return Some(Admission::Now) };
        let earliest = now + TIME_TO_CLAIM;
        let turn = self.health.next_turn.max(earliest);
        if turn > latest.max(earliest) {
            return None;
        }
        if let Some(learnt) = &mut self.health.learnt {
            learnt.count(turn, pace, now);
        }
        self.health.next_turn = turn + self.pace().unwrap_or(pace).time_for(1);
        Some(Admission::At(turn))
    }

    /// It goes first, and still counts against the pace.
    fn go_out_of_turn(&mut self, now: Time) -> Admission {
        if let Some(pace) = self.pace() {
            let (turn, interval) = (self.health.next_turn.max(now), pace.time_for(1));
            self.health.next_turn = (turn + interval).min(now + interval + LONGEST_DEBT).max(turn);
        }
        Admission::Now
    }
}

fn unsent(cause: Cause) -> Admission {
    Admission::Stopped(Obstacle::ForNow(cause))
}
