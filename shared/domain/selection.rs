//! Which failed deliveries or findings someone means, in a list or in a recovery.

use super::delivery::Delivery;
use super::finding::FindingKind;
use super::ids::{DestinationName, WorkspaceId};
use super::obligation::Obligation;
use super::reference;
use super::sending::{Cause, Reason, Sendable};
use super::time::Period;

/// What is not set admits everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Selection {
    pub workspace: Option<WorkspaceId>,
    pub destination: Option<DestinationName>,
    pub cause: Option<Cause>,
    pub possibly_delivered: Option<bool>,
    /// When the delivery failed, or the finding opened.
    pub failed: Period,
    /// For dead letters: the dismissed instead of the others.
    pub dismissed: bool,
    /// For deliveries.
    pub channel: Option<String>,
    /// For deliveries.
    pub created: Period,
    /// For findings.
    pub kind: Option<FindingKind>,
    /// For what is resent.
    pub reason: Option<Reason>,
    /// For what is resent.
    pub reference: Option<String>,
}

fn admits<T: PartialEq>(wanted: Option<T>, found: T) -> bool {
    wanted.is_none_or(|wanted| wanted == found)
}

impl Selection {
    pub fn holds_dead_letter(&self, delivery: &Delivery) -> bool {
        delivery.exhaustion().is_some() && self.holds_failed(delivery)
    }

    /// One that has a copy already is left out, so that two recoveries do not send it twice.
    pub fn holds_to_resend(&self, delivery: &Delivery) -> bool {
        delivery.is_resendable()
            && delivery.resent_as.is_none()
            && (self.holds_failed(delivery) || self.holds_bounced(delivery))
    }

    /// A mail that came back has no failure, so only a selection that asks about none holds it.
    fn holds_bounced(&self, delivery: &Delivery) -> bool {
        delivery.has_come_back() && self.reason.is_none() && self.holds_delivery(delivery, None)
    }

    fn holds_failed(&self, delivery: &Delivery) -> bool {
        let Some(failure) = delivery.failure() else { return false };
        self.holds_delivery(delivery, Some(failure.cause))
            && self.failed.contains(failure.at)
            && admits(self.reason, failure.reason)
    }

    fn holds_delivery(&self, delivery: &Delivery, cause: Option<Cause>) -> bool {
        let has_reference = |wanted: &str| {
            delivery.reference.as_deref().is_some_and(|it| reference::are_the_same(it, wanted))
        };
        self.holds(delivery, cause, delivery.transit.possibly_delivered)
            && self.dismissed == delivery.dismissed
            && admits(self.channel.as_ref(), &delivery.channel)
            && self.created.contains(delivery.created_at)
            && self.reference.as_deref().is_none_or(has_reference)
    }

    /// Whether it holds the obligation's open finding.
    pub fn holds_finding_of(&self, obligation: &Obligation) -> bool {
        let Some(open) = &obligation.open_finding else { return false };
        let cause = obligation.failure().map(|failure| failure.cause);
        self.holds(obligation, cause, obligation.may_have_been_received())
            && self.failed.contains(open.opened_at)
            && admits(self.kind, open.kind)
    }

    fn holds(
        &self,
        record: &impl Sendable,
        cause: Option<Cause>,
        possibly_delivered: bool,
    ) -> bool {
        admits(self.workspace.as_ref(), record.workspace())
            && admits(self.destination.as_ref(), record.destination())
            && admits(self.cause.map(Some), cause)
            && admits(self.possibly_delivered, possibly_delivered)
    }
}
