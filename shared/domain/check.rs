//! What makes a record unaccounted for. In a healthy stack none of this is ever true.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::context::RuleContext;
use super::lane::Lane;
use super::obligation::Obligation;
use super::sending::{Phase, Sendable};
use super::work::Work;
use super::workspace::Workspace;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Fault {
    WorkUnpublished,
    OpenPastBound,
    FailedWithoutFinding,
    Unreadable,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Anomaly {
    /// Null for a work row that cannot be read.
    pub workspace: Option<String>,
    pub id: String,
    pub problem: Fault,
    pub detail: String,
}

fn anomaly<T: Sendable>(record: &T, problem: Fault, detail: String) -> Anomaly {
    let workspace = Some(record.workspace().to_string());
    Anomaly { workspace, id: record.id().to_string(), problem, detail }
}

pub fn work(row: &Work, grace: Duration, context: &RuleContext) -> Option<Anomaly> {
    (row.created_at + grace < context.now).then(|| Anomaly {
        workspace: Some(row.dispatch.workspace.to_string()),
        id: row.dispatch.id.to_string(),
        problem: Fault::WorkUnpublished,
        detail: format!("written at {} and not yet published", row.created_at),
    })
}

/// A sweep always closes a due record or moves its next check on, so an old one means no sweep.
pub fn in_transit<T: Sendable>(
    record: &T,
    grace: Duration,
    context: &RuleContext,
) -> Option<Anomaly> {
    let due = record.transit().check_at;
    (record.phase() != Phase::Past && due + grace < context.now).then(|| {
        anomaly(record, Fault::OpenPastBound, format!("open, and due for a sweep since {due}"))
    })
}

/// For a record whose row is in `lane`. The dispatcher must know of the lane, and be moving it.
pub fn held<T: Sendable>(
    record: &T,
    lane: &Lane,
    grace: Duration,
    context: &RuleContext,
) -> Option<Anomaly> {
    let (held_at, name) = (record.transit().alive_at, record.destination());
    let detail = if !lane.health.window.is_holding() && held_at + grace < context.now {
        format!("held for {name} at {held_at}, and the dispatcher does not know of it")
    } else if lane.is_stalled(context.now) {
        format!("held for {name}, whose lane has not moved since {}", lane.health.window.moved_at())
    } else {
        return None;
    };
    Some(anomaly(record, Fault::WorkUnpublished, detail))
}

/// `finding_stored` says whether the open finding that the obligation names exists.
pub fn obligation(
    obligation: &Obligation,
    workspace: &Workspace,
    finding_stored: bool,
    grace: Duration,
    context: &RuleContext,
) -> Option<Anomaly> {
    if obligation.redispatch_waits_for(workspace) {
        return None;
    }
    if let Some(deadline) = obligation.deadline().filter(|deadline| *deadline + grace < context.now)
    {
        let detail = format!("its acknowledgement has been overdue since {deadline}");
        return Some(anomaly(obligation, Fault::OpenPastBound, detail));
    }
    // Retention starts when staff resolve the finding, so a failure without it still needs one.
    if obligation.is_terminal() && obligation.keep_until.is_none() && !finding_stored {
        let detail = "it is waiting for staff, but has no open finding".to_owned();
        return Some(anomaly(obligation, Fault::FailedWithoutFinding, detail));
    }
    in_transit(obligation, grace, context)
}
