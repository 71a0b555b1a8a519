//! I9: held work is released or visibly failed within its bound, and a lane retries nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::domain::fixtures::named;
use rhythm::domain::destination::Destination;
use rhythm::domain::lane::breaker::{BreakerParts, Outage};
use rhythm::domain::lane::health::Health;
use rhythm::domain::lane::window::{Run, WindowParts};
use rhythm::domain::limits::LONGEST_HOLD;
use rhythm::domain::sending::{Cause, Phase, Reason, Sendable};
use rhythm::domain::time::Time;
use rhythm::domain::work::{Dispatch, HeldWork, LaneId, RowKind};
use rhythm::store::key::{Family, Key};
use rhythm::store::list::Query;
use rhythm::store::work::decode_wake;

use super::actors::{Act, SHORTEST_HOLD};
use super::monitor::{Commit, items, key_of, label, stored};
use super::world::{Event, SKEW, World};

/// The sweep's own grace, and an hour for its schedule and for faults.
const SLACK: Duration = Duration::from_secs(3 * 3600);

/// What really happened, kept without any help from the records.
#[derive(Default)]
pub struct Ledger {
    sent: BTreeSet<Dispatch>,
    /// When each record that is held now was first held, by our clock and by its own account.
    held: BTreeMap<Key, (Time, Time)>,
    /// The invocation that began each run, by token.
    runners: BTreeMap<String, String>,
    /// When each pause was committed.
    paused_at: BTreeMap<LaneId, Time>,
}

/// Called just before `next` replaces `before`.
pub fn record<T: Sendable>(world: &mut World, before: &T, next: &T, commit: &Commit) {
    let key = key_of(next);
    match items::<HeldWork>(commit).find(|row| row.dispatch.id == next.dispatch().id) {
        Some(row) => holding(world, before, row, commit),
        None if next.held_work().is_none() => {
            if let Some((first_held, _)) = world.monitor.lanes.held.remove(&key) {
                hold_ended(world, before, next, world.now.since(first_held));
            }
        }
        None => {}
    }
}

fn holding<T: Sendable>(world: &mut World, before: &T, row: &HeldWork, commit: &Commit) {
    let (key, now, monitor) = (key_of(before), world.now, &mut world.monitor);
    let was_attempted = monitor.lanes.sent.contains(&before.dispatch());
    monitor.require(!was_attempted, || format!("I9: {key} was held after an attempt"));
    monitor.require(row.dispatch.number > before.transit().dispatch, || {
        format!("I9: {key} was held, and its old message could still send it")
    });
    monitor.require(commit.wakes.iter().any(|wake| wake.row().is_some()), || {
        format!("I9: {key} was held, and nothing leads the dispatcher to it")
    });
    let is_again = monitor.lanes.held.contains_key(&key);
    let (_, since) = *monitor.lanes.held.entry(key.clone()).or_insert((now, row.since));
    monitor
        .require(since == row.since, || format!("I9: {key} was held again, and its bound moved"));
    monitor.saw(if is_again { "held again" } else { "held" }, true);
}

fn hold_ended<T: Sendable>(world: &mut World, before: &T, next: &T, held_for: Duration) {
    let key = key_of(next);
    let is_in_lane = before
        .held_work()
        .is_some_and(|row| world.tables.items.contains_key(&Key::held_work(&row)));
    // Once it is released, its message can be lost like any other.
    let longest = LONGEST_HOLD
        + SLACK
        + if is_in_lane { Duration::ZERO } else { world.policy.silence_bound() * 2 };
    let monitor = &mut world.monitor;
    monitor.require(held_for <= longest, || format!("I9: {key} was held for {held_for:?}"));
    monitor.saw("sent after being held", next.phase() == Phase::Sending);
    monitor.saw("held for a week", held_for >= LONGEST_HOLD);

    let Some(failure) = next.failure() else { return };
    monitor.saw("held until it expired", failure.reason == Reason::Expired);
    let shortest = match (failure.reason, failure.cause) {
        (Reason::Exhausted, Cause::Unrecorded) if is_in_lane => {
            monitor.saw("held until a sweep closed it", true);
            // Ending a hold is the dispatcher's job, and the sweep's only if that fails.
            let is_at_fault = world.lanes_unattended_until > world.now;
            monitor.require(is_at_fault, || {
                format!("I9: the dispatcher never ended the hold of {key}")
            });
            LONGEST_HOLD
        }
        (Reason::Exhausted, Cause::Unrecorded | Cause::ContentLost) => return,
        (Reason::Exhausted, Cause::DestinationPaused) => LONGEST_HOLD,
        (Reason::Exhausted, _) => SHORTEST_HOLD,
        _ => return,
    };
    monitor.saw("held past its hold", shortest == SHORTEST_HOLD);
    monitor.require(held_for + SKEW * 2 >= shortest, || {
        format!("I9: {key} was exhausted after only {held_for:?} in its lane")
    });
}

pub fn outage_of(health: &Health) -> Option<Outage> {
    BreakerParts::from(health.breaker.clone()).outage
}

fn run_of(health: &Health) -> Option<Run> {
    WindowParts::from(health.window.clone()).run
}

fn paused_until(health: &Health) -> Option<Time> {
    health.pauses.all().map(|(_, pause)| pause.until).max()
}

/// Called just before `next` is stored.
pub fn health(world: &mut World, who: &str, next: &Health) {
    let before: Option<Health> = stored(world, &Key::health(&next.lane));
    if !next.window.is_holding() {
        require_a_wake(world, &next.lane);
    }
    let (now, monitor) = (world.now, &mut world.monitor);
    let run = run_of(next);
    monitor.saw("lane down", outage_of(next).is_some_and(|it| it.probes.is_some()));
    monitor.saw("lane paused", paused_until(next).is_some());
    monitor.saw("held during a release", run.as_ref().is_some_and(|run| run.arrivals.is_some()));
    if paused_until(next) != before.as_ref().and_then(paused_until) {
        monitor.lanes.paused_at.insert(next.lane.clone(), now);
    }
    if let Some(run) = &run {
        monitor.lanes.runners.entry(run.token.clone()).or_insert_with(|| who.to_owned());
    }
    let Some(before) = before.filter(|it| it.keep_until().is_none_or(|end| now + SKEW < end))
    else {
        return;
    };
    match (run_of(&before), &run) {
        (Some(was), Some(is)) if was.token != is.token => {
            monitor.saw("lane's lease lapsed", true);
            monitor.require(was.until <= now + SKEW, || {
                format!("two dispatchers release {:?} at once", next.lane)
            });
        }
        (Some(was), None) => {
            let is_own = monitor.lanes.runners[&was.token] == who;
            monitor.require(is_own, || format!("I9: {who} ended another's run of {:?}", next.lane));
        }
        _ => {}
    }
}

pub fn wake_removed(world: &mut World, lane: &LaneId) {
    if stored::<Health>(world, &Key::health(lane)).is_none_or(|health| !health.window.is_holding())
    {
        require_a_wake(world, lane);
    }
}

/// For a lane whose health says that it holds nothing.
fn require_a_wake(world: &mut World, lane: &LaneId) {
    let is_empty = world.tables.query(&Query::rows(lane, RowKind::Held, 1)).rows.is_empty();
    let mut wakes = world.tables.wakes.values().map(|row| decode_wake(row.clone()).unwrap());
    let is_findable = is_empty || wakes.any(|wake| wake.lane == *lane && wake.row().is_some());
    world.monitor.require(is_findable, || format!("I9: nothing leads to the rows of {lane:?}"));
}

pub fn remove(world: &mut World, rows: &[Key]) {
    for row in rows.iter().filter_map(|key| world.tables.items.remove(key)) {
        let dispatch = &row.value::<HeldWork>().unwrap().dispatch;
        let published = world.monitor.published.contains_key(dispatch);
        world.monitor.require(published, || {
            format!("I9: the held row {} was removed unpublished", label(dispatch))
        });
    }
}

/// If `partition` is a lane's, a producer may send to it now. Returns whether one does.
pub fn send_more_at_times(world: &mut World, partition: &str) -> bool {
    let ["LANE", workspace, name] = partition.split('#').collect::<Vec<_>>()[..] else {
        return false;
    };
    let sends = world.chance(|odds| odds.meddling);
    if sends {
        let reference = (1000 + world.number()).to_string();
        world.at(world.now, Event::Act(Act::Send(named(workspace), named(name), reference)));
    }
    sends
}

/// Called as a request leaves. A consumer may have read the health just before a pause.
pub fn sending(world: &mut World, dispatch: &Dispatch, to: &Destination) {
    let health: Option<Health> = stored(world, &Key::health(&to.lane()));
    let (now, monitor) = (world.now, &mut world.monitor);
    monitor.lanes.sent.insert(dispatch.clone());
    let is_paused = health.as_ref().and_then(paused_until).is_some_and(|until| {
        monitor.lanes.paused_at[&to.lane()] + world.policy.consumer_timeout < now
            && now + SKEW < until
    });
    monitor.require(!is_paused, || format!("{} was sent to a paused destination", label(dispatch)));
}

pub fn assert_all_are_empty(world: &World) {
    assert!(world.tables.wakes.is_empty(), "I9: wakes are left over");
    for (key, stored) in &world.tables.items {
        assert!(key.family != Family::HeldWork, "I9: {key} is left over");
        assert!(
            stored.value().is_none_or(|it: &Health| !it.needs_visits()),
            "I9: {key} stays open"
        );
    }
}

/// For a trace.
pub fn describe(health: &Health) -> String {
    let Health { lane, breaker, pacer, window, retries, .. } = health;
    format!(
        "writes the health of {}: {breaker:?} {pacer:.3?} {window:?} {retries:?}",
        lane.destination
    )
}
