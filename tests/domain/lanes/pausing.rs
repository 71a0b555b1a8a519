//! What people do to a lane.

use rhythm::domain::refusal::Code;
use rhythm::domain::time::Time;

use super::*;

#[test]
fn a_pause_lasts_at_most_seven_days_and_pausing_again_sets_a_new_end() {
    let to = webhook();
    let mut lane = paused(lane(&to), Party::Workspace, 600);
    lane.pause(Party::Workspace, Some(60), OPERATOR, time(10)).unwrap();
    assert_eq!(lane.health.pause().map(|it| (it.since, it.until)), Some((START, time(70))));
    for (length, is_refused) in [(0, true), (7 * DAY, false), (7 * DAY + 1, true)] {
        let paused = lane.pause(Party::Hq, Some(length as u64), OPERATOR, START);
        assert_eq!(invalid_field(paused), is_refused.then(|| "for_seconds".into()));
    }
}

#[test]
fn a_workspace_cannot_lift_hqs_pause_by_resuming_or_by_deleting() {
    let to = webhook();
    let both = paused(paused(lane(&to), Party::Workspace, 600), Party::Hq, 60);
    assert_eq!(both.clone().resume(Party::Workspace, START).unwrap_err().code, Code::Forbidden);

    let mut deleted = both.clone();
    deleted.delete_destination(START);
    assert_eq!((deleted.destination(), deleted.health.pause().unwrap().until), (None, time(60)));

    let mut resumed = both;
    resumed.resume(Party::Hq, START).unwrap();
    assert_eq!(resumed, lane(&to));
}

#[test]
fn resuming_forgets_the_trouble_and_lets_held_work_go_at_once() {
    let to = webhook();
    let mut lane = down(&to);
    hold(&mut lane, 3, 0);
    answer(&mut lane, 0..1, &told_to_wait(600), 0);
    assert_eq!(lane.wake_if_ready(&at(1)), Next::Rest);
    lane.resume(Party::Workspace, time(1)).unwrap();
    assert_eq!((lane.health.trouble.as_ref(), lane.health.moved_at), (None, time(1)));
    assert_eq!(lane.begin_run("a", &at(1)).map(|it| (it.count, it.turn(0))), Some((3, time(1))));
}

#[test]
fn saving_a_destination_ends_a_refusal_but_an_outage_only_if_it_leads_elsewhere() {
    let (to, mut moved) = (webhook(), webhook());
    moved.secrets.url = sealed("another");
    let mut refusing = lane(&to);
    answer(&mut refusing, 0..1, &permanent(), 0);
    for (mut lane, next, expected) in [
        (refusing, &to, HealthState::Ok),
        (down(&to), &to, HealthState::Down),
        (down(&to), &moved, HealthState::Ok),
    ] {
        lane.save_destination(next, START);
        assert_eq!(state(&lane, 0), expected);
    }
}

#[test]
fn a_new_limit_applies_within_a_second_unless_the_receiver_has_asked_for_longer() {
    let (slow, fast) = (limited(1), limited(600));
    for (next, rate_limited_until, expected) in
        [(&fast, Time::NEVER, 1), (&fast, time(1), 60), (&slow, Time::NEVER, 60)]
    {
        let mut lane = lane(&slow);
        (lane.health.next_turn, lane.health.rate_limited_until) = (time(60), rate_limited_until);
        lane.save_destination(next, START);
        assert_eq!(lane.health.next_turn, time(expected));
    }
}
