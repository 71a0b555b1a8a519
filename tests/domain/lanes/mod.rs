//! The rules of a lane, one at a time. How they work together is in `simulation/`.

mod admitting;
mod holding;
mod observing;
mod pausing;
mod releasing;
mod shares;
mod showing;
mod throttling;

use std::ops::Range;

use rhythm::domain::change::Effect;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::destination::{Destination, Flow};
use rhythm::domain::lane::Lane;
use rhythm::domain::lane::admit::{Admission, Arrival, Journey};
use rhythm::domain::lane::condition::HealthState;
use rhythm::domain::lane::handling::Setback;
use rhythm::domain::lane::handling::{Handling, Observation};
use rhythm::domain::lane::pacer::TIME_TO_CLAIM;
use rhythm::domain::lane::pause::Party;
use rhythm::domain::lane::release::{Next, Pick, Progress, Task};
use rhythm::domain::lane::retry::{Handle, Retry};
use rhythm::domain::lane::upkeep::Source;
use rhythm::domain::lane::window::Left;
use rhythm::domain::sending::backoff::Disposition;
use rhythm::domain::sending::claim::{Begin, Obstacle, begin};
use rhythm::domain::sending::silence::{Watch, watch_held};
use rhythm::domain::sending::{Cause, Outcome, Reason, Report, Sendable};
use rhythm::domain::work::{Dispatch, RowChange, Track, Wake};
use rhythm::domain::workspace::Workspace;

use super::fixtures::*;

const HELD: Admission = Admission::Stopped(Obstacle::Held);
const FRESH: Journey = Journey::Fresh;
const RELEASED: Journey = Journey::Released { held_since: START };
const ATTEMPTED: Journey = Journey::Attempted;

/// Limits that come to exactly these paces, once the margin is taken off.
const ONE_A_SECOND: u64 = 63;
const TEN_A_SECOND: u64 = 630;

const ORDINARY: Arrival = Arrival {
    passes_a_mail_hold: false,
    journey: FRESH,
    is_urgent: false,
    is_revived: false,
    is_last_receive: false,
    is_ending: false,
};

fn lane(to: &Destination) -> Lane<'_> {
    Lane::of(&to.lane(), (&acme(), None), Some(to), (None, None), START)
}

/// As a consumer would read it back at `second`.
fn later<'a>(lane: &Lane<'a>, second: i64) -> Lane<'a> {
    let stored = (Some(&lane.health), Some(&lane.share));
    Lane::of(&lane.health.lane, (&acme(), None), lane.destination(), stored, time(second))
}

fn limited(max_per_minute: u64) -> Destination {
    Destination {
        flow: Flow { max_per_minute: Some(max_per_minute), hold_seconds: None },
        ..webhook()
    }
}

fn admit(lane: &mut Lane, journey: Journey, second: i64) -> Admission {
    let arrival = Arrival { journey, ..ORDINARY };
    lane.admit(arrival, time(second + 12), &at(second))
}

/// A send of this record, which the lane knows as `earlier`.
fn handling(number: u32, earlier: Option<Retry>, report: &Report, second: i64) -> Handling {
    let is_set_back = matches!(report.outcome, Outcome::Transient | Outcome::Unknown);
    let setback = report.cause.filter(|_| is_set_back).map(|cause| Setback {
        dispatch: Dispatch { id: named(&format!("dlv_{number}")), ..delivery().dispatch() },
        receive: earlier.as_ref().and_then(|it| it.call.as_ref()).map_or(1, |it| it.receive + 1),
        track: Track::Fresh,
        handle: Handle("a receipt".into()),
        cause,
        backoff: Disposition::Keep { seconds: 45 },
        send_by: None,
        is_urgent: false,
    });
    let sent = Observation { failure_is_news: true, left_at: time(second), report: report.clone() };
    Handling { earlier, sent: Some(sent), setback }
}

fn tell(lane: &mut Lane, batch: &[Handling], second: i64) -> Vec<Retry> {
    let retries = lane.observe(&lane.clone(), batch, &at(second));
    lane.review(time(second));
    retries.into_iter().flatten().collect()
}

/// First attempts of these records.
fn answer(lane: &mut Lane, records: Range<u32>, report: &Report, second: i64) -> Vec<Retry> {
    tell(
        lane,
        &Vec::from_iter(records.map(|number| handling(number, None, report, second))),
        second,
    )
}

fn answer_again(lane: &mut Lane, retries: &[Retry], report: &Report, second: i64) -> Vec<Retry> {
    let again = retries
        .iter()
        .zip(0..)
        .map(|(it, number)| handling(number, Some(it.clone()), report, second));
    tell(lane, &Vec::from_iter(again), second)
}

/// What a run would do, and with how many.
fn planned(lane: &Lane, second: i64) -> Option<(Task, u64)> {
    later(lane, second).begin_run("a", &at(second)).map(|plan| (plan.task, plan.count))
}

fn failed(cause: Cause) -> Report {
    Report::failed(Outcome::Transient, cause)
}

fn timed_out() -> Report {
    Report { duration: seconds(15), ..Report::failed(Outcome::Unknown, Cause::Timeout) }
}

fn down(to: &Destination) -> Lane<'_> {
    let mut lane = lane(to);
    answer(&mut lane, 0..10, &failed(Cause::Unavailable), 0);
    lane
}

fn hold(lane: &mut Lane, count: usize, second: i64) {
    let change = Some(RowChange::Added { dispatch: None, since: time(second), is_urgent: false });
    let wake = Wake { lane: lane.health.lane.clone(), token: "w".into(), at: time(second), change };
    (0..count).for_each(|_| lane.hear(&wake, Source::Stream, time(second)));
}

fn paused(mut lane: Lane, by: Party, for_seconds: u64) -> Lane {
    lane.pause(by, Some(for_seconds), OPERATOR, START).unwrap();
    lane
}

fn state(lane: &Lane, second: i64) -> HealthState {
    later(lane, second).condition(time(second)).state
}

fn told_to_wait(wait: u64) -> Report {
    Report { retry_after: Some(seconds(wait)), ..failed(Cause::RateLimited) }
}

pub fn held<T: Sendable>(record: &T, second: i64) -> (T, Vec<Effect>) {
    match begin(record, &receipt(record, 1), Some(Obstacle::Held), &at(second)) {
        Begin::Pass(change, _) => (change.next, change.also),
        other => panic!("{other:?}"),
    }
}
