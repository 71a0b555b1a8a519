//! Which 429s slow a webhook's other work.

use super::*;

fn too_many() -> Report {
    failed(Cause::RateLimited)
}

fn is_slowed(lane: &Lane) -> bool {
    let mut lane = lane.clone();
    (0..50).any(|_| admit(&mut lane, FRESH, 0) == HELD)
}

#[test]
fn it_slows_once_429s_are_over_eight_ahead_and_successes_save_up_for_forty() {
    let to = webhook();
    for (successes, borne) in [(0, 7), (20, 27), (500, 40)] {
        let mut lane = lane(&to);
        answer(&mut lane, 0..1, &too_many(), 0);
        answer(&mut lane, 0..successes, &Report::DELIVERED, 0);
        answer(&mut lane, 0..borne, &too_many(), 0);
        assert!(!is_slowed(&lane), "after {successes}");
        answer(&mut lane, 0..1, &too_many(), 0);
        assert!(is_slowed(&lane), "after {successes}");
    }
}

#[test]
fn lone_429s_that_left_while_all_was_well_slow_nothing_and_whole_batches_do() {
    let to = webhook();
    for (batch, slows) in [(1, false), (2, true)] {
        let (healthy, mut lane) = (lane(&to), lane(&to));
        for _ in 0..20 {
            let refused = (0..batch).map(|number| handling(number, None, &too_many(), 0));
            lane.observe(&healthy, &Vec::from_iter(refused), &at(0));
        }
        assert_eq!(is_slowed(&lane), slows, "in batches of {batch}");
    }
}

#[test]
fn a_lone_retry_after_stops_the_others_for_four_seconds_or_until_over_forty_wait() {
    let to = webhook();
    let mut lane = lane(&to);
    answer(&mut lane, 0..1, &told_to_wait(60), 0);
    hold(&mut lane, 40, 0);
    assert_eq!(admit(&mut later(&lane, 2), FRESH, 2), HELD);
    assert_ne!(admit(&mut later(&lane, 4), FRESH, 4), HELD);
    hold(&mut lane, 1, 0);
    assert_ne!(admit(&mut later(&lane, 2), FRESH, 2), HELD);
}

#[test]
fn what_a_lone_retry_after_has_stopped_goes_at_a_pace_until_successes_are_eight_ahead() {
    let to = webhook();
    for (successes, is_paced) in [(8, true), (9, false)] {
        let mut lane = lane(&to);
        answer(&mut lane, 0..1, &told_to_wait(1), 0);
        hold(&mut lane, 10, 0);
        let mut lane = later(&lane, 1);
        answer(&mut lane, 0..successes, &Report::DELIVERED, 1);
        let held = (0..500).filter(|_| admit(&mut lane, FRESH, 1) == HELD).count();
        assert_eq!(held, if is_paced { 463 } else { 0 });
    }
}

#[test]
fn once_it_has_slowed_a_retry_after_stops_the_lane_however_many_wait() {
    let to = webhook();
    let mut lane = lane(&to);
    answer(&mut lane, 0..9, &told_to_wait(60), 0);
    hold(&mut lane, 1000, 0);
    assert_eq!(admit(&mut later(&lane, 50), RELEASED, 50), HELD);
}
