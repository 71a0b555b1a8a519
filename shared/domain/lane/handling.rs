//! What a consumer tells a lane about each message of a batch.

use super::retry::{Handle, Retry};
use crate::domain::sending::backoff::Disposition;
use crate::domain::sending::{Cause, Report};
use crate::domain::time::Time;
use crate::domain::work::{Dispatch, Track};

#[derive(Clone, Debug)]
pub struct Handling {
    /// What the lane knew of its record before.
    pub earlier: Option<Retry>,
    /// Absent unless its destination was tried.
    pub sent: Option<Observation>,
    /// Absent if its record needs the message no more.
    pub setback: Option<Setback>,
}

/// A send that has ended.
#[derive(Clone, Debug)]
pub struct Observation {
    pub left_at: Time,
    pub report: Report,
    pub failure_is_news: bool,
}

/// A message that SQS is to bring back.
#[derive(Clone, Debug)]
pub struct Setback {
    pub dispatch: Dispatch,
    pub receive: u32,
    pub track: Track,
    pub handle: Handle,
    pub cause: Cause,
    /// Its ordinary backoff.
    pub backoff: Disposition,
    pub send_by: Option<Time>,
    pub is_urgent: bool,
}
