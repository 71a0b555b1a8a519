//! What the good records of a destination get while it fails others.

use std::ops::Range;
use std::time::Duration;

use fastrand::Rng;
use rhythm::app::manage::health::Switch;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::destination::FlowChange;
use rhythm::domain::sending::{Cause, Outcome, Report};
use rhythm::domain::work::LaneId;

use super::actors::Act;
use super::receivers::{Limiter, broken, hung, too_many, unless};
use super::scenario::{AT_ONCE, HOUR, MINUTE, NO_FLOW, Receiver, SECOND, Scenario, size};
use super::world::START;

fn number(reference: &str) -> usize {
    reference.parse().unwrap_or(usize::MAX)
}

fn accepting_only(good: Range<usize>) -> (Scenario, LaneId, Receiver) {
    let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
    stack.watch_outages();
    let receiver =
        stack.receiver("hook", move |_, it| unless(!good.contains(&number(it)), broken()));
    (stack, lane, receiver)
}

#[test]
fn good_records_between_two_runs_of_bad_ones_arrive_within_30_seconds() {
    let (mut stack, lane, receiver) = accepting_only(10..30);
    for count in [10, 20, 10] {
        stack.send(&lane, count, AT_ONCE);
        stack.run_for(SECOND * 3 / 2);
    }
    stack.run_until(SECOND * 30, |_| receiver.arrived() == 20);
}

#[test]
fn a_good_record_goes_at_once_however_many_retries_have_just_failed() {
    for minutes in 6..=40 {
        let (mut stack, lane, receiver) = accepting_only(10..11);
        stack.send(&lane, 10, AT_ONCE);
        stack.run_for(MINUTE * minutes);
        stack.send(&lane, 1, AT_ONCE);
        stack.run_until(MINUTE * minutes + SECOND * 2, |_| receiver.arrived() == 1);
    }
}

#[test]
fn with_bad_records_at_either_end_of_a_lane_the_good_arrive_and_it_goes_down_at_most_once() {
    let shapes =
        [(100, 40, 0), (0, 40, 100), (100, 40, 100), (15, 1, 5), (200, 60, 10), (20, 30, 150)];
    for (head, good, tail) in shapes.into_iter().chain(size(None, Some((2000, 3000, 2000)))) {
        let (mut stack, lane, receiver) = accepting_only(head..head + good);
        stack.switch(&lane, Switch::Pause { for_seconds: None });
        stack.send(&lane, head + good + tail, SECOND / 5);
        stack.run_for(SECOND / 5 * (head + good + tail) as u32 + MINUTE);
        let resumed_at = stack.elapsed();
        stack.switch(&lane, Switch::Resume);
        // A lane that has been closed starts at five a second.
        let pace_needs = SECOND / 5 * (head + good) as u32;
        stack.run_until(resumed_at + MINUTE + pace_needs, |_| receiver.arrived() == good);
        println!("{head} bad, {good} good, {tail} bad: {:.1?}", stack.elapsed() - resumed_at);
        stack.run_for((resumed_at + MINUTE * 4).saturating_sub(stack.elapsed()));
        assert!(stack.told().iter().all(|events| *events <= 1), "{:?}", stack.told());
    }
}

/// The longest that any record waited for its first attempt.
fn longest_delay(stack: &Scenario) -> Duration {
    let delay = |it: &Delivery| {
        it.transit.attempts.first().map_or(HOUR, |first| first.at.since(it.created_at))
    };
    stack.records::<Delivery>().iter().map(delay).max().unwrap()
}

/// Sends at this rate for so many seconds. Its receiver takes `time` over each, and starts refusing `from` then on.
fn meet_429s(per_second: u32, seconds: u32, time: Duration, from: Duration) {
    for (is_random, retry_after) in
        [(false, None), (true, None), (false, Some(MINUTE)), (true, Some(SECOND * 5))]
    {
        let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
        let mut rng = Rng::with_seed(super::setting("SEED").unwrap_or(1));
        let receiver = stack.receiver("hook", move |now, it| {
            let is_refused = if is_random { rng.u8(..5) == 0 } else { number(it) % 10 == 3 };
            Report { duration: time, ..unless(is_refused && now >= from, too_many(retry_after)) }
        });
        let count = (per_second * seconds) as usize;
        stack.send(&lane, count, SECOND / per_second);
        stack.run_for(SECOND * (seconds + 10));
        let delay = longest_delay(&stack);
        println!(
            "{per_second} a second, at random {is_random}, Retry-After {retry_after:?}: {delay:.1?} at most"
        );
        assert!(delay <= SECOND * 10);
        let arrived = receiver.arrivals();
        let good = arrived.iter().filter(|(_, it)| number(it) % 10 != 3).count();
        assert!(is_random || good == count * 9 / 10);
    }
}

#[test]
fn a_429_for_some_records_or_at_random_puts_off_no_first_attempt() {
    for (per_second, seconds) in size([(2, 120), (20, 20)], [(2, 3600), (50, 300)]) {
        meet_429s(per_second, seconds, AT_ONCE, Duration::ZERO);
    }
}

#[test]
fn a_429_for_some_records_puts_off_no_first_attempt_when_more_come_than_a_lane_releases() {
    let (per_second, seconds) = size((120, 6), (200, 60));
    meet_429s(per_second, seconds, AT_ONCE, Duration::ZERO);
}

#[test]
fn a_429_for_some_records_puts_off_no_first_attempt_when_it_starts_with_many_sends_under_way() {
    let (per_second, seconds) = size((40, 14), (50, 60));
    meet_429s(per_second, seconds, SECOND * 4 / 5, SECOND * 8);
}

#[test]
fn a_lane_that_a_burst_has_slowed_speeds_up_again_if_its_429s_go_on_at_any_pace() {
    let ((mut stack, lane), mut rng) = (Scenario::with_hook(NO_FLOW), Rng::with_seed(1));
    let mut limited = Limiter::Bucket { burst: 1.0 }.taking(5.0, false);
    let receiver = stack.receiver("hook", move |now, it| {
        if now < SECOND * 20 { limited(now, it) } else { unless(rng.u8(..5) == 0, too_many(None)) }
    });
    stack.send(&lane, 1500, SECOND / 20);
    stack.run_until(MINUTE * 6, |_| receiver.tried() == 1500);
}

#[test]
fn retry_after_stops_a_lane_for_five_minutes_at_most_and_a_success_ends_the_stop() {
    for is_tested in [false, true] {
        let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
        let receiver =
            stack.receiver("hook", |now, _| unless(now < MINUTE, too_many(Some(HOUR * 6))));
        stack.send(&lane, 40, SECOND / 2);
        stack.run_for(MINUTE * 2);
        assert!(receiver.requests() < 30 && receiver.arrived() == 0);
        if is_tested {
            stack.act(Act::TestSend(lane.workspace.clone(), lane.destination.clone()));
        }
        let opens_at = if is_tested { MINUTE * 2 } else { MINUTE * 5 + SECOND * 20 };
        stack.run_until(opens_at + SECOND * 15, |_| receiver.arrived() >= 3);
        // Those that were refused before the lane slowed wait as long as they were told to.
        stack.run_until(opens_at + MINUTE, |_| receiver.arrived() >= 40 - 8);
    }
}

#[test]
fn a_steady_stream_of_bad_records_keeps_its_ordinary_backoff() {
    for (apart, bad_one_in) in [(SECOND * 20, 2), (SECOND * 5, 10), (MINUTE * 2, 3)] {
        let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
        let receiver = stack
            .receiver("hook", move |_, it| unless(number(it).is_multiple_of(bad_one_in), broken()));
        let length = size(HOUR, HOUR * 12);
        let count = length.div_duration_f64(apart) as usize;
        stack.send(&lane, count, apart);
        stack.run_for(length);

        // Seven backoffs take 16,395 s, give or take a fifth.
        let ordinary = length.min(SECOND * 16_395).div_duration_f64(apart * bad_one_in as u32);
        println!(
            "One in {bad_one_in}, {apart:?} apart: {} in flight, where the backoff explains {ordinary:.0}",
            stack.most_in_flight
        );
        // Once records start to run out, that fifth alone takes the peak of 46 to between 48 and 53.
        assert!(stack.most_in_flight as f64 <= ordinary * 1.05 + size(2.0, 6.0));
        assert_eq!(receiver.arrived(), count - count.div_ceil(bad_one_in));
        let lasted = |it: &Delivery| it.exhaustion().unwrap().at.since(it.created_at);
        let expected = HOUR * 3..SECOND * 16_395 * 6 / 5;
        assert!(stack.exhausted().iter().all(|it| expected.contains(&lasted(it))));
    }
}

#[test]
fn sends_that_time_out_after_the_receiver_was_replaced_are_ignored() {
    for is_resumed in [false, true] {
        let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
        stack.watch_outages();
        let receiver = stack.receiver("hook", |now, _| unless(now < SECOND * 3, hung()));
        stack.send(&lane, 10, AT_ONCE);
        stack.run_for(SECOND * 5);
        if is_resumed {
            stack.switch(&lane, Switch::Resume)
        } else {
            stack.send(&lane, 1, AT_ONCE)
        }
        while stack.elapsed() < MINUTE {
            stack.run_for(SECOND);
            assert_ne!(stack.health(&lane)["state"], "down");
        }
        assert!(receiver.arrived() >= 10 && stack.told() == [0, 0]);
    }
}

#[test]
fn a_retry_at_a_paced_destination_comes_when_its_record_says() {
    let (mut stack, lane) =
        Scenario::with_hook(FlowChange { max_per_minute: Some(Some(6)), ..NO_FLOW });
    let receiver =
        stack.receiver("hook", |_, _| Report::failed(Outcome::Transient, Cause::BadRequest));
    stack.send(&lane, 4, SECOND * 11);
    stack.run_until(MINUTE * 2, |_| receiver.tried() == 4);
    stack.run_for(SECOND * 2);
    let last = stack.deliveries(|it| it.reference.as_deref() == Some("3")).remove(0);
    let said = stack.next_attempt_at(&last).since(START);
    stack.run_until(HOUR, |_| receiver.times_of("3").len() == 2);
    assert!(
        said.abs_diff(stack.elapsed()) < SECOND * 6,
        "{said:?}, and it came at {:?}",
        stack.elapsed()
    );
}

#[test]
fn calling_a_failed_record_back_does_not_slow_a_busy_destination() {
    let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
    let asking_for_time = Report { retry_after: Some(HOUR), ..broken() };
    let receiver = stack.receiver("hook", move |_, it| unless(it == "0", asking_for_time.clone()));
    stack.send(&lane, 400, SECOND / 40);
    stack.run_until(SECOND * 13, |_| receiver.arrived() == 399);
    assert!(stack.deliveries(|it| it.transit.dispatch > 1).is_empty());
}

#[test]
fn a_record_that_alone_is_told_to_wait_does_so_while_others_are_accepted() {
    let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
    let receiver = stack.receiver("hook", |now, it| {
        unless(it == "0" && now < MINUTE * 10, too_many(Some(MINUTE * 10)))
    });
    stack.send(&lane, 20, SECOND * 10);
    stack.run_until(MINUTE * 31, |_| receiver.arrived() == 20);
    assert_eq!(receiver.requests(), 21);
}

#[test]
fn a_last_success_before_a_hang_does_not_make_bad_records_of_all_that_left_beside_it() {
    let (mut stack, lane) = Scenario::with_hook(NO_FLOW);
    let receiver = stack.receiver("hook", |now, it| match it {
        "0" => unless(now < SECOND * 5, broken()),
        "1" => Report { duration: SECOND * 5, ..Report::DELIVERED },
        _ => unless(now < HOUR * 6, hung()),
    });
    stack.send(&lane, 1, AT_ONCE);
    stack.run_for(SECOND * 3);
    // Its retry is accepted after the others have left, and before they time out.
    let retry_at = stack.next_attempt_at(&stack.deliveries(|_| true)[0]).since(START);
    stack.run_for(retry_at.saturating_sub(stack.elapsed() + SECOND * 9));
    stack.send(&lane, 9, AT_ONCE);
    stack.run_until(HOUR * 24, |_| receiver.arrived() == 10);
}
