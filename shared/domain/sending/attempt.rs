//! What came of a send, and why a record failed.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Claim;
use crate::domain::cause::Cause;
use crate::domain::limits::{PROVIDER_ID_BYTES, REPLY_BYTES, SUCCESS_REPLY_BYTES, cut};
use crate::domain::time::Time;

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Delivered,
    /// It did not arrive, and may next time.
    Transient,
    /// It did not arrive, and will not until someone changes something.
    Permanent,
    /// It may have arrived.
    Unknown,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Reason {
    Exhausted,
    Rejected,
    /// Deliveries only.
    Expired,
    /// Obligations only.
    Abandoned,
    /// Deliveries only.
    Withdrawn,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Failure {
    pub reason: Reason,
    pub cause: Cause,
    pub at: Time,
}

/// A channel's account of one send.
#[derive(Clone, Debug, PartialEq)]
pub struct Report {
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    pub status: Option<u16>,
    pub reply: Option<String>,
    /// What the provider calls the message that it has taken.
    pub provider_id: Option<String>,
    /// Whether the request had less than the whole text or title.
    pub is_truncated: bool,
    pub retry_after: Option<Duration>,
    /// Whether the answer was a 410, or the provider's own word that a hook no longer exists. A proxy
    /// can answer 404 for a moment.
    pub says_hook_is_gone: bool,
    pub duration: Duration,
}

impl Report {
    pub const DELIVERED: Report = Report {
        outcome: Outcome::Delivered,
        cause: None,
        status: None,
        reply: None,
        provider_id: None,
        is_truncated: false,
        retry_after: None,
        says_hook_is_gone: false,
        duration: Duration::ZERO,
    };

    pub fn failed(outcome: Outcome, cause: Cause) -> Report {
        let says_hook_is_gone = matches!(cause, Cause::Gone | Cause::ChannelArchived);
        Report { outcome, cause: Some(cause), says_hook_is_gone, ..Report::DELIVERED }
    }
}

/// A send that has ended. Nothing is scheduled from it.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    pub at: Time,
    pub generation: u32,
    pub receive: u32,
    pub outcome: Outcome,
    pub cause: Option<Cause>,
    pub status: Option<u16>,
    pub duration_ms: u64,
    pub reply: Option<String>,
    pub is_truncated: bool,
}

impl Attempt {
    pub fn of(claim: &Claim, report: &Report) -> Attempt {
        let delivered = report.outcome == Outcome::Delivered;
        let (reply, reply_bytes) = match &report.provider_id {
            Some(id) if delivered => (Some(id), PROVIDER_ID_BYTES),
            None if delivered => (report.reply.as_ref(), SUCCESS_REPLY_BYTES),
            _ => (report.reply.as_ref(), REPLY_BYTES),
        };
        Attempt {
            at: claim.at,
            generation: claim.generation,
            receive: claim.receive,
            outcome: report.outcome,
            cause: report.cause,
            status: report.status,
            duration_ms: report.duration.as_millis().try_into().unwrap_or(u64::MAX),
            reply: reply.map(|reply| cut(reply, reply_bytes)),
            is_truncated: report.is_truncated,
        }
    }
}
