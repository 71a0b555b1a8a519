//! `rhythm dead-letters`, and the filter that `rhythm groups` and the bulk commands share with it.

use anyhow::Result;
use rhythm::contract::{DeadLetterFilter, Delivery, RecoveryFilter};

use super::recovery::Scope;
use super::standing::{self, Caller, Standing};
use super::{Context, Length, name};
use crate::api::{Api, Query};
use crate::output::Cell::{Age, Empty};
use crate::output::cell::{field, optional, target, yes_or_no};
use crate::output::{self, Column};
use crate::time::Past;

pub const COLLECTION: &str = "dead-letters";
const DEAD_LETTER: &[Column<Delivery>] = &[
    ("delivery", |it| target(&it.workspace, &it.id)),
    ("reference", |it| optional(&it.reference)),
    ("destination", |it| field(&it.destination)),
    ("cause", |it| it.failure.as_ref().map_or(Empty, |failure| field(&failure.cause))),
    ("created", |it| Age(it.created_at)),
    ("failed", |it| it.failure.as_ref().map_or(Empty, |failure| Age(failure.at))),
    ("possibly_delivered", |it| yes_or_no(it.history.possibly_delivered)),
    ("type", |it| optional(&it.r#type)),
];

#[derive(Default, PartialEq, clap::Args)]
#[command(next_help_heading = "Filter")]
pub struct Filter {
    /// Only in this workspace
    #[arg(long, short, value_parser = name)]
    pub workspace: Option<String>,
    /// Only to destinations of this name
    #[arg(long, short)]
    destination: Option<String>,
    /// Only on this channel, such as slack or webhook
    #[arg(long)]
    channel: Option<String>,
    /// Only with this cause, as `rhythm groups` names it
    #[arg(long)]
    cause: Option<String>,
    /// Only those that may have arrived (yes), or that did not (no)
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    possibly_delivered: Option<bool>,
    /// Failed from this time on: 2h, 7d, 2026-03-01 or 2026-03-01T14:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<Past>,
    /// Failed up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<Past>,
    /// Created from this time on
    #[arg(long, value_name = "TIME")]
    created_since: Option<Past>,
    /// Created up to this time: 24h means older than a day
    #[arg(long, value_name = "TIME")]
    created_until: Option<Past>,
}

impl Filter {
    pub fn in_workspace(workspace: Option<String>) -> Self {
        Self { workspace, ..Self::default() }
    }

    pub fn query(&self, dismissed: bool) -> Query<DeadLetterFilter> {
        Query::from_options(|unknown| DeadLetterFilter {
            workspace: unknown.or_parse("workspace", &self.workspace),
            destination: unknown.or_parse("destination", &self.destination),
            channel: self.channel.clone(),
            cause: unknown.or_parse("cause", &self.cause),
            possibly_delivered: self.possibly_delivered,
            dismissed: Some(dismissed),
            since: self.since.map(Into::into),
            until: self.until.map(Into::into),
            created_since: self.created_since.map(Into::into),
            created_until: self.created_until.map(Into::into),
            group_by: None,
            content: None,
        })
    }

    /// The same dead letters, for a recovery.
    pub fn scope(&self, dismissed: bool) -> Scope {
        let filter = self.query(dismissed).map(|listed| RecoveryFilter {
            workspace: listed.workspace,
            destination: listed.destination,
            channel: listed.channel,
            cause: listed.cause,
            possibly_delivered: listed.possibly_delivered,
            dismissed: dismissed.then_some(true),
            since: listed.since,
            until: listed.until,
            created_since: listed.created_since,
            created_until: listed.created_until,
            ..RecoveryFilter::default()
        });
        let times = vec![
            ("since", self.since),
            ("until", self.until),
            ("created_since", self.created_since),
            ("created_until", self.created_until),
        ];
        Scope { filter, times, only: None, limit: None }
    }
}

#[derive(clap::Args)]
pub struct ListArgs {
    /// List the dismissed ones instead of the open
    #[arg(long)]
    dismissed: bool,
    #[command(flatten)]
    length: Length,
    #[command(flatten)]
    filter: Filter,
}

pub async fn list(args: ListArgs, context: &Context) -> Result<()> {
    let Some(api) = connect(&args.filter, context).await? else { return Ok(()) };
    let mut query = args.filter.query(args.dismissed);
    query.filter.content = context.output.content();
    context.print_list(&api, &api.route(COLLECTION), &query, args.length, DEAD_LETTER).await
}

/// Signs in for a list. HQ's list of a suspended workspace is empty whatever it has, so this says
/// what to do instead, and gives a person no list at all.
pub async fn connect(filter: &Filter, context: &Context) -> Result<Option<Api>> {
    let api = context.connection.either().await?;
    let suspended = standing::suspended(filter.workspace.as_deref(), &api).await?;
    // A workspace is always shown its own.
    let Some(workspace) = suspended.filter(|_| api.is_staff()) else { return Ok(Some(api)) };
    let (id, standing) = (&workspace.id, Standing::of(Caller::of(&api).await?, &workspace));
    output::warn(format!("{id} is suspended, which hides its dead letters from this list."));
    output::warn(format!("To see them: rhythm deliveries -w {id} --state failed"));
    if standing.caller.is_operator() {
        output::warn(format!("To give them up: rhythm dismiss -w {id} --reason ..."));
    }
    output::warn(standing.way_to_resume(id));
    Ok(Some(api).filter(|_| !context.output.is_for_people()))
}
