//! What the dispatcher takes out of a lane.

use super::*;

fn holding(mut lane: Lane, count: usize) -> Lane {
    hold(&mut lane, count, 0);
    lane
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
fn four_seconds_worth_is_out_at_a_time_and_consumers_ask_once_for_more_when_half_has_arrived() {
    let to = limited(TEN_A_SECOND);
    let mut lane = holding(lane(&to), 100);
    let plan = lane.begin_run("a", &at(0)).unwrap();
    assert_eq!((plan.count, plan.turn(10)), (40, time(1)));
    let left = Left::Rows { oldest: START, oldest_urgent: None };
    assert_eq!(
        lane.end_run("a", &plan, &Progress::Released { published: 40, left }, &at(0)),
        Next::Rest
    );
    let asked = [19, 1, 1].map(|count| lane.arrived(count, count, &at(2)));
    assert_eq!(asked, [Next::Rest, Next::WakeDispatcher, Next::Rest]);
    assert_eq!(lane.condition(time(2)).held, 79);
    // Released messages that never come do not hold it up for long.
    assert_eq!([2, 70].map(|second| planned(&lane, second).unwrap().1), [21, 40]);
}

#[test]
fn a_lane_closes_only_if_its_run_saw_it_empty_and_nothing_was_held_meanwhile() {
    let to = limited(600);
    let mut lane = holding(lane(&to), 3);
    let plan = lane.begin_run("a", &at(0)).unwrap();
    let stays_open = |mut lane: Lane, token, left| {
        _ = lane.end_run(token, &plan, &Progress::Released { published: 3, left }, &at(1));
        lane.health.window.is_holding()
    };
    assert!(!stays_open(lane.clone(), "a", Left::Nothing));
    assert!(
        stays_open(lane.clone(), "b", Left::Nothing)
            && stays_open(lane.clone(), "a", Left::Unknown)
    );
    hold(&mut lane, 2, 1);
    assert!(stays_open(lane, "a", Left::Nothing));
}

#[test]
fn probes_are_the_newest_the_oldest_the_middle_and_then_any() {
    let to = webhook();
    let mut lane = holding(down(&to), 100);
    let picks = [0, 1, 2, 3, 4].map(|number| {
        lane = later(&lane, HOUR + 100 * number);
        lane.begin_run("a", &at(HOUR + 100 * number)).unwrap().task
    });
    let expected = [
        Pick::Newest,
        Pick::Skipping(0),
        Pick::Skipping(50),
        Pick::Skipping(75),
        Pick::Skipping(25),
    ];
    assert_eq!(picks, expected.map(Task::Release));
    assert_eq!(planned(&lane, HOUR + 410), None, "one is on its way");
}

#[test]
fn a_lane_that_can_send_nothing_releases_its_work_only_for_it_to_fail() {
    let (to, hook) = (webhook(), chat_hook());
    let all_at_once = Some((Task::Release(Pick::Oldest), 3));
    let mut gone = holding(lane(&hook), 3);
    answer(&mut gone, 0..1, &permanent(), 0);
    assert_eq!(planned(&gone, 0), all_at_once);

    let mut closed = holding(lane(&to), 3);
    closed.pause(Party::Hq, None, OPERATOR, time(DAY)).unwrap();
    let overdue = Some((Task::Release(Pick::HeldBefore(time(1))), 3));
    assert_eq!([7 * DAY, 7 * DAY + 1].map(|second| planned(&closed, second)), [None, overdue]);
    closed.delete_destination(time(DAY));
    assert_eq!(planned(&closed, DAY), all_at_once);
}

#[test]
fn a_wake_is_from_an_erased_workspace_only_if_its_row_is_clearly_older_than_this_one() {
    let change = Some(RowChange::Added { dispatch: None, since: START, is_urgent: false });
    let wake = |second| Wake {
        lane: webhook().lane(),
        token: "w".into(),
        at: time(second),
        change: change.clone(),
    };
    assert_eq!(
        [101, 40, 39].map(|second| wake(second).is_from_before(time(100))),
        [false, false, true]
    );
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
