//! The rules of a lane, one at a time. How they work together is in `simulation/scenarios.rs`.

mod admitting;
mod observing;
mod pace;
mod pausing;
mod releasing;
mod shares;
mod showing;

use std::ops::Range;

use rhythm::domain::change::Effect;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::destination::{Destination, Flow};
use rhythm::domain::lane::Lane;
use rhythm::domain::lane::admit::{Admission, Arrival, Journey, TIME_TO_CLAIM};
use rhythm::domain::lane::condition::HealthState;
use rhythm::domain::lane::observe::Observation;
use rhythm::domain::lane::pause::Party;
use rhythm::domain::lane::release::{Left, Next, Outcome as RunOutcome, Pick};
use rhythm::domain::sending::claim::{Begin, Obstacle, begin};
use rhythm::domain::sending::silence::{Watch, watch_held};
use rhythm::domain::sending::{Cause, Outcome, Reason, Report, Sendable};
use rhythm::domain::work::Wake;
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
    journey: FRESH,
    is_urgent: false,
    is_revived: false,
    is_last_receive: false,
    is_ending: false,
};

fn lane(to: &Destination) -> Lane<'_> {
    Lane::of(&to.lane(), &acme(), Some(to), (None, None), START)
}

/// As a consumer would read it back at `second`.
fn later<'a>(lane: &Lane<'a>, second: i64) -> Lane<'a> {
    let stored = (Some(&lane.health), Some(&lane.share));
    Lane::of(&lane.health.lane, &acme(), lane.destination(), stored, time(second))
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

fn answer(lane: &mut Lane, records: Range<u32>, report: &Report, second: i64) {
    let send = |number| Observation {
        failure_is_news: true,
        record: named(&format!("dlv_{number}")),
        left_at: time(second),
        report: report.clone(),
    };
    lane.observe(lane.destination().unwrap(), &records.map(send).collect::<Vec<_>>(), &at(second));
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
    let wake = Wake {
        lane: lane.health.lane.clone(),
        token: "w".into(),
        held_since: Some(time(second)),
        held: None,
    };
    (0..count).for_each(|_| lane.hear(&wake, time(second)));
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

#[test]
fn a_healthy_send_changes_nothing() {
    let to = webhook();
    let mut healthy = lane(&to);
    assert_eq!(admit(&mut healthy, FRESH, 0), Admission::Now);
    answer(&mut healthy, 0..10, &Report::DELIVERED, 0);
    assert_eq!(healthy, lane(&to));
}

#[test]
fn it_takes_ten_different_records_in_a_row_to_be_down() {
    let (to, unavailable) = (webhook(), failed(Cause::Unavailable));
    let mut lane = lane(&to);
    (0..3).for_each(|_| answer(&mut lane, 0..9, &unavailable, 0));
    answer(&mut lane, 10..30, &failed(Cause::BadRequest), 0);
    answer(&mut lane, 30..50, &failed(Cause::ConsumerLost), 0);
    assert_eq!(
        (state(&lane, 0), admit(&mut lane, FRESH, 0)),
        (HealthState::Failing, Admission::Now)
    );
    assert_eq!(state(&lane, DAY), HealthState::Ok);

    let mut mended = lane.clone();
    answer(&mut mended, 50..51, &Report::DELIVERED, 0);
    answer(&mut mended, 9..10, &unavailable, 0);
    assert_eq!(state(&mended, 0), HealthState::Failing);
    answer(&mut lane, 9..10, &unavailable, 0);
    assert_eq!(state(&lane, 0), HealthState::Down);
}

#[test]
fn an_answer_from_a_url_that_has_been_replaced_says_nothing() {
    let (old, mut new) = (webhook(), webhook());
    new.secrets.url = sealed("another");
    let mut lane = lane(&new);
    let send = Observation {
        failure_is_news: true,
        record: named("dlv_0"),
        left_at: START,
        report: permanent(),
    };
    lane.observe(&old, &[send], &at(0));
    assert_eq!(state(&lane, 0), HealthState::Ok);
}

#[test]
fn while_it_is_down_one_probe_goes_at_an_interval_that_doubles_up_to_five_minutes() {
    let to = webhook();
    let mut lane = down(&to);
    assert_eq!(
        [FRESH, RELEASED, ATTEMPTED].map(|it| admit(&mut lane, it, 0)),
        [HELD, HELD, Admission::Now]
    );
    assert_eq!(admit(&mut lane, FRESH, 100), HELD);
    let probes: Vec<_> =
        (0..1000).filter(|second| admit(&mut lane, RELEASED, *second) != HELD).collect();
    assert_eq!(probes, [5, 10, 20, 40, 80, 160, 320, 620, 920]);

    hold(&mut lane, 50, 1000);
    assert_eq!(lane.clone().begin_run("a", &at(1219)), None);
    let probe = lane.begin_run("a", &at(1220)).unwrap();
    assert_eq!((probe.pick, probe.count), (Pick::Newest, 1));
}

#[test]
fn a_hold_ends_with_the_cause_and_counts_from_when_the_destination_went_down() {
    let to =
        Destination { flow: Flow { max_per_minute: None, hold_seconds: Some(100) }, ..webhook() };
    let mut lane = lane(&to);
    answer(&mut lane, 0..10, &failed(Cause::DnsFailure), HOUR);
    assert_eq!(admit(&mut lane, RELEASED, HOUR + 99), Admission::Now);
    assert_eq!(admit(&mut lane, RELEASED, HOUR + 99), HELD);
    assert_eq!(
        admit(&mut lane, RELEASED, HOUR + 100),
        Admission::Stopped(Obstacle::HeldTooLong(Cause::DnsFailure))
    );

    lane.pause(Party::Hq, None, OPERATOR, time(2 * HOUR)).unwrap();
    assert_eq!(admit(&mut lane, RELEASED, 7 * DAY), HELD);
    let too_long = Obstacle::HeldTooLong(Cause::DestinationPaused);
    assert_eq!(admit(&mut lane, RELEASED, 7 * DAY + 1), Admission::Stopped(too_long));
}

#[test]
fn turns_are_evenly_apart_and_retries_go_first_and_count() {
    let to = limited(60);
    let mut lane = lane(&to);
    let turn =
        |millis| Admission::At(START + TIME_TO_CLAIM + std::time::Duration::from_millis(millis));
    let admitted = [FRESH, FRESH, ATTEMPTED, RELEASED, RELEASED, RELEASED, RELEASED, ATTEMPTED]
        .map(|it| admit(&mut lane, it, 0));
    assert_eq!(
        admitted,
        [turn(0), HELD, turn(1050), turn(2100), turn(3150), turn(4200), HELD, Admission::Now]
    );
    assert_eq!(Admission::At(lane.health.next_turn), turn(6300));
}

#[test]
fn retry_after_stops_the_lane_and_only_a_last_receive_goes_regardless() {
    let to = webhook();
    let mut lane = lane(&to);
    answer(&mut lane, 0..20, &told_to_wait(600), 0);
    assert_eq!(state(&lane, 0), HealthState::Paced);
    let unsent = Admission::Stopped(Obstacle::ForNow(Cause::RateLimited));
    assert_eq!(
        [FRESH, RELEASED, ATTEMPTED].map(|it| admit(&mut lane, it, 500)),
        [HELD, HELD, unsent]
    );
    let last = Arrival { journey: ATTEMPTED, is_last_receive: true, ..ORDINARY };
    assert_eq!(lane.clone().admit(last, time(512), &at(500)), Admission::Now);

    hold(&mut lane, 50, 0);
    assert_eq!(lane.clone().begin_run("a", &at(500)), None);
    let plan = lane.begin_run("a", &at(550)).unwrap();
    assert_eq!((plan.count, plan.turn(0)), (1, time(600)));
}

#[test]
fn retries_to_a_destination_that_hangs_are_spent_unsent_apart_from_one_probe() {
    let to = webhook();
    let mut lane = lane(&to);
    answer(&mut lane, 0..9, &timed_out(), 0);
    assert_eq!([ATTEMPTED; 2].map(|it| admit(&mut lane, it, 0)), [Admission::Now; 2]);
    answer(&mut lane, 9..10, &timed_out(), 0);
    let unsent = Admission::Stopped(Obstacle::ForNow(Cause::DestinationHanging));
    assert_eq!(
        [0, 0, 29, 30].map(|second| admit(&mut lane, ATTEMPTED, second)),
        [Admission::Now, unsent, unsent, Admission::Now]
    );
}

#[test]
fn a_workspace_over_its_share_has_only_its_slow_origins_sidelined() {
    let (slow, alias) = (webhook(), Destination { name: named("alias"), ..webhook() });
    let elsewhere =
        Destination { name: named("other"), origin: Some("https://b.example".into()), ..webhook() };
    let mut flooded = lane(&slow);
    answer(&mut flooded, 0..13, &Report { duration: seconds(15), ..Report::DELIVERED }, 0);
    let beside = |to, second| {
        Lane::of(
            &Destination::lane(to),
            &acme(),
            Some(to),
            (None, Some(&flooded.share)),
            time(second),
        )
    };
    let admitted = [(&alias, 0), (&elsewhere, 0), (&alias, 60)]
        .map(|(to, second)| admit(&mut beside(to, second), FRESH, second));
    assert_eq!(admitted, [HELD, Admission::Now, Admission::Now]);

    let mut quick = beside(&alias, 0);
    answer(&mut quick, 0..1, &Report::DELIVERED, 0);
    assert_eq!(admit(&mut quick, FRESH, 0), Admission::Now);
    flooded.share = quick.share;
    assert_eq!(admit(&mut flooded, FRESH, 0), HELD);
}

#[test]
fn a_lane_closes_only_if_its_run_saw_it_empty_and_nothing_was_held_meanwhile() {
    let to = limited(600);
    let mut lane = lane(&to);
    hold(&mut lane, 3, 0);
    let plan = lane.begin_run("a", &at(0)).unwrap();
    assert_eq!((plan.count, lane.clone().begin_run("b", &at(1))), (3, None));
    let ended = |mut lane: Lane, token, left| {
        let next = lane.end_run(token, &plan, RunOutcome { published: 3, left }, &at(1));
        (lane.health.held.map(|held| held.count), next)
    };
    assert_eq!(ended(lane.clone(), "a", Left::Nothing), (None, Next::Rest));
    assert_eq!(ended(lane.clone(), "b", Left::Nothing), (Some(3), Next::Rest));
    assert_eq!(ended(lane.clone(), "a", Left::Unknown), (Some(1), Next::WakeDispatcher));
    hold(&mut lane, 2, 1);
    assert_eq!(ended(lane, "a", Left::Nothing), (Some(2), Next::WakeDispatcher));
}

#[test]
fn a_lane_is_stalled_only_while_it_should_be_moving() {
    let to = webhook();
    let mut lane = lane(&to);
    hold(&mut lane, 1, 0);
    assert_eq!([600, HOUR].map(|second| lane.is_stalled(time(second))), [false, true]);
    lane.pause(Party::Workspace, Some(3600), OPERATOR, START).unwrap();
    let is_stalled = |second| later(&lane, second).is_stalled(time(second));
    assert_eq!([HOUR - 1, HOUR + 600, 2 * HOUR].map(is_stalled), [false, false, true]);
}

pub fn held<T: Sendable>(record: &T, second: i64) -> (T, Vec<Effect>) {
    match begin(record, &receipt(record, 1), Some(Obstacle::Held), &at(second)) {
        Begin::Pass(change, _) => (change.next, change.also),
        other => panic!("{other:?}"),
    }
}

#[test]
fn holding_starts_a_dispatch_and_holding_again_keeps_its_place() {
    both_kinds!(|queued| {
        let (once, effects) = held(&queued, 10);
        assert_eq!(effects, [Effect::Hold(once.held_work().unwrap())]);
        assert!(!once.awaits(1) && once.due_at() > Some(time(11 * HOUR)));
        let row = held(&once, 500).0.held_work().unwrap();
        assert_eq!((row.since, row.dispatch.number), (time(10), 3));
    });
}

#[test]
fn attempted_work_is_never_held_until_a_new_dispatch_starts() {
    both_kinds!(|queued| {
        for record in [attempted(&queued, 1, &transient(), 0).next, claimed(&queued, 1, 0).0] {
            let begun = begin(&record, &receipt(&record, 2), Some(Obstacle::Held), &at(HOUR));
            assert!(matches!(begun, Begin::Busy(_)), "{begun:?}");
        }
        let mut again = exhausted(&queued);
        let _ = again.start_dispatch(&at(HOUR));
        assert!(held(&again, HOUR).0.held_work().is_some());
    });
}

#[test]
fn a_receive_that_is_spent_unsent_recognises_its_own_write() {
    both_kinds!(|queued| {
        let spend = |record| {
            begin(
                record,
                &receipt(&queued, 1),
                Some(Obstacle::ForNow(Cause::DestinationPaused)),
                &at(0),
            )
        };
        let Begin::Pass(change, disposition) = spend(&queued) else { panic!("it is written once") };
        assert_eq!(spend(&change.next), Begin::Busy(disposition));

        let backing_off = attempted(&queued, 7, &transient(), -HOUR).next;
        assert!(matches!(spend(&backing_off), Begin::Pass(..)));
    });
}

#[test]
fn a_sweep_ends_held_work_only_at_its_send_by_or_if_the_dispatcher_never_does() {
    let ending = |record, second| match watch_held(record, START, &at(second)) {
        Watch::LookAgain(_) => None,
        Watch::Close(change) => failure(&change.next),
    };
    let [record, urgent] =
        [None, Some(time(60))].map(|send_by| held(&Delivery { send_by, ..delivery() }, 0).0);
    assert_eq!(urgent.due_at(), Some(time(60)));
    assert_eq!(ending(&urgent, 61), Some((Reason::Expired, Cause::SendByPassed)));
    assert_eq!([ending(&urgent, 60), ending(&record, 7 * DAY + HOUR - 1)], [None, None]);
    let Watch::LookAgain(last) = watch_held(&record, START, &at(7 * DAY)) else { panic!("closed") };
    assert_eq!(last.next.due_at(), Some(time(7 * DAY + HOUR)));
    assert_eq!(ending(&record, 7 * DAY + HOUR), Some((Reason::Exhausted, Cause::Unrecorded)));
}

#[test]
fn a_persons_retry_brings_the_probe_forward_and_in_a_long_outage_a_failed_retry_puts_it_off() {
    let to = webhook();
    let mut lane = down(&to);
    answer(&mut lane, 0..1, &transient(), 4);
    assert_eq!(lane.health.next_probe(), Some(time(5)));
    answer(&mut lane, 0..1, &transient(), HOUR);
    assert_eq!(lane.health.next_probe(), Some(time(HOUR + 300)));
    assert_eq!(
        lane.admit(Arrival { is_revived: true, ..ORDINARY }, time(HOUR + 13), &at(HOUR + 1)),
        HELD
    );
    assert_eq!(admit(&mut lane, RELEASED, HOUR + 1), Admission::Now);
}

#[test]
fn sends_out_of_turn_stop_a_lane_for_little_over_a_minute() {
    let to = limited(60);
    let mut lane = lane(&to);
    (0..1000).for_each(|_| assert_ne!(admit(&mut lane, ATTEMPTED, 0), HELD));
    assert!((time(60)..time(62)).contains(&lane.health.next_turn));
}

#[test]
fn a_short_suspension_exhausts_nothing_however_long_it_had_been_held() {
    let (to, workspace) = (webhook(), Workspace { suspended_at: Some(time(DAY)), ..suspended() });
    let admitted = [DAY + HOUR, DAY + 5 * HOUR].map(|second| {
        admit(
            &mut Lane::of(&to.lane(), &workspace, Some(&to), (None, None), time(second)),
            RELEASED,
            second,
        )
    });
    assert_eq!(
        admitted,
        [HELD, Admission::Stopped(Obstacle::HeldTooLong(Cause::WorkspaceSuspended))]
    );
}

#[test]
fn a_receive_that_is_spent_unsent_is_written_again_if_it_is_the_last_or_the_record_has_gone_quiet()
{
    let backing_off = attempted(&delivery(), 7, &transient(), 0).next;
    let is_written = |receive, second| {
        let paused = Some(Obstacle::ForNow(Cause::DestinationPaused));
        let begun = begin(&backing_off, &receipt(&backing_off, receive), paused, &at(second));
        matches!(begun, Begin::Pass(..))
    };
    assert_eq!([is_written(7, 29), is_written(7, 30), is_written(8, 0)], [false, true, true]);
}
