//! `rhythm show`: one record's whole story, and what can be done about it.

use anyhow::Result;
use rhythm::contract::{
    Acknowledgement, Attempt, Bounce, Delivery, DeliveryContent, FormerDestination, Intervention,
    Obligation,
};
use rhythm::domain::policy::MAX_RECEIVES;
use serde::Serialize;

use super::explain::{self, Record};
use super::standing::Standing;
use super::{Context, Target, advice};
use crate::answer::Answer;
use crate::api::Api;
use crate::exit::{self, Exit};
use crate::output::Cell::{self, Empty, Time, Whole};
use crate::output::cell::{field, optional, optional_time, users_json, yes_or_no};
use crate::output::{self, Column, Output};

struct Shown {
    record: Record,
    advice: Option<String>,
}

/// A record has only some of these, and shows only those. New ones go last, since a script may
/// read `--csv` by position.
const RECORD: &[Column<Shown>] = &[
    ("record", |it| Whole(it.record.story().target())),
    ("outcome", |it| Whole(it.record.story().outcome())),
    ("advice", |it| it.advice.clone().map_or(Empty, Whole)),
    ("reference", |it| optional(&it.record.story().reference)),
    ("destination", |it| field(it.record.story().destination)),
    ("channel", |it| of_delivery(it, |it| field(&it.channel))),
    ("address", |it| of_delivery(it, |it| optional(&it.address))),
    ("generation", |it| field(it.record.story().history.generation)),
    ("possibly_delivered", |it| yes_or_no(it.record.story().history.possibly_delivered)),
    ("redispatched", |it| of_obligation(it, |it| yes_or_no(it.redispatched))),
    ("created", |it| Time(it.record.story().created_at)),
    ("send_by", |it| of_delivery(it, |it| optional_time(it.send_by))),
    ("deadline", |it| of_obligation(it, |it| optional_time(it.deadline))),
    ("open_finding", |it| of_obligation(it, open_finding)),
    ("resent_from", |it| of_delivery(it, |it| optional(&it.resent_from))),
    ("content", why_no_content),
    ("title", |it| of_content(it, |it| optional(&it.title))),
    ("text", |it| of_content(it, |it| field(&it.text))),
    ("link", |it| of_content(it, |it| optional(&it.link))),
    ("data", |it| of_content(it, |it| it.data.as_deref().map_or(Empty, users_json))),
    ("payload", |it| of_obligation(it, payload)),
    ("fulfilled_by", |it| of_obligation(it, |it| optional(&it.fulfilled_by))),
    ("cancels", |it| of_delivery(it, |it| optional(&it.cancels))),
    ("former_destinations", |it| of_obligation(it, former_destinations)),
    ("type", |it| of_delivery(it, |it| optional(&it.r#type))),
    ("resent_as", |it| of_delivery(it, |it| optional(&it.resent_as))),
    ("result", |it| of_obligation(it, |it| it.result.as_deref().map_or(Empty, users_json))),
    ("unsubscribe_url", |it| of_content(it, |it| optional(&it.unsubscribe_url))),
    ("html", |it| of_content(it, |it| optional(&it.html))),
    ("bounce", |it| of_bounce(it, |it| field(&it.kind))),
    ("bounced_at", |it| of_bounce(it, |it| Time(it.at))),
    ("bounce_detail", |it| of_bounce(it, |it| optional(&it.detail))),
    ("erased_at", |it| optional_time(it.record.story().history.erased_at)),
    ("truncated", |it| of_delivery(it, |it| if it.truncated { yes_or_no(true) } else { Empty })),
];

const ATTEMPT: &[Column<Attempt>] = &[
    ("attempted", |it| Time(it.at)),
    ("generation", |it| field(it.generation)),
    ("attempt", |it| field(format!("{} of {MAX_RECEIVES}", it.receive))),
    ("outcome", |it| field(&it.outcome)),
    ("cause", |it| optional(&it.cause)),
    ("status", |it| optional(&it.status)),
    ("ms", |it| field(it.duration_ms)),
    ("reply", |it| optional(&it.reply)),
];

const ACKNOWLEDGEMENT: &[Column<Acknowledgement>] = &[
    ("acknowledged", |it| Time(it.at)),
    ("generation", |it| field(it.generation)),
    ("status", |it| field(&it.status)),
    ("accepted", |it| yes_or_no(it.accepted)),
    ("expected_by", |it| optional_time(it.expected_by)),
    ("note", |it| optional(&it.note)),
];

const ACTION: &[Column<Intervention>] = &[
    ("when", |it| Time(it.at)),
    ("who", |it| field(&it.actor)),
    ("did", |it| field(&it.action)),
    ("recovery", |it| optional(&it.recovery_id)),
    ("why", |it| it.reason.clone().map_or(Empty, Whole)),
];

#[derive(clap::Args)]
pub struct Args {
    /// WORKSPACE/ID, or with a workspace's key the bare id. A `webhook-id` will do for the id
    record: Target,
}

pub async fn run(Args { record: target }: Args, context: &Context) -> Result<()> {
    let api = match target.workspace {
        Some(_) => context.connection.either().await?,
        None => context.connection.within(None).await?.0,
    };
    // Ids are opaque, so this asks for each kind of record in turn.
    if let Some(answer) = find(&api, "deliveries", &target).await? {
        return tell(&answer, Record::Delivery(answer.read()?), &api, context.output).await;
    }
    if let Some(answer) = find(&api, "obligations", &target).await? {
        return tell(&answer, Record::Obligation(answer.read()?), &api, context.output).await;
    }
    let id = &target.id;
    Err(Exit::NotFound.because(format!("the workspace has no delivery or obligation {id}")))
}

async fn find<T>(api: &Api, collection: &str, target: &Target) -> Result<Option<Answer<T>>> {
    match api.get(&target.path_for(api, collection)?).await {
        Err(error) if Exit::of(&error) == Exit::NotFound => Ok(None),
        found => found.map(Some),
    }
}

async fn tell(answer: &impl Serialize, record: Record, api: &Api, output: Output) -> Result<()> {
    let standing = if output.json { None } else { standing_for(&record, api).await };
    let advice = standing.and_then(|standing| advice::about(&record.story(), standing));
    let shown = Shown { record, advice };
    output.fields(answer, RECORD, &shown)?;
    if !output.is_for_people() {
        return Ok(());
    }
    let history = shown.record.story().history;
    output::print_section(ATTEMPT, &history.attempts)?;
    if let Record::Obligation(obligation) = &shown.record {
        output::print_section(ACKNOWLEDGEMENT, &obligation.acknowledgements)?;
    }
    output::print_section(ACTION, &history.actions)?;
    let steps = standing.map_or(Vec::new(), |standing| advice::next_steps(&shown.record, standing));
    if !steps.is_empty() {
        output::note("");
        steps.iter().for_each(output::note);
    }
    Ok(())
}

/// The record is worth showing even without advice.
async fn standing_for(record: &Record, api: &Api) -> Option<Standing> {
    let standing = Standing::within(record.story().workspace.as_ref(), api).await;
    standing.inspect_err(|error| output::warn(format!("No advice: {}", exit::describe(error)))).ok()
}

fn of_delivery(shown: &Shown, cell: impl Fn(&Delivery) -> Cell) -> Cell {
    match &shown.record {
        Record::Delivery(delivery) => cell(delivery),
        Record::Obligation(_) => Empty,
    }
}

fn of_content(shown: &Shown, cell: fn(&DeliveryContent) -> Cell) -> Cell {
    of_delivery(shown, |delivery| delivery.content.as_ref().map_or(Empty, cell))
}

fn of_bounce(shown: &Shown, cell: fn(&Bounce) -> Cell) -> Cell {
    of_delivery(shown, |delivery| delivery.bounce.as_ref().map_or(Empty, cell))
}

fn of_obligation(shown: &Shown, cell: fn(&Obligation) -> Cell) -> Cell {
    match &shown.record {
        Record::Delivery(_) => Empty,
        Record::Obligation(obligation) => cell(obligation),
    }
}

fn open_finding(obligation: &Obligation) -> Cell {
    obligation.open_finding.as_ref().map_or(Empty, |finding| explain::finding_kind(&finding.kind))
}

fn former_destinations(obligation: &Obligation) -> Cell {
    let words =
        |FormerDestination { destination, last_generation, told_to_stop }: &FormerDestination| {
            let told = if *told_to_stop { "told to stop" } else { "never sent anything" };
            format!("{destination} (until round {last_generation}, {told})")
        };
    Whole(Vec::from_iter(obligation.former_destinations.iter().map(words)).join(", "))
}

fn payload(obligation: &Obligation) -> Cell {
    obligation.content.as_ref().map_or(Empty, |content| users_json(&content.payload))
}

fn why_no_content(shown: &Shown) -> Cell {
    let is_absent = match &shown.record {
        Record::Delivery(delivery) => delivery.content.is_none(),
        Record::Obligation(obligation) => obligation.content.is_none(),
    };
    let why = if shown.record.story().is_erased() {
        "erased for good, with addresses, replies, notes and results"
    } else {
        "hidden, with addresses, replies and notes, until the workspace grants access"
    };
    if is_absent { Whole(why.to_owned()) } else { Empty }
}
