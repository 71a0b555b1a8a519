//! Turns the filters of lists and recoveries into the application's terms.

use strum::VariantNames;

use crate::adapters::channels::settings::channel_named;
use crate::app::accounts::KeyRequest;
use crate::app::findings;
use crate::app::groups::GroupKey;
use crate::app::history::{AuditCriteria, Criteria};
use crate::app::recoveries::{Picked, Request};
use crate::contract::{
    AuditFilter, BounceFilter, DeadLetterFilter, DeliveryFilter, FilterState, FindingFilter,
    FindingState, NewKey, NewRecovery, ObligationFilter, PickedRecord, RecoveryFilter, Search,
    Timestamp,
};
use crate::domain::delivery::DeliveryState;
use crate::domain::limits::{LABEL_BYTES, check_text};
use crate::domain::obligation::ObligationState;
use crate::domain::recovery::plan::{Plan, RecoveryAction};
use crate::domain::refusal::Refusal;
use crate::domain::search::Sought;
use crate::domain::selection::Selection;
use crate::domain::time::Period;

fn period(since: Option<Timestamp>, until: Option<Timestamp>) -> Period {
    Period { since: since.map(|time| time.0), until: until.map(|time| time.0) }
}

impl From<DeliveryFilter> for Criteria<DeliveryState> {
    fn from(filter: DeliveryFilter) -> Self {
        let DeliveryFilter { state, reason, reference, destination, since, until, content } =
            filter;
        let with_content = content.unwrap_or(true);
        Criteria {
            state,
            reason,
            reference,
            destination,
            created: period(since, until),
            with_content,
        }
    }
}

impl From<ObligationFilter> for Criteria<ObligationState> {
    fn from(filter: ObligationFilter) -> Self {
        let ObligationFilter { state, reason, reference, destination, since, until, content } =
            filter;
        let with_content = content.unwrap_or(true);
        Criteria {
            state,
            reason,
            reference,
            destination,
            created: period(since, until),
            with_content,
        }
    }
}

impl DeadLetterFilter {
    pub(super) fn selection(&self) -> Result<Selection, Refusal> {
        self.channel.as_deref().map(channel_named).transpose()?;
        Ok(Selection {
            workspace: self.workspace.clone(),
            dismissed: self.dismissed.unwrap_or(false),
            destination: self.destination.clone(),
            channel: self.channel.clone(),
            cause: self.cause,
            possibly_delivered: self.possibly_delivered,
            failed: period(self.since, self.until),
            created: period(self.created_since, self.created_until),
            ..Selection::default()
        })
    }
}

impl From<FindingFilter> for findings::Criteria {
    fn from(filter: FindingFilter) -> findings::Criteria {
        let selection = Selection {
            workspace: filter.workspace,
            destination: filter.destination,
            kind: filter.kind,
            cause: filter.cause,
            possibly_delivered: filter.possibly_delivered,
            failed: period(filter.since, filter.until),
            ..Selection::default()
        };
        findings::Criteria { selection, resolved: filter.state == Some(FindingState::Resolved) }
    }
}

impl RecoveryFilter {
    pub(super) fn selection(self, action: RecoveryAction) -> Result<Selection, Refusal> {
        self.channel.as_deref().map(channel_named).transpose()?;
        match (self.state, action) {
            (None, _)
            | (Some(FilterState::Open), RecoveryAction::Reauthorize)
            | (Some(FilterState::Failed), RecoveryAction::Resend) => {}
            (Some(_), _) => {
                let problem = "can only be open for reauthorize, or failed for resend";
                return Err(Refusal::invalid("filter.state", problem));
            }
        }
        let created = period(self.created_since, self.created_until);
        // The list of deliveries goes by when they were made.
        let (failed, created) = match action {
            RecoveryAction::Resend if created.is_bounded() => {
                let field = if created.since.is_some() {
                    "filter.created_since"
                } else {
                    "filter.created_until"
                };
                return Err(Refusal::invalid(
                    field,
                    "has no meaning for resend; use since and until",
                ));
            }
            RecoveryAction::Resend => (Period::ALWAYS, period(self.since, self.until)),
            _ => (period(self.since, self.until), created),
        };
        Ok(Selection {
            workspace: self.workspace,
            dismissed: self.dismissed.unwrap_or(action == RecoveryAction::Restore),
            destination: self.destination,
            channel: self.channel,
            cause: self.cause,
            possibly_delivered: self.possibly_delivered,
            failed,
            created,
            kind: self.kind,
            reason: self.reason,
            reference: self.reference,
        })
    }
}

impl From<NewKey> for KeyRequest {
    fn from(NewKey { scopes, destination, emergency, reason }: NewKey) -> KeyRequest {
        KeyRequest { scopes, destination, is_emergency: emergency.unwrap_or(false), reason }
    }
}

impl TryFrom<NewRecovery> for Request {
    type Error = Refusal;

    fn try_from(body: NewRecovery) -> Result<Request, Refusal> {
        let plan = Plan {
            action: body.action,
            selection: body.filter.selection(body.action)?,
            limit: body.limit,
            dismiss_created_until: body.dismiss_created_until.map(|time| time.0),
            resend_possibly_delivered: body.resend_possibly_delivered.unwrap_or(false),
            per_second: body.per_second,
            canary: body.canary,
            patience_seconds: body.patience_seconds,
            dry_run: body.dry_run.unwrap_or(false),
        };
        let pick =
            |PickedRecord { workspace, id, generation }| Picked { workspace, id, generation };
        let picked = body.only.map(|records| records.into_iter().map(pick).collect());
        Ok(Request { plan, picked, reason: body.reason })
    }
}

/// The keys that `group_by` lists. A list's rows have every facet but the one that it `lacks`.
pub fn group_keys(group_by: Option<&str>, lacks: GroupKey) -> Result<Vec<GroupKey>, Refusal> {
    let key = |name: &str| name.trim().parse().ok().filter(|key| *key != lacks);
    group_by.unwrap_or("cause").split(',').map(key).collect::<Option<_>>().ok_or_else(|| {
        let names = GroupKey::VARIANTS.iter().copied().filter(|name| key(name).is_some());
        Refusal::invalid(
            "group_by",
            format!("must list some of {}", Vec::from_iter(names).join(", ")),
        )
    })
}

impl From<BounceFilter> for Period {
    fn from(BounceFilter { since, until }: BounceFilter) -> Period {
        period(since, until)
    }
}

impl From<AuditFilter> for AuditCriteria {
    fn from(AuditFilter { workspace, actor, action, target, since, until }: AuditFilter) -> Self {
        let subject = target.map(|target| target.trim().to_ascii_lowercase());
        AuditCriteria { workspace, actor, action, subject, period: period(since, until) }
    }
}

impl TryFrom<Search> for Sought {
    type Error = Refusal;

    fn try_from(Search { reference, q }: Search) -> Result<Sought, Refusal> {
        match (reference, q) {
            (Some(typed), None) => Ok(Sought::exactly(&typed)),
            (None, Some(typed)) => {
                check_text("q", typed.trim(), LABEL_BYTES).map(|()| Sought::of(&typed))
            }
            (None, None) => Err(Refusal::invalid("reference", "is required, unless q is given")),
            (Some(_), Some(_)) => Err(Refusal::invalid("q", "cannot be given with reference")),
        }
    }
}
