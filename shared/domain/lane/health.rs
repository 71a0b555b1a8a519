//! What all consumers and the dispatcher know about one destination: five machines, in one item.
//!
//! A healthy destination has none. Everything here lapses by itself, except held work and a hook
//! that is gone, so a lost update may cost speed but never work.

use super::breaker::{Breaker, Outage};
use super::pacer::Pacer;
use super::pause::Pauses;
use super::probes::Probes;
use super::retries::Retries;
use super::window::Window;
use crate::domain::sending::Cause;
use crate::domain::time::Time;
use crate::domain::work::LaneId;

#[derive(Clone, Debug, PartialEq)]
pub struct Health {
    pub lane: LaneId,
    pub updated_at: Time,
    /// When it last stopped being `ok`, which is its place in HQ's list.
    pub troubled_since: Option<Time>,
    /// When a success ended an outage, for as long as some of that outage's work still waits.
    pub recovering_since: Option<Time>,
    pub breaker: Breaker,
    pub pacer: Pacer,
    pub window: Window,
    pub pauses: Pauses,
    pub retries: Retries,
}

/// What keeps a lane's work from going. Where several things do, it is the first of these.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Gate {
    /// Its workspace is suspended, or has its mail held. The cause says which.
    Suspended {
        since: Time,
        cause: Cause,
    },
    /// Its work goes only in order to fail.
    Deleted,
    Paused {
        since: Time,
        until: Time,
    },
    Gone {
        since: Time,
        cause: Cause,
    },
    /// Only probes go. It is shown as `down` once its outage is certain.
    Down(Outage, Probes),
    /// Only the pace does.
    Open,
}

impl Health {
    pub fn new(lane: LaneId) -> Health {
        Health {
            lane,
            updated_at: Time::NEVER,
            troubled_since: None,
            recovering_since: None,
            breaker: Breaker::default(),
            pacer: Pacer::default(),
            window: Window::default(),
            pauses: Pauses::default(),
            retries: Retries::default(),
        }
    }

    /// False for a destination of which nothing is known, and which a change therefore need not write.
    pub(super) fn is_stored(&self) -> bool {
        *self != Health::new(self.lane.clone())
    }

    /// As far as its health goes. The lane also knows of a suspension and a deletion.
    pub(super) fn gate(&self) -> Gate {
        if let Some((since, until)) = self.pauses.span() {
            Gate::Paused { since, until }
        } else if let Some(gone) = self.breaker.refusal().filter(|it| it.is_final) {
            Gate::Gone { since: gone.since, cause: gone.cause }
        } else if let Some(outage @ Outage { probes: Some(probes), .. }) = self.breaker.outage() {
            Gate::Down(*outage, *probes)
        } else {
            Gate::Open
        }
    }

    /// Whether the minute's run has anything to do for it, or may soon have.
    pub fn needs_visits(&self) -> bool {
        let awaits_time = self.pauses.may_end() || self.breaker.is_undecided();
        self.window.is_holding()
            || self.retries.needs_visits()
            || (self.retries.count() > 0 && awaits_time)
    }

    pub(super) fn has_work(&self) -> bool {
        self.window.is_holding() || self.retries.count() > 0
    }

    pub(super) fn is_paced(&self, now: Time) -> bool {
        self.window.is_busy() || self.pacer.is_rate_limited(now) || self.pacer.is_slow(now)
    }

    fn is_ok(&self, now: Time) -> bool {
        let has_failed = self.breaker.outage().is_some() || self.breaker.refusal().is_some();
        self.gate() == Gate::Open && !has_failed && !self.is_paced(now) && self.retries.count() == 0
    }

    /// What waited for a pause or a repair may go, or have its probe.
    pub(super) fn reopen(&mut self, now: Time) {
        self.breaker.try_again();
        self.retries.call_back(now);
        if self.window.is_holding() {
            self.pacer.start_gently(now);
        }
    }

    /// Drops whatever has run out.
    pub(super) fn let_lapse(&mut self, is_suspended: bool, now: Time) {
        self.window.let_lapse(now);
        self.retries.let_lapse(now);
        self.breaker.let_lapse(self.has_work(), now);
        if self.pauses.let_lapse(is_suspended, now) {
            self.reopen(now);
        }
        if matches!(self.gate(), Gate::Down(..)) {
            self.retries.put_off_recall();
        }
        self.pacer.let_lapse(self.window.is_busy() || self.retries.is_in_first_pass(), now);
        if !self.window.is_busy() && self.retries.count() == 0 {
            self.recovering_since = None;
        }
        if self.is_ok(now) {
            self.troubled_since = None;
        }
    }

    /// As it is to be stored, after a change.
    #[must_use]
    pub fn updated(mut self, now: Time) -> Health {
        self.retries.let_lapse(now);
        self.troubled_since = (!self.is_ok(now)).then(|| self.troubled_since.unwrap_or(now));
        Health { updated_at: now, ..self }
    }

    /// When all of it will have lapsed. While it needs visits, it is the dispatcher that ends those.
    pub fn keep_until(&self) -> Option<Time> {
        let of_breaker =
            self.breaker.keep_until(self.updated_at).filter(|_| !self.needs_visits())?;
        let of_pauses = self.pauses.span().map_or(Time::NEVER, |(_, until)| until);
        let ends = [
            of_pauses,
            self.pacer.keep_until(),
            self.window.keep_until(),
            self.retries.keep_until(),
        ];
        Some(ends.into_iter().fold(of_breaker, Time::max))
    }
}
