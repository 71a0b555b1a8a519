//! Which workspace may send from an address.
//!
//! An admin binds a domain or an address to a workspace, and the stack can share some among all.
//! The narrowest of those that cover an address decides. If none does, nobody may send from it.

use super::ids::WorkspaceId;
use super::refusal::Refusal;
use super::senders::{MailPolicy, SenderName};

#[derive(Clone, Debug, PartialEq)]
pub struct Binding {
    pub sender: SenderName,
    pub workspace: WorkspaceId,
}

/// A workspace's claim to send from one address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SenderRight {
    /// It is bound to this workspace, or shared.
    Given,
    Anothers,
    /// Nobody has said who may use it.
    Unbound,
}

impl SenderRight {
    /// `narrowest` is that of the bindings which cover `from`.
    pub fn of(
        workspace: &WorkspaceId,
        from: &str,
        narrowest: Option<&Binding>,
        policy: &MailPolicy,
    ) -> SenderRight {
        let right_by = |name: &SenderName| match narrowest.filter(|it| it.sender == *name) {
            Some(binding) if binding.workspace == *workspace => Some(SenderRight::Given),
            Some(_) => Some(SenderRight::Anothers),
            None => policy.shared.contains(name).then_some(SenderRight::Given),
        };
        SenderName::covering(from).iter().find_map(right_by).unwrap_or(SenderRight::Unbound)
    }

    /// `is_inherited` is for a destination that had this address before any needed a binding.
    pub fn require(self, is_inherited: bool) -> Result<(), Refusal> {
        let problem = match self {
            SenderRight::Given => return Ok(()),
            SenderRight::Unbound if is_inherited => return Ok(()),
            SenderRight::Anothers => "belongs to another workspace",
            SenderRight::Unbound => {
                "must be among this workspace's senders, which an admin at HQ binds to it, or in the stack's SharedSenders"
            }
        };
        Err(Refusal::invalid("from", problem))
    }
}
