//! A destination's columns. New ones go last, since a script may read `--csv` by position.

use rhythm::contract::{Destination, NewSecret};

use crate::commands::health;
use crate::output::Cell::{Age, Empty, Whole};
use crate::output::cell::{field, joined, optional};
use crate::output::{Column, Output};

pub const RETRYING: &str = "retrying";
const WHICH: &[Column<Destination>] = &[
    ("workspace", |it| field(&it.workspace)),
    ("destination", |it| field(&it.name)),
    ("channel", |it| field(&it.channel)),
    ("origin", |it| optional(&it.origin)),
];
const SETTINGS: &[Column<Destination>] = &[
    ("name", |it| field(&it.name)),
    ("channel", |it| field(&it.channel)),
    ("origin", |it| optional(&it.origin)),
    ("channel_id", |it| optional(&it.channel_id)),
    ("from", |it| optional(&it.from)),
    ("ack_timeout_seconds", |it| optional(&it.ack_timeout_seconds)),
    ("max_open_seconds", |it| optional(&it.max_open_seconds)),
];
const SECRET: &[Column<Destination>] = &[("secret", |it| optional(&it.secret))];
const FLOW: &[Column<Destination>] = &[
    ("max_per_minute", |it| optional(&it.max_per_minute)),
    ("hold_seconds", |it| optional(&it.hold_seconds)),
];
const HEALTH: &[Column<Destination>] = &[
    ("health", |it| field(&it.health.state)),
    ("cause", |it| optional(&it.health.cause)),
    ("since", |it| it.health.since.map_or(Empty, Age)),
    ("held", |it| field(it.health.held)),
    (RETRYING, |it| field(it.health.retrying)),
    ("detail", |it| health::detail(&it.health).map_or(Empty, Whole)),
];
const EVENTS_AND_HEADERS: &[Column<Destination>] = &[
    ("event_types", |it| joined(&it.event_types)),
    ("event_address", |it| optional(&it.event_address)),
    ("headers", |it| joined(&it.headers)),
];
const REPLIES: &[Column<Destination>] = &[("reply_to", |it| optional(&it.reply_to))];

pub fn listed(output: Output) -> Vec<Column<Destination>> {
    arranged([SETTINGS, FLOW, HEALTH, EVENTS_AND_HEADERS, REPLIES].concat(), output)
}

pub fn saved(output: Output) -> Vec<Column<Destination>> {
    arranged([SETTINGS, SECRET, FLOW, HEALTH, EVENTS_AND_HEADERS, REPLIES].concat(), output)
}

pub fn across_workspaces(output: Output) -> Vec<Column<Destination>> {
    arranged([WHICH, HEALTH].concat(), output)
}

/// People read `retrying` beside `held`. In CSV it goes last, so that no other column moves.
pub fn arranged<T>(mut columns: Vec<Column<T>>, output: Output) -> Vec<Column<T>> {
    if output.csv {
        columns.sort_by_key(|(heading, _)| *heading == RETRYING);
    }
    columns
}

/// Begins as a saved destination does, so that a script finds a secret in the same column.
pub fn rotated() -> Vec<Column<NewSecret>> {
    let blank = |(heading, _): &Column<Destination>| -> Column<NewSecret> { (heading, |_| Empty) };
    let mut columns: Vec<_> = SETTINGS.iter().map(blank).collect();
    columns.push(("secret", |it| field(&it.secret)));
    columns
}
