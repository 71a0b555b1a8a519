//! Finding records: one workspace's history, and a search of all workspaces by id or reference.

use anyhow::Result;
use rhythm::contract::{Delivery, DeliveryFilter, Match, Search};
use rhythm::domain::search::{Identified, Sought};

use super::explain::{REFERENCES_MATCH_WHOLE, Record, Story};
use super::{Context, Length, Period, name, waiting};
use crate::answer::{self, Listed};
use crate::api::Query;
use crate::exit::Exit;
use crate::output::Cell::{Age, Time, Whole};
use crate::output::Column;
use crate::output::cell::{field, optional, target};

pub const DELIVERY: &[Column<Delivery>] = &[
    ("delivery", |it| target(&it.workspace, &it.id)),
    ("reference", |it| optional(&it.reference)),
    ("destination", |it| field(&it.destination)),
    ("state", |it| Story::of_delivery(it).state_cell()),
    ("cause", |it| optional(&Story::of_delivery(it).cause())),
    ("created", |it| Age(it.created_at)),
    ("waiting", |it| waiting::cell(it.waiting.as_ref())),
    ("type", |it| optional(&it.r#type)),
    ("resent_as", |it| optional(&it.resent_as)),
    ("bounce", |it| optional(&it.bounce.as_ref().map(|bounce| &bounce.kind))),
];

const MATCH: &[Column<Record>] = &[
    ("record", |it| Whole(it.story().target())),
    ("destination", |it| field(it.story().destination)),
    ("created", |it| Time(it.story().created_at)),
    ("outcome", |it| Whole(it.story().outcome())),
];

#[derive(clap::Args)]
pub struct ListArgs {
    /// Read this workspace as staff [default: the workspace whose key is the token]
    #[arg(long, short, value_parser = name)]
    pub(super) workspace: Option<String>,
    /// Only in this state, such as queued or failed
    #[arg(long)]
    pub(super) state: Option<String>,
    /// Only those that failed for this reason: exhausted, rejected, expired, withdrawn or abandoned
    #[arg(long)]
    pub(super) reason: Option<String>,
    /// Only with exactly this reference
    #[arg(long)]
    pub(super) reference: Option<String>,
    /// Only to this destination
    #[arg(long, short)]
    pub(super) destination: Option<String>,
    #[command(flatten)]
    pub(super) period: Period,
    #[command(flatten)]
    pub(super) length: Length,
}

#[derive(clap::Args)]
pub struct SearchArgs {
    /// A whole reference, a `webhook-id`, or the id of a delivery, a notification or an obligation
    #[arg(required = true, value_name = "TEXT")]
    words: Vec<String>,
}

pub async fn deliveries(args: ListArgs, context: &Context) -> Result<()> {
    let (api, prefix) = context.connection.within(args.workspace.as_deref()).await?;
    let query = Query::from_options(|unknown| DeliveryFilter {
        state: unknown.or_parse("state", &args.state),
        reason: unknown.or_parse("reason", &args.reason),
        reference: args.reference.clone(),
        destination: unknown.or_parse("destination", &args.destination),
        since: args.period.since.map(Into::into),
        until: args.period.until.map(Into::into),
        content: context.output.content(),
    });
    context.print_records(&api, &format!("{prefix}/deliveries"), &query, &args, DELIVERY).await
}

pub async fn search(SearchArgs { words }: SearchArgs, context: &Context) -> Result<()> {
    let api = context.connection.staff().await?;
    let typed = words.join(" ");
    let query = Query::of(Search { reference: None, q: Some(typed.clone()) });
    let found: Listed<Match> = api.list("/v1/hq/search", &query, None).await?;
    let mut records = Vec::new();
    for item in answer::read_all(&found.items)? {
        match item {
            Match::Delivery { delivery } => records.push(Record::Delivery(delivery)),
            Match::Obligation { obligation } => records.push(Record::Obligation(obligation)),
            Match::Unknown => {
                context.output.remark("One match is of a kind that only --json can show.")
            }
        }
    }
    context.output.rows(&found, MATCH, &records)?;
    if found.items.is_empty() {
        return Err(Exit::NotFound.because(why_nothing_matches(&typed)));
    }
    if let Some(first) = records.first() {
        context.output.remark(format!("Every attempt: rhythm show {}", first.story().target()));
    }
    Ok(())
}

fn why_nothing_matches(typed: &str) -> String {
    match Sought::of(typed).id {
        Some(Identified::Notification(id)) if id.recipients() == Some(0) => {
            format!("{id} is an event that no destination subscribed to, so it went nowhere")
        }
        Some(_) => format!("nothing has the id `{typed}`: it is mistyped, or past its retention"),
        None => format!(
            "nothing that is still kept has the reference `{typed}`, or a likely spelling of it\n\
             {REFERENCES_MATCH_WHOLE}"
        ),
    }
}
