//! When a destination that is down is tried again, and with which of its held records.
//!
//! A probe is an ordinary first attempt. If it fails, its message stays in flight for days, which
//! is why probes are rationed.

use std::time::Duration;

use crate::domain::time::Time;

/// The first nine go 2, 3, 4 … 10 seconds apart. They find any good eighth of a lane within a minute,
/// and if the outage lasts a weekend they are what it costs. Then the interval doubles, up to five minutes.
const FIRST_INTERVAL: Duration = Duration::from_secs(2);
pub const BRISK_PROBES: u32 = 9;
const STEADY_INTERVAL: Duration = Duration::from_secs(5 * 60);
const LONGEST_INTERVAL: Duration = Duration::from_secs(30 * 60);
/// After two hours, the interval is this share of the silence: 15 minutes after six hours.
const INTERVALS_PER_SILENCE: u32 = 24;

/// A lane that holds 3,000 may have 20 + 30 probes in flight.
const FEWEST_ALLOWED: u64 = 20;
const HELD_PER_FURTHER_PROBE: u64 = 100;
const MOST_ALLOWED: u64 = 300;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probes {
    /// When the lane closed. The intervals grow from then.
    pub since: Time,
    pub latest_at: Time,
    pub sent: u32,
    /// How many rows the dispatcher has picked, some of which may have had nothing left to send.
    pub picked: u32,
    /// Someone has reason to think that the destination is mended, so one is due at once.
    pub is_asked_for: bool,
}

/// Where in a lane a probe is taken from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Place {
    Newest,
    /// This share of the way from the oldest row to the newest.
    Along(f64),
}

impl Probes {
    pub(super) fn starting(now: Time) -> Probes {
        Probes { since: now, latest_at: now, sent: 0, picked: 0, is_asked_for: false }
    }

    /// `None` while it has as many in flight as it may, and their retries serve as its probes.
    pub(super) fn next_at(&self, held: u64, retrying: u64) -> Option<Time> {
        if self.is_asked_for {
            return Some(self.latest_at);
        }
        let allowed = (FEWEST_ALLOWED + held / HELD_PER_FURTHER_PROBE).min(MOST_ALLOWED);
        (retrying.min(self.sent.into()) < allowed).then(|| self.latest_at + self.interval())
    }

    fn interval(&self) -> Duration {
        if self.is_brisk() {
            return FIRST_INTERVAL + Duration::from_secs(self.sent.into());
        }
        let silence = self.latest_at.since(self.since);
        silence.min((silence / INTERVALS_PER_SILENCE).clamp(STEADY_INTERVAL, LONGEST_INTERVAL))
    }

    /// Whether the next is so soon that the minute's run would be late for it.
    pub(super) fn is_brisk(&self) -> bool {
        self.sent < BRISK_PROBES
    }

    pub(super) fn send(&mut self, now: Time) {
        (self.latest_at, self.sent, self.is_asked_for) = (now, self.sent + 1, false);
    }

    /// For a person's retry. A recovery makes thousands, and those must not all become probes.
    pub(super) fn hasten(&mut self, now: Time) {
        self.is_asked_for |=
            now.since(self.latest_at) >= FIRST_INTERVAL && u64::from(self.sent) < MOST_ALLOWED;
    }

    /// Records that a destination chokes on tend to come together, so no two probes are neighbours.
    /// Work that is newer than the last probe gets every other turn, since a mended producer sends it.
    pub(super) fn place(&self, newest_row: Time) -> Place {
        match self.picked {
            0 => Place::Newest,
            1 => Place::Along(0.0),
            later if later % 2 == 1 && newest_row > self.latest_at => Place::Newest,
            // Mirroring the bits of 1, 2, 3 … halves the gaps in turn: 1/2, then 3/4 and 1/4, then the eighths.
            later => Place::Along(1.0 - f64::from((later - 1).reverse_bits()) / 2_f64.powi(32)),
        }
    }
}
