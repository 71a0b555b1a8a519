//! A workspace's share of the consumers, and the rows of a lane.

use serde::{Deserialize, Serialize};

use super::{is_default, stored_as};
use crate::domain::ids::{DestinationName, RecordId, WorkspaceId};
use crate::domain::lane::retry::{Call, Handle, Rank, Retry};
use crate::domain::lane::share::Share;
use crate::domain::time::Time;
use crate::domain::work::{Dispatch, HeldWork, Kind, LaneId, Track};

stored_as! {
    LaneId => LaneIdShape,
    Share => ShareShape,
    HeldWork => HeldWorkShape,
    Dispatch => DispatchShape,
    Retry => RetryShape,
    Call => CallShape,
    Rank => RankShape,
    Handle => HandleShape,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "LaneId")]
struct LaneIdShape {
    workspace: WorkspaceId,
    destination: DestinationName,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Share")]
struct ShareShape {
    workspace: WorkspaceId,
    spent_until: Time,
    exceeded_until: Time,
    slow_origins: Vec<String>,
    send_ms: u64,
    next_release: Time,
    next_probe: Time,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "HeldWork")]
struct HeldWorkShape {
    dispatch: Dispatch,
    destination: DestinationName,
    since: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    is_urgent: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Dispatch")]
struct DispatchShape {
    kind: Kind,
    workspace: WorkspaceId,
    id: RecordId,
    number: u32,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Retry")]
struct RetryShape {
    dispatch: Dispatch,
    destination: DestinationName,
    until: Time,
    spell: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    first_failed_in: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    call: Option<Call>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Call")]
struct CallShape {
    rank: Rank,
    receive: u32,
    track: Track,
    handle: Handle,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Rank", rename_all = "snake_case")]
enum RankShape {
    Urgent,
    Ordinary,
    Blamed,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Handle")]
struct HandleShape(String);
