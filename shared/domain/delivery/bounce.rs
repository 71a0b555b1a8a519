//! Mail that came back, or that its reader complained of, and the addresses that get no more.
//!
//! Reports may be repeated, come in any order, and overtake the record of their own send. A delivery
//! keeps only the gravest, so a repeat changes nothing: nor does it undo the lifting of a suppression.

use serde::{Deserialize, Serialize};

use super::Delivery;
use crate::domain::address::inbox;
use crate::domain::ids::{DeliveryId, SuppressionId, WorkspaceId};
use crate::domain::limits::{REPLY_BYTES, cut};
use crate::domain::time::Time;

/// From the mildest to the gravest.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum BounceKind {
    /// SES gave up on this mail, but the next may arrive, as after a full mailbox.
    Soft,
    Hard,
    Complaint,
}

impl BounceKind {
    pub fn suppresses(self) -> bool {
        self != BounceKind::Soft
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Bounce {
    pub kind: BounceKind,
    /// When we heard of it.
    pub at: Time,
    /// What the receiving server said. It can quote the address, so it counts as a reply.
    pub detail: Option<String>,
}

/// What the provider says of one mail, which names its delivery in its tags.
#[derive(Clone, PartialEq)]
pub struct Feedback {
    pub workspace: WorkspaceId,
    pub delivery: DeliveryId,
    pub recipient: String,
    pub kind: BounceKind,
    pub detail: Option<String>,
}

/// An address that one workspace sends no more mail to, until it lifts this.
#[derive(Clone, Debug, PartialEq)]
pub struct Suppression {
    /// A hash of the address.
    pub id: SuppressionId,
    pub workspace: WorkspaceId,
    /// Absent once it has been erased.
    pub address: Option<String>,
    pub kind: BounceKind,
    pub delivery: DeliveryId,
    pub created_at: Time,
}

impl Suppression {
    #[must_use]
    pub fn without_address(&self) -> Suppression {
        Suppression { address: None, ..self.clone() }
    }
}

impl Feedback {
    /// The delivery with this bounce on it. `None` if that says nothing new, or is not about it.
    pub fn noted_on(&self, delivery: &Delivery, now: Time) -> Option<Delivery> {
        let transit = &delivery.transit;
        let has_left =
            delivery.is_mail() && (transit.claim.is_some() || !transit.attempts.is_empty());
        let went_there =
            delivery.address.as_deref().is_none_or(|it| inbox(it) == inbox(&self.recipient));
        let is_graver = delivery.bounce.as_ref().is_none_or(|known| known.kind < self.kind);
        (has_left && went_there && is_graver).then(|| {
            let detail = self.detail.as_deref().filter(|_| transit.erased_at.is_none());
            let bounce =
                Bounce { kind: self.kind, at: now, detail: detail.map(|it| cut(it, REPLY_BYTES)) };
            Delivery { bounce: Some(bounce), ..delivery.clone() }
        })
    }

    pub fn suppression_id(&self) -> SuppressionId {
        SuppressionId::of(&self.workspace, &self.recipient)
    }

    /// The suppression to store in place of any that the address has, if this calls for one.
    pub fn suppression(
        &self,
        delivery: &Delivery,
        present: Option<&Suppression>,
        now: Time,
    ) -> Option<Suppression> {
        (self.kind.suppresses() && present.is_none_or(|it| it.kind < self.kind)).then(|| {
            Suppression {
                id: self.suppression_id(),
                workspace: self.workspace.clone(),
                address: delivery.address.as_deref().map(inbox),
                kind: self.kind,
                delivery: delivery.id.clone(),
                created_at: now,
            }
        })
    }
}
