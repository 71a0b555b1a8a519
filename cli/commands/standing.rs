//! Who is asking, and whether the workspace is suspended: what advice depends on, since it must be
//! something that this caller can follow now. The server still decides what is allowed.

use std::fmt::Display;

use anyhow::{Context as _, Result};
use rhythm::contract::{self, Staff, Workspace};
use rhythm::domain::access::Scope;
use rhythm::domain::staff::Role;
use rhythm::domain::workspace::Status;

use crate::api::Api;
use crate::exit::Exit;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Caller {
    /// A workspace's key.
    Key {
        can_manage: bool,
    },
    Staff(Role),
}

impl Caller {
    pub async fn of(api: &Api) -> Result<Caller> {
        if !api.is_staff() {
            return Ok(Standing::of_key(api).await?.caller);
        }
        let me: Staff = api.get("/v1/hq/me").await?;
        Ok(Caller::Staff(me.role.known().unwrap_or(Role::HqViewer)))
    }

    pub fn is_operator(self) -> bool {
        matches!(self, Caller::Staff(role) if role >= Role::HqOperator)
    }

    /// Whether it may act on dead letters, and steer recoveries.
    pub fn can_recover(self) -> bool {
        self.is_operator() || self == Caller::Key { can_manage: true }
    }

    /// Who may, for a caller that may not.
    pub fn who_can_recover(self) -> &'static str {
        match self {
            Caller::Key { .. } => "a key with the manage scope",
            Caller::Staff(_) => "an operator",
        }
    }
}

#[derive(Clone, Copy)]
pub struct Standing {
    pub caller: Caller,
    pub is_suspended: bool,
    pub is_being_erased: bool,
}

impl Standing {
    pub fn of(caller: Caller, workspace: &Workspace) -> Standing {
        let is_suspended = workspace.status == Status::Suspended;
        Standing { caller, is_suspended, is_being_erased: workspace.erasing }
    }

    async fn of_key(api: &Api) -> Result<Standing> {
        let me: contract::Caller = api.get("/v1/me").await?;
        let caller = Caller::Key { can_manage: me.scopes.contains(&Scope::Manage.into()) };
        Ok(Standing::of(caller, &me.workspace))
    }

    pub async fn within(workspace: &str, api: &Api) -> Result<Standing> {
        if !api.is_staff() {
            return Standing::of_key(api).await;
        }
        let (caller, workspace) = tokio::try_join!(Caller::of(api), read_as_staff(workspace, api))?;
        Ok(Standing::of(caller, &workspace))
    }

    /// How the suspension ends, from where this caller stands.
    pub fn way_to_resume(self, workspace: impl Display) -> String {
        match self.caller {
            _ if self.is_being_erased => {
                format!("{workspace} is being erased, so it cannot be resumed.")
            }
            Caller::Staff(Role::HqAdmin) => {
                format!("To end the suspension: rhythm workspaces resume {workspace}")
            }
            Caller::Staff(_) => "An admin can end the suspension.".to_owned(),
            Caller::Key { .. } => "Ask the service's staff to end the suspension.".to_owned(),
        }
    }

    /// Whether it could retry a delivery now.
    pub fn can_retry(self) -> bool {
        self.caller.can_recover() && !self.is_suspended
    }

    /// Whether it could also re-authorize an obligation now.
    pub fn can_reauthorize(self) -> bool {
        self.caller.is_operator() && !self.is_suspended
    }
}

/// The workspace that is named, or a key's own, if it is suspended. One that is misspelt is an
/// error, since an empty list reads as "all is well".
pub async fn suspended(named: Option<&str>, api: &Api) -> Result<Option<Workspace>> {
    let workspace = match (api.is_staff(), named) {
        (true, None) => return Ok(None),
        (true, Some(id)) => read_as_staff(id, api).await?,
        (false, _) => read_own(named, api).await?,
    };
    Ok(Some(workspace).filter(|it| it.status == Status::Suspended))
}

async fn read_own(named: Option<&str>, api: &Api) -> Result<Workspace> {
    let own = api.get::<contract::Caller>("/v1/me").await?.workspace;
    let id = &own.id;
    if let Some(other) = named.filter(|named| *named != id.as_ref()) {
        return Err(
            Exit::Denied.because(format!("this key is for the workspace {id}, not {other}"))
        );
    }
    Ok(own)
}

async fn read_as_staff(id: &str, api: &Api) -> Result<Workspace> {
    api.get(&format!("/v1/hq/workspaces/{id}")).await.context(id.to_owned())
}
