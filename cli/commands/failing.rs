//! `rhythm failing`: the destinations of every workspace that are not `ok`, the worst first.
//!
//! The API lists them by when their trouble began, so all are read before any is shown.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rhythm::contract::{Destination, HealthFilter, Open, Timestamp, causes};
use rhythm::domain::ids::WorkspaceId;
use rhythm::domain::lane::condition::HealthState;
use rhythm::domain::sending::Cause;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::destinations::columns::{self, RETRYING};
use super::standing::Caller;
use super::{Context, Length, health, name};
use crate::answer::{self, Answer, Listed};
use crate::api::Query;
use crate::output::Cell::{Age, Empty};
use crate::output::cell::{field, joined, optional};
use crate::output::{Column, Output, count};

const GROUP: &[Column<Group>] = &[
    ("origin", |it| field(&it.origin)),
    ("cause", |it| optional(&it.cause)),
    ("health", |it| joined(&it.health)),
    ("since", |it| it.since.map_or(Empty, Age)),
    ("held", |it| field(it.held)),
    (RETRYING, |it| field(it.retrying)),
    ("destinations", |it| field(it.destinations.len())),
    ("workspaces", |it| joined(&it.workspaces)),
];

#[derive(clap::Args)]
pub struct Args {
    /// List each destination, instead of groups
    #[arg(long)]
    each: bool,
    /// Only in this state: down, refusing, failing, paused, paced or recovering
    #[arg(long, value_name = "STATE")]
    health: Option<String>,
    /// Only in this workspace
    #[arg(long, short, value_parser = name)]
    workspace: Option<String>,
    /// Only on this channel, such as webhook or email
    #[arg(long)]
    channel: Option<String>,
    /// Only at this origin, such as https://hooks.example.com
    #[arg(long, value_name = "URL")]
    origin: Option<String>,
    #[command(flatten)]
    length: Length,
}

/// The destinations that share an origin and a cause, and so most likely one fault.
#[derive(Default, Serialize, Deserialize)]
struct Group {
    /// The channel, for those that have no URL.
    origin: String,
    cause: Option<Open<Cause>>,
    /// The states that they are in, the worst first.
    health: Vec<Open<HealthState>>,
    /// When the first of them began.
    since: Option<Timestamp>,
    held: u64,
    retrying: u64,
    workspaces: BTreeSet<WorkspaceId>,
    destinations: Vec<Answer<Destination>>,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let (api, output) = (context.staff_for(args.workspace.as_deref()).await?, context.output);
    let is_narrowed = args.health.is_some() || args.channel.is_some() || args.origin.is_some();
    let query = Query::from_options(|unknown| HealthFilter {
        health: unknown.or_parse("health", &args.health),
        workspace: unknown.or_parse("workspace", &args.workspace),
        channel: args.channel,
        origin: args.origin,
    });
    let answers = api.list("/v1/hq/destinations", &query, None).await?.items;
    let mut troubled: Vec<_> = answer::read_all(&answers)?.into_iter().zip(answers).collect();
    troubled.sort_by_key(|(it, _): &(Destination, _)| {
        (rank(&it.health.state), Reverse(it.health.held + it.health.retrying))
    });
    let mut hints = hints(&troubled, Caller::of(&api).await?);
    if troubled.is_empty() && is_narrowed {
        hints.push("Work may wait elsewhere: run it without the filters to see.".to_owned());
    }

    if args.each {
        let items = troubled.into_iter().map(|(_, answer)| answer).collect();
        print(&columns::across_workspaces(output), items, args.length, output)?;
    } else {
        let items = group(troubled).iter().map(Answer::of).collect::<Result<_>>()?;
        print(&columns::arranged(GROUP.to_vec(), output), items, args.length, output)?;
    }
    hints.iter().for_each(|hint| output.remark(hint));
    Ok(())
}

/// The worst is lowest. A state that only a later release knows must not sink out of sight.
fn rank(state: &Open<HealthState>) -> u8 {
    match state.known() {
        Some(HealthState::Down) => 0,
        Some(HealthState::Refusing) => 1,
        None => 2,
        Some(HealthState::Failing) => 3,
        Some(HealthState::Paused) => 4,
        Some(HealthState::Paced) => 5,
        Some(HealthState::Recovering) => 6,
        Some(HealthState::Ok) => 7,
    }
}

fn group(worst_first: Vec<(Destination, Answer<Destination>)>) -> Vec<Group> {
    let mut groups = BTreeMap::<_, Group>::new();
    for (Destination { workspace, origin, channel, health, .. }, answer) in worst_first {
        let (origin, cause) = (origin.unwrap_or(channel), health.cause);
        let key = (origin.clone(), cause.as_ref().map(ToString::to_string));
        let group =
            groups.entry(key).or_insert_with(|| Group { origin, cause, ..Group::default() });
        if !group.health.contains(&health.state) {
            group.health.push(health.state);
        }
        group.since = group.since.into_iter().chain(health.since).min();
        group.held += health.held;
        group.retrying += health.retrying;
        group.workspaces.insert(workspace);
        group.destinations.push(answer);
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    groups.sort_by_key(|it| {
        (it.health.first().map(rank), Reverse((it.held + it.retrying, it.destinations.len())))
    });
    groups
}

fn print<T: DeserializeOwned>(
    columns: &[Column<T>],
    mut items: Vec<Answer<T>>,
    length: Length,
    output: Output,
) -> Result<()> {
    let limit = length.limit(output).unwrap_or(usize::MAX);
    let more = items.len() > limit;
    items.truncate(limit);
    output.list(columns, &Listed { items, more })
}

/// The totals, and what to do about the worst destination.
fn hints(worst_first: &[(Destination, Answer<Destination>)], caller: Caller) -> Vec<String> {
    let Some((Destination { workspace, name, health, .. }, _)) = worst_first.first() else {
        return Vec::new();
    };
    let held: u64 = worst_first.iter().map(|(it, _)| it.health.held).sum();
    let retrying: u64 = worst_first.iter().map(|(it, _)| it.health.retrying).sum();
    let backlog = health::backlog(held, retrying);
    let all = count(worst_first.len(), "destination");
    let mut hints = vec![format!("{all} not ok, with {backlog}; --each lists them.")];
    if let Some(state) = health.state.known() {
        hints.push(format!("{}: {}", health.state, health::meaning(state)));
    }
    if let Some(cause) = &health.cause
        && let Some(known) = cause.known()
    {
        // A cause's advice is for a record that has failed, and held work needs no retry.
        hints.push(format!("{cause}: {}", causes::words(known).meaning));
    }
    let command = |verb| format!("rhythm destinations {verb} {name} -w {workspace} --reason ...");
    hints.push(match health.state.known() {
        _ if !caller.is_operator() => "An operator can pause or resume it.".to_owned(),
        Some(HealthState::Down | HealthState::Refusing | HealthState::Paused) => {
            format!("Once it is ready, to go on at once: {}", command("resume"))
        }
        Some(
            HealthState::Failing | HealthState::Paced | HealthState::Recovering | HealthState::Ok,
        )
        | None => {
            format!("To stop sending to it: {}", command("pause"))
        }
    });
    hints
}
