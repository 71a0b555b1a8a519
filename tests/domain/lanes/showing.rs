//! What people are shown of a lane, and of a record that waits.

use rhythm::domain::check;
use rhythm::domain::lane::condition::PaceReason;
use rhythm::domain::lane::health::Released;
use rhythm::domain::lane::waiting::WaitReason;

use super::*;

#[test]
fn a_paced_destination_says_why_and_how_fast() {
    let (free, to) = (webhook(), limited(TEN_A_SECOND));
    for (to, rate_limited_until, slow_until, expected) in [
        (&to, 1, 1, (PaceReason::RateLimited, 600)),
        (&to, 0, 1, (PaceReason::Slow, 600)),
        (&to, 0, 0, (PaceReason::Limit, 600)),
        (&to, -1, -1, (PaceReason::Limit, 600)),
        (&free, 0, 0, (PaceReason::Draining, 300)),
    ] {
        let mut lane = lane(to);
        hold(&mut lane, 2, 0);
        lane.health.rate_limited_until = time(rate_limited_until);
        lane.health.slow_until = time(slow_until);
        let shown = lane.condition(START);
        assert_eq!((shown.state, shown.held, shown.pace), (HealthState::Paced, 2, Some(expected)));
        assert_eq!(shown.cause, (rate_limited_until == 1).then_some(Cause::RateLimited));
    }
    assert_eq!(lane(&to).condition(START).pace, None);
}

#[test]
fn a_pause_is_shown_before_an_outage_and_hqs_before_the_workspaces() {
    let to = webhook();
    let shown = |lane: &Lane| {
        let it = lane.condition(START);
        (it.state, it.next_probe_at, it.pause.map(|(by, _)| by))
    };
    let own = paused(down(&to), Party::Workspace, 600);
    assert_eq!(shown(&down(&to)), (HealthState::Down, Some(time(5)), None));
    assert_eq!(shown(&own), (HealthState::Paused, None, Some(Party::Workspace)));
    assert_eq!(shown(&paused(own, Party::Hq, 60)), (HealthState::Paused, None, Some(Party::Hq)));
}

#[test]
fn a_queued_record_says_what_it_waits_for() {
    let to = webhook();
    let (healthy, closed) = (lane(&to), paused(lane(&to), Party::Hq, 60));
    let idle = Lane::of(&to.lane(), &suspended(), Some(&to), (None, None), START);
    let (in_lane, failed) =
        (held(&delivery(), 0).0, attempted(&delivery(), 1, &transient(), 0).next);
    let mut from_the_first_release = failed.clone();
    from_the_first_release.transit.wait = None;
    for (lane, record, expected) in [
        (&healthy, &delivery(), None),
        (&closed, &delivered(&delivery()), None),
        (&idle, &delivery(), Some((WaitReason::Suspended, None))),
        (&closed, &failed, Some((WaitReason::Paused, Some(time(60))))),
        (&healthy, &failed, Some((WaitReason::Backoff, Some(time(15))))),
        (&healthy, &from_the_first_release, Some((WaitReason::Backoff, None))),
        (&down(&to), &in_lane, Some((WaitReason::Down, Some(time(5))))),
    ] {
        let waiting = lane.waiting(record, START).map(|it| (it.reason, it.next_attempt_at));
        assert_eq!(waiting, expected);
    }
}

#[test]
fn a_held_records_turn_is_estimated_from_its_place_in_the_lane() {
    let to = limited(ONE_A_SECOND);
    let mut lane = lane(&to);
    [0, 100].into_iter().for_each(|second| hold(&mut lane, 20, second));
    lane.health.released =
        Some(Released { count: 3, expected_by: time(DAY), has_asked_for_more: false });
    let turn = |since| lane.waiting(&held(&delivery(), since).0, time(100))?.next_attempt_at;
    assert_eq!([0, 25, 100].map(turn), [103, 113, 143].map(|second| Some(time(second))));
    assert_eq!(lane.condition(time(100)).held, 43);
}

#[test]
fn a_check_reports_held_work_that_its_lane_does_not_know_of_or_does_not_move() {
    let (to, record) = (webhook(), held(&delivery(), 0).0);
    let is_reported = |lane: &Lane, it| check::held(&record, lane, seconds(300), &at(it)).is_some();
    let mut lane = lane(&to);
    assert_eq!([0, 300, 301].map(|second| is_reported(&lane, second)), [false, false, true]);
    hold(&mut lane, 1, 0);
    assert_eq!([301, 721].map(|second| is_reported(&lane, second)), [false, true]);
}
