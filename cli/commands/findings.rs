//! Findings, and closing them by settling or resolving.

use anyhow::{Result, bail};
use rhythm::contract::{
    Finding, FindingFilter, FindingState, Obligation, RecoveryFilter, Resolve, Settle,
};
use rhythm::domain::finding::FindingKind;
use rhythm::domain::obligation::FulfilledBy;
use rhythm::domain::obligation::intervene::Settlement;
use serde::Serialize;

use super::explain::{UNDELIVERED, finding_kind};
use super::groups::{Grouping, Subject};
use super::obligations::OBLIGATION;
use super::recovery::Scope;
use super::{Context, Length, Target, name, one_of, standing};
use crate::answer;
use crate::api::{Api, Query, without_content};
use crate::exit::Exit;
use crate::output::Cell::{Age, Empty};
use crate::output::cell::{field, optional, target, yes_or_no};
use crate::output::{self, Column};
use crate::time::Past;

const PATH: &str = "/v1/hq/findings";
const FINDINGS: Subject = Subject {
    collection: "findings",
    noun: "finding",
    first_and_last: ["first_opened", "last_opened"],
};
const FINDING: &[Column<Finding>] = &[
    ("obligation", |it| target(&it.workspace, &it.obligation_id)),
    ("reference", |it| field(&it.reference)),
    ("destination", |it| field(&it.destination)),
    ("kind", |it| finding_kind(&it.kind)),
    ("state", |it| field(&it.state)),
    ("opened", |it| Age(it.opened_at)),
    ("finding", |it| target(&it.workspace, &it.id)),
    ("received", |it| it.received.map_or(Empty, yes_or_no)),
    ("cause", |it| optional(&it.cause)),
    ("possibly_delivered", |it| it.possibly_delivered.map_or(Empty, yes_or_no)),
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
    /// undelivered (the API's exhausted), rejected, abandoned, possible_duplicate,
    /// fulfilled_after_cancel or cancellation_undelivered
    #[arg(long)]
    kind: Option<String>,
    /// Only with this cause, as `rhythm findings groups` names it
    #[arg(long)]
    cause: Option<String>,
    /// Only those that the application may have received (yes), or that it did not (no)
    #[arg(long, value_name = "yes|no", hide_possible_values = true)]
    #[arg(value_parser = clap::builder::BoolishValueParser::new())]
    possibly_delivered: Option<bool>,
    /// Opened from this time on: 2h, 7d, 2026-03-01 or 2026-03-01T14:00Z
    #[arg(long, value_name = "TIME")]
    since: Option<Past>,
    /// Opened up to this time
    #[arg(long, value_name = "TIME")]
    until: Option<Past>,
}

impl Filter {
    pub fn is_only_a_workspace(&self) -> bool {
        *self == Filter { workspace: self.workspace.clone(), ..Filter::default() }
    }

    fn query(&self, state: FindingState) -> Query<FindingFilter> {
        Query::from_options(|unknown| FindingFilter {
            workspace: unknown.or_parse("workspace", &self.workspace),
            destination: unknown.or_parse("destination", &self.destination),
            kind: match self.kind.as_deref() {
                Some(UNDELIVERED) => Some(FindingKind::Exhausted),
                _ => unknown.or_parse("kind", &self.kind),
            },
            cause: unknown.or_parse("cause", &self.cause),
            possibly_delivered: self.possibly_delivered,
            since: self.since.map(Into::into),
            until: self.until.map(Into::into),
            state: Some(state),
            group_by: None,
        })
    }

    /// The obligations of the same open findings, for a recovery.
    pub fn scope(&self) -> Scope {
        let filter = self.query(FindingState::Open).map(|listed| RecoveryFilter {
            workspace: listed.workspace,
            destination: listed.destination,
            kind: listed.kind,
            cause: listed.cause,
            possibly_delivered: listed.possibly_delivered,
            since: listed.since,
            until: listed.until,
            ..RecoveryFilter::default()
        });
        let times = vec![("since", self.since), ("until", self.until)];
        Scope { filter, times, only: None, limit: None }
    }
}

#[derive(clap::Args)]
#[command(args_conflicts_with_subcommands = true)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    length: Length,
    #[command(flatten)]
    which: Which,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Count findings by cause, kind, workspace, destination or time
    Groups {
        #[command(flatten)]
        grouping: Grouping,
        #[command(flatten)]
        which: Which,
    },
}

#[derive(clap::Args)]
struct Which {
    #[arg(long, default_value = "open", value_parser = one_of::<FindingState>())]
    state: FindingState,
    #[command(flatten)]
    filter: Filter,
}

#[derive(clap::Args)]
pub struct Decision {
    /// The obligation, as WORKSPACE/ID
    pub(super) obligation: Target,
    /// Why, for the audit trail
    #[arg(long)]
    pub(super) reason: String,
    /// Refuse unless it is still in this round [default: its present one]
    #[arg(long, value_name = "N")]
    pub(super) generation: Option<u32>,
}

#[derive(clap::Args)]
pub struct SettleArgs {
    #[command(flatten)]
    decision: Decision,
    /// What became of it
    #[arg(long, value_parser = one_of::<Settlement>())]
    outcome: Settlement,
    /// Who fulfilled it. If staff did, the application is told to stop [default: ask]
    #[arg(long, value_parser = one_of::<FulfilledBy>())]
    fulfilled_by: Option<FulfilledBy>,
}

#[derive(clap::Args)]
pub struct ResolveArgs {
    /// The finding, as WORKSPACE/ID
    finding: Target,
    /// Why, for the audit trail
    #[arg(long)]
    reason: String,
    /// Do not ask, even if that leaves an obligation unfulfilled
    #[arg(long, short)]
    yes: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (Which { state, filter }, grouping) = match args.command {
        Some(Command::Groups { grouping, which }) => (which, Some(grouping)),
        None => (args.which, None),
    };
    let api = context.staff_for(filter.workspace.as_deref()).await?;
    let mut query = filter.query(state);
    query.filter.group_by = grouping.as_ref().map(Grouping::group_by);
    match grouping {
        Some(grouping) => grouping.print(&FINDINGS, &query, &api, context).await,
        None => context.print_list(&api, PATH, &query, args.length, FINDING).await,
    }
}

pub async fn settle(args: SettleArgs, context: &Context) -> Result<()> {
    let fulfilled_by = match (args.outcome, args.fulfilled_by) {
        (Settlement::Fulfilled, None) => ask_who_fulfilled()?,
        (_, given) => given,
    };
    let body =
        |generation, reason| Settle { generation, outcome: args.outcome, fulfilled_by, reason };
    decide(args.decision, "settle", body, context).await
}

fn ask_who_fulfilled() -> Result<Option<FulfilledBy>> {
    let question =
        "Did the application fulfil it? If staff did, the application is told to stop. [y/n]";
    Ok(match output::answer_to(question)?.as_deref() {
        Some("y" | "yes") => Some(FulfilledBy::Application),
        Some("n" | "no") => Some(FulfilledBy::Staff),
        // Either answer has consequences, so neither is the default.
        Some(_) => bail!("nothing was settled: answer y or n, or give --fulfilled-by"),
        None => {
            output::warn("Without `--fulfilled-by staff` the application is not told to stop.");
            None
        }
    })
}

/// `body` is given the generation and the reason.
pub async fn decide<Body: Serialize>(
    decision: Decision,
    verb: &str,
    body: impl FnOnce(u32, String) -> Body,
    context: &Context,
) -> Result<()> {
    let path = decision.obligation.path("obligations")?;
    let api = context.connection.staff().await?;
    let generation = match decision.generation {
        Some(generation) => generation,
        None => api.get::<Obligation>(&without_content(&path)).await?.history.generation,
    };
    let decided = api.post(&format!("{path}/{verb}"), body(generation, decision.reason)).await?;
    context.output.answer(OBLIGATION, &decided)
}

pub async fn resolve(args: ResolveArgs, context: &Context) -> Result<()> {
    let path = format!("{}/resolve", args.finding.path("findings")?);
    let api = context.connection.staff().await?;
    if let Some(Finding { workspace, obligation_id, reference, .. }) =
        unfulfilled(&api, &args.finding).await?
    {
        let obligation = format!("{workspace}/{obligation_id}");
        output::warn(format!(
            "{reference} is not fulfilled, and nothing will remind anyone once this finding is resolved."
        ));
        if standing::suspended(Some(workspace.as_ref()), &api).await?.is_none() {
            output::warn(format!("To send it again: rhythm reauthorize {obligation} --reason ..."));
        }
        output::warn(format!(
            "To close it:      rhythm settle {obligation} --outcome fulfilled|cancelled --reason ..."
        ));
        if !args.yes && output::ask("Resolve the finding all the same?")? == Some(false) {
            return Err(Exit::Interrupted.because("nothing was changed"));
        }
    }
    context.output.answer(
        FINDING,
        &api.post(&path, Resolve { reason: args.reason, leave_unfulfilled: None }).await?,
    )
}

/// The finding, if it is open because its obligation has failed.
async fn unfulfilled(api: &Api, named: &Target) -> Result<Option<Finding>> {
    let query = Query::from_options(|unknown| FindingFilter {
        workspace: unknown.or_parse("workspace", &named.workspace),
        ..FindingFilter::default()
    });
    let open: Vec<Finding> = answer::read_all(&api.list(PATH, &query, None).await?.items)?;
    let is_failure = |it: &Finding| it.kind.known().is_some_and(FindingKind::is_failure);
    Ok(open.into_iter().find(|finding| finding.id.as_ref() == named.id).filter(is_failure))
}
