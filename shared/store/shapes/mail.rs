//! What belongs to email: letterheads, bound senders, bounces and suppressions.

use super::{is_default, stored_as};
use crate::domain::address::{Letterhead, NamedAddress};
use crate::domain::binding::Binding;
use crate::domain::delivery::bounce::{Bounce, BounceKind, Suppression};
use crate::domain::ids::{DeliveryId, SuppressionId, WorkspaceId};
use crate::domain::senders::SenderName;
use crate::domain::time::Time;
use serde::{Deserialize, Serialize};

stored_as! {
    Letterhead => LetterheadShape,
    NamedAddress => NamedAddressShape,
    Binding => BindingShape,
    Bounce => BounceShape,
    Suppression => SuppressionShape,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Letterhead")]
struct LetterheadShape {
    #[serde(default, skip_serializing_if = "is_default")]
    name: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    reply_to: Option<NamedAddress>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "NamedAddress")]
struct NamedAddressShape {
    #[serde(default, skip_serializing_if = "is_default")]
    name: Option<String>,
    address: String,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Binding")]
struct BindingShape {
    sender: SenderName,
    workspace: WorkspaceId,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Bounce")]
struct BounceShape {
    kind: BounceKind,
    at: Time,
    #[serde(default, skip_serializing_if = "is_default")]
    detail: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(remote = "Suppression")]
struct SuppressionShape {
    id: SuppressionId,
    workspace: WorkspaceId,
    #[serde(default, skip_serializing_if = "is_default")]
    address: Option<String>,
    kind: BounceKind,
    delivery: DeliveryId,
    created_at: Time,
}
