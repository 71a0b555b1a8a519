//! A destination's health, pausing it, and why a record waits.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{Open, Timestamp};
use crate::domain::ids::WorkspaceId;
use crate::domain::lane::condition::{Condition, HealthState, PaceReason};
use crate::domain::lane::pause::{self, Party};
use crate::domain::lane::waiting::{self, WaitReason};
use crate::domain::sending::Cause;

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Health {
    pub state: Open<HealthState>,
    /// Null while it is `ok`.
    pub since: Option<Timestamp>,
    /// Why its latest send failed, if none has succeeded since or it is `failing` for some records.
    pub cause: Option<Open<Cause>>,
    /// About how many deliveries and obligations wait in its lane.
    pub held: u64,
    /// About how many have been attempted, and wait for another attempt.
    #[serde(default)]
    #[schema(required = true)]
    pub retrying: u64,
    /// Set while it is `paced`, and while it is `recovering` with work held.
    pub pace: Option<Pace>,
    /// While it is `down`, the earliest that held work is tried again. Null if only its retries are trying it.
    pub next_probe_at: Option<Timestamp>,
    /// Set while it is `paused`. If both have paused it, this is HQ's.
    pub pause: Option<Pause>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Pace {
    pub reason: Open<PaceReason>,
    pub per_minute: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Pause {
    pub by: Open<Party>,
    pub actor: String,
    pub reason: Option<String>,
    pub until: Timestamp,
}

impl From<Condition> for Health {
    fn from(condition: Condition) -> Health {
        Health {
            state: condition.state.into(),
            since: condition.since.map(Timestamp),
            cause: condition.cause.map(Open::Known),
            held: condition.held,
            retrying: condition.retrying,
            pace: condition
                .pace
                .map(|(reason, per_minute)| Pace { reason: reason.into(), per_minute }),
            next_probe_at: condition.next_probe_at.map(Timestamp),
            pause: condition.pause.map(Pause::from),
        }
    }
}

impl From<(Party, pause::Pause)> for Pause {
    fn from((by, pause): (Party, pause::Pause)) -> Pause {
        Pause {
            by: by.into(),
            actor: pause.actor,
            reason: pause.reason,
            until: Timestamp(pause.until),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[serde(deny_unknown_fields)]
#[into_params(parameter_in = Query)]
pub struct HealthFilter {
    /// Any but `ok`, which this list never holds.
    pub health: Option<HealthState>,
    pub workspace: Option<WorkspaceId>,
    pub channel: Option<String>,
    /// Such as `https://hooks.example.com`.
    pub origin: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewPause {
    /// 7 days by default, which is the longest.
    #[schema(minimum = 1, maximum = 604_800)]
    pub for_seconds: Option<u64>,
    /// HQ sees it without a grant.
    #[schema(min_length = 1, max_length = 2048)]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Resume {
    /// HQ sees it without a grant.
    #[schema(min_length = 1, max_length = 2048)]
    pub reason: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StaffPause {
    /// 7 days by default, which is the longest.
    #[schema(minimum = 1, maximum = 604_800)]
    pub for_seconds: Option<u64>,
    /// The workspace sees it.
    #[schema(min_length = 1, max_length = 2048)]
    pub reason: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct StaffResume {
    /// The workspace sees it.
    #[schema(min_length = 1, max_length = 2048)]
    pub reason: String,
}

/// Why a queued record has not gone.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
pub struct Waiting {
    pub reason: Open<WaitReason>,
    /// An estimate, which only explains. For `down` it is when the destination is next probed, and for
    /// `paused` when the pause ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_attempt_at: Option<Timestamp>,
}

impl From<waiting::Waiting> for Waiting {
    fn from(waiting::Waiting { reason, next_attempt_at }: waiting::Waiting) -> Waiting {
        Waiting { reason: reason.into(), next_attempt_at: next_attempt_at.map(Timestamp) }
    }
}
