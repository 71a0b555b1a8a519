//! `rhythm portal`: a short-lived link to a workspace's portal, from its key or from an HQ admin.

use anyhow::Result;
use rhythm::contract::{NewPortalSession, PortalSession};
use rhythm::domain::access::Scope;

use super::{Context, name, one_of};
use crate::output::Cell::{Time, Whole};
use crate::output::Column;
use crate::time;

const LINK: &[Column<PortalSession>] =
    &[("url", |it| Whole(it.url.clone())), ("expires", |it| Time(it.expires_at))];

#[derive(clap::Args)]
pub struct Args {
    /// Open this workspace's as an HQ admin [default: the workspace whose key is the token]
    #[arg(long, short, value_parser = name, conflicts_with_all = ["scopes", "expires_in_seconds"])]
    workspace: Option<String>,
    /// Some of send, read and manage, separated by commas [default: read and manage, if the key has them]
    #[arg(long, value_delimiter = ',', value_parser = one_of::<Scope>(), hide_possible_values = true)]
    scopes: Option<Vec<Scope>>,
    /// How long it lasts [default: 1h]
    #[arg(long = "for", value_name = "DURATION", value_parser = time::seconds)]
    expires_in_seconds: Option<u32>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let session = match args.workspace {
        Some(id) => {
            let path = format!("/v1/hq/workspaces/{id}/portal-sessions");
            context.connection.admin().await?.post_without_body(&path).await?
        }
        None => {
            let body = NewPortalSession {
                scopes: args.scopes.map(|scopes| scopes.into_iter().collect()),
                expires_in_seconds: args.expires_in_seconds.map(u64::from),
            };
            context.connection.within(None).await?.0.post("/v1/portal-sessions", body).await?
        }
    };
    context.output.answer(LINK, &session)?;
    context.output.remark("Whoever has this link can use it until it expires.");
    Ok(())
}
