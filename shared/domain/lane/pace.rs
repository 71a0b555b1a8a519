//! How fast a destination is sent to.

use std::time::Duration;

/// What is learnt stays between one a minute and a thousand a second.
const SLOWEST: f64 = 1.0 / 60.0;
const FASTEST: f64 = 1000.0;

/// Requests do not arrive as evenly as they leave, so a limit of 60 a minute gets one every 1.05 s.
const MARGIN: f64 = 1.05;

/// Sends a second.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Pace(pub f64);

impl Pace {
    pub(super) fn within_limit(max_per_minute: u64) -> Pace {
        Pace(max_per_minute as f64 / 60.0 / MARGIN)
    }

    pub(super) fn min(self, other: Pace) -> Pace {
        Pace(self.0.min(other.0))
    }

    pub(super) fn times(self, factor: f64) -> Pace {
        Pace((self.0 * factor).clamp(SLOWEST, FASTEST))
    }

    /// The time that `sends` take, rounded up to what a clock can hold.
    pub(super) fn time_for(self, sends: u64) -> Duration {
        Duration::from_millis((1000.0 * sends as f64 / self.0).ceil() as u64)
    }

    pub(super) fn sends_in(self, duration: Duration) -> u64 {
        (self.0 * duration.as_secs_f64()).ceil() as u64
    }

    pub fn per_minute(self) -> u64 {
        (self.0 * 60.0).round() as u64
    }
}
