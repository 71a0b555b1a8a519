//! What the dispatcher takes out of a lane.

use rhythm::domain::lane::health::{Held, Released};
use rhythm::domain::time::Time;

use super::*;

fn holding(mut lane: Lane, count: usize) -> Lane {
    hold(&mut lane, count, 0);
    lane
}

fn with_out(mut lane: Lane, count: u64, expected_by: Time) -> Lane {
    lane.health.released = Some(Released { count, expected_by, has_asked_for_more: false });
    lane
}

/// What a run would take, how many, and its first two turns in milliseconds from now.
fn planned(lane: &Lane, second: i64) -> Option<(Pick, u64, [u128; 2])> {
    let plan = lane.clone().begin_run("a", &at(second))?;
    Some((plan.pick, plan.count, [0, 1].map(|it| plan.turn(it).since(time(second)).as_millis())))
}

#[test]
fn a_run_tops_the_work_that_is_out_up_to_four_seconds_once_half_is_used() {
    let to = limited(TEN_A_SECOND);
    let full = holding(lane(&to), 100);
    assert_eq!(planned(&lane(&to), 0), None);
    assert_eq!(planned(&full, 0), Some((Pick::Oldest, 40, [0, 100])));
    assert_eq!(planned(&holding(lane(&to), 7), 0), Some((Pick::Oldest, 7, [0, 100])));
    let beside = |out| planned(&with_out(full.clone(), out, time(60)), 0);
    assert_eq!(beside(5), Some((Pick::Oldest, 35, [500, 600])));
    assert_eq!([beside(20), beside(21)], [Some((Pick::Oldest, 20, [2000, 2100])), None]);
}

#[test]
fn only_one_message_is_released_for_a_turn_that_is_far_off() {
    let to = limited(TEN_A_SECOND);
    let count = |next_turn, lane: &Lane| {
        let mut lane = lane.clone();
        lane.health.next_turn = time(next_turn);
        planned(&lane, 0).map(|(_, count, _)| count)
    };
    let full = holding(lane(&to), 100);
    assert_eq!([7, 8, 70, 71].map(|it| count(it, &full)), [Some(10), Some(1), Some(1), None]);
    assert_eq!(count(8, &with_out(full, 1, time(60))), None);
}

#[test]
fn with_no_limit_a_lane_starts_at_five_a_second_and_hurries_past_rows_that_have_ended() {
    let to = webhook();
    let mut lane = holding(lane(&to), 1000);
    let mut intervals = Vec::new();
    for to_send in [0, 0, 0, 0, 0, 1, 0] {
        intervals.push(planned(&lane, 0).unwrap().2[1]);
        _ = lane.arrived(1, to_send, &at(0));
    }
    assert_eq!(intervals, [200, 100, 50, 25, 13, 10, 200]);
    hold(&mut lane, 1, 0);
    assert_eq!(lane.health.empty_batches, 1);
}

#[test]
fn a_lane_that_can_send_nothing_releases_its_work_only_for_it_to_fail() {
    let (to, hook) = (webhook(), chat_hook());
    let all_at_once = Some((Pick::Oldest, 3, [0, 10]));
    let mut gone = holding(lane(&hook), 3);
    answer(&mut gone, 0..1, &permanent(), 0);
    assert_eq!(planned(&gone, 0), all_at_once);

    let mut closed = paused(holding(lane(&to), 3), Party::Hq, 7 * DAY as u64);
    let overdue = |second| Some((Pick::HeldBefore(time(second)), 3, [0, 10]));
    assert_eq!([0, 7 * DAY].map(|second| planned(&closed, second)), [None, None]);
    assert_eq!(planned(&closed, 7 * DAY + 1), overdue(1));
    closed.delete_destination(START);
    assert_eq!(planned(&closed, 0), all_at_once);

    let idle = holding(Lane::of(&to.lane(), &suspended(), Some(&to), (None, None), START), 3);
    let hold = at(0).policy.default_hold().as_secs() as i64;
    assert_eq!([hold, hold + 1].map(|second| planned(&idle, second)), [None, overdue(1)]);
}

#[test]
fn no_second_probe_is_released_while_one_is_on_its_way() {
    let to = webhook();
    let lane = holding(down(&to), 3);
    assert_eq!(planned(&lane, 5).map(|it| it.0), Some(Pick::Newest));
    assert_eq!(planned(&with_out(lane, 1, time(60)), 5), None);
}

#[test]
fn a_lease_is_one_dispatchers_for_five_seconds() {
    let to = limited(TEN_A_SECOND);
    let mut lane = holding(lane(&to), 3);
    assert!(!lane.has_run("a") && lane.begin_run("a", &at(0)).is_some());
    assert_eq!(["a", "b"].map(|token| lane.has_run(token)), [true, false]);
    assert_eq!([4, 5].map(|second| lane.begin_run("b", &at(second)).is_some()), [false, true]);
}

#[test]
fn released_work_is_expected_for_a_minute_and_more_of_it_does_not_put_that_off() {
    let to = limited(ONE_A_SECOND);
    let out_after_a_run = |mut lane: Lane| {
        lane.begin_run("a", &at(0)).unwrap();
        lane.health.released.map(|it| (it.count, it.expected_by)).unwrap()
    };
    let full = holding(lane(&to), 100);
    assert_eq!(out_after_a_run(full.clone()), (4, time(63)));
    let beside_one = |until| out_after_a_run(with_out(full.clone(), 1, time(until)));
    assert_eq!([2, 3, 4].map(beside_one), [(4, time(63)), (4, time(63)), (4, time(4))]);

    let lost = with_out(full, 4, time(63));
    assert_eq!([62, 63].map(|it| later(&lost, it).health.released.is_some()), [true, false]);
}

#[test]
fn a_run_takes_what_it_published_off_the_tally_and_asks_for_another_only_after_news_or_progress() {
    let to = limited(TEN_A_SECOND);
    let mut running = holding(lane(&to), 100);
    let plan = running.begin_run("a", &at(0)).unwrap();
    let ended = |mut lane: Lane, published| {
        let outcome = RunOutcome { published, left: Left::RowsFrom(time(1)) };
        let next = lane.end_run("a", &plan, outcome, &at(2));
        (lane.health.held.unwrap(), lane.health.released.map(|it| it.count), next)
    };
    let rows = |count, newest| Held { count, oldest: time(1), newest: time(newest) };
    assert_eq!(ended(running.clone(), 40), (rows(60, 0), Some(40), Next::Rest));
    assert_eq!(ended(running.clone(), 10), (rows(90, 0), Some(10), Next::WakeDispatcher));
    assert_eq!(ended(running.clone(), 0), (rows(100, 0), None, Next::Rest));
    hold(&mut running, 3, 2);
    assert_eq!(ended(running.clone(), 40), (rows(63, 2), Some(40), Next::Rest));
    assert_eq!(ended(running, 0), (rows(103, 2), None, Next::WakeDispatcher));
}

#[test]
fn consumers_ask_once_for_more_when_half_of_a_run_has_arrived() {
    let to = limited(TEN_A_SECOND);
    let mut idle = lane(&to);
    assert_eq!((idle.arrived(1, 1, &at(9)), &idle), (Next::Rest, &lane(&to)));

    let mut lane = with_out(holding(lane(&to), 100), 40, time(60));
    assert_eq!((lane.arrived(0, 0, &at(9)), lane.health.moved_at), (Next::Rest, START));
    let asked = [19, 1, 1].map(|count| lane.arrived(count, count, &at(9)));
    assert_eq!(asked, [Next::Rest, Next::WakeDispatcher, Next::Rest]);
    assert_eq!((lane.health.released.unwrap().count, lane.health.moved_at), (19, time(9)));
}

#[test]
fn a_lane_has_stalled_twelve_minutes_after_it_opened_whatever_it_has_taken_in_since() {
    let to = webhook();
    let (mut lane, nudge) =
        (lane(&to), Wake { lane: to.lane(), token: "w".into(), held_since: None, held: None });
    let untouched = lane.clone();
    lane.hear(&nudge, START);
    assert_eq!(lane, untouched);
    hold(&mut lane, 1, 0);
    hold(&mut lane, 1, 600);
    assert_eq!([720, 721].map(|second| lane.is_stalled(time(second))), [false, true]);
    assert!(!untouched.is_stalled(time(DAY)));
    assert!(!paused(lane, Party::Hq, 3600).is_stalled(time(721)));
}

#[test]
fn a_wake_is_from_an_erased_workspace_only_if_its_row_is_clearly_older_than_this_one() {
    let is_stale = |held_since| {
        Wake { lane: webhook().lane(), token: "w".into(), held_since, held: None }
            .is_from_before(time(100))
    };
    let held_since = [None, Some(time(101)), Some(time(40)), Some(time(39))];
    assert_eq!(held_since.map(is_stale), [false, false, false, true]);
}
