//! The deadlines of a destination's obligations.

use std::time::Duration;

use crate::domain::refusal::Refusal;
use crate::domain::time::DAY;

/// With its one redispatch, an order that comes on Friday evening is still open on Tuesday.
const NEW_ACK_TIMEOUT: Duration = Duration::from_secs(2 * DAY.as_secs());
/// What it means if a destination stores none.
const UNSTATED_ACK_TIMEOUT: Duration = DAY;
pub const LONGEST_TERM: Duration = Duration::from_secs(366 * DAY.as_secs());

/// How long a destination's application has to acknowledge an obligation.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Terms {
    pub ack_timeout_seconds: Option<u64>,
    pub max_open_seconds: Option<u64>,
}

impl Terms {
    pub fn ack_timeout(&self) -> Duration {
        self.ack_timeout_seconds.map_or(UNSTATED_ACK_TIMEOUT, Duration::from_secs)
    }

    /// The timeout of a webhook that is given none. It makes room for a `max_open_seconds` of a day or more.
    pub fn default_ack_timeout_seconds(max_open_seconds: Option<u64>) -> u64 {
        let (least, most) = (UNSTATED_ACK_TIMEOUT.as_secs(), NEW_ACK_TIMEOUT.as_secs());
        max_open_seconds.map_or(most, |open| open.clamp(least, most))
    }

    pub fn max_open(&self) -> Option<Duration> {
        self.max_open_seconds.map(Duration::from_secs)
    }

    pub fn check(&self) -> Result<(), Refusal> {
        let (ack_timeout, longest) = (self.ack_timeout().as_secs(), LONGEST_TERM.as_secs());
        if !(1..=longest).contains(&ack_timeout) {
            let problem = format!("must be from 1 to {longest}");
            return Err(Refusal::invalid("ack_timeout_seconds", problem));
        }
        if self.max_open_seconds.is_some_and(|open| !(ack_timeout..=longest).contains(&open)) {
            let problem = format!("must be from ack_timeout_seconds ({ack_timeout}) to {longest}");
            return Err(Refusal::invalid("max_open_seconds", problem));
        }
        Ok(())
    }
}
