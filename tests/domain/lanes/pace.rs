//! Learning how fast a destination takes messages.

use rhythm::domain::lane::pace::{Learnt, Pace, Trial};

use super::*;

/// A pace of so many a second, whose trial began at second 0.
fn trying(pace: f64, step: f64, sent: u32, refused: u32) -> Learnt {
    let trial = Trial { since: START, sent, refused };
    Learnt { pace: Pace(pace), proven: None, aim: None, step, trial, climb: trial, window_ms: 0 }
}

fn aiming(aim: f64, learnt: Learnt) -> Learnt {
    Learnt { aim: Some(Pace(aim)), ..learnt }
}

fn proven(pace: f64, learnt: Learnt) -> Learnt {
    Learnt { proven: Some(Pace(pace)), ..learnt }
}

fn learning<'a>(to: &'a Destination, learnt: &Learnt) -> Lane<'a> {
    let mut lane = lane(to);
    (lane.health.learnt, lane.health.rate_limited_until) = (Some(learnt.clone()), time(DAY));
    lane
}

fn after_a_turn_at(second: i64, learnt: &Learnt) -> Learnt {
    let (to, now) = (webhook(), time(second) - TIME_TO_CLAIM);
    let mut lane = learning(&to, learnt);
    let admitted = lane.admit(Arrival { journey: RELEASED, ..ORDINARY }, time(DAY), &at_time(now));
    assert_eq!(admitted, Admission::At(time(second)));
    lane.health.learnt.unwrap()
}

fn after_a_429_at(second: i64, wait: u64, learnt: &Learnt) -> Learnt {
    let to = webhook();
    let mut lane = learning(&to, learnt);
    answer(&mut lane, 0..1, &told_to_wait(wait), second);
    lane.health.learnt.unwrap()
}

#[test]
fn a_trial_takes_more_sends_and_more_time_near_the_limit() {
    let told = |learnt| Learnt { window_ms: 40_000, ..learnt };
    for (learnt, first_turn_of_the_next) in [
        (trying(10.0, 1.0, 30, 0), Some(4)),
        (trying(1.0, 1.0, 4, 0), Some(6)),
        (trying(1.0, 1.0, 3, 0), None),
        (trying(1.0, 0.05, 4, 0), Some(6)),
        (trying(1.0, 0.01, 20, 0), Some(22)),
        (trying(1.0, 0.01, 19, 0), None),
        (trying(1.0, 0.01, 4, 1), Some(6)),
        (aiming(2.0, trying(1.0, 0.01, 4, 0)), Some(6)),
        (aiming(1.0, trying(1.0, 0.01, 4, 0)), None),
        (told(trying(1.0, 0.01, 20, 0)), Some(42)),
        (told(trying(1.0, 1.0, 4, 0)), Some(6)),
    ] {
        let found = (1..60).find(|second| after_a_turn_at(*second, &learnt).trial.since != START);
        assert_eq!(found, first_turn_of_the_next, "{learnt:?}");
    }
}

#[test]
fn each_turn_counts_towards_the_trial_and_the_climb() {
    let [during, after] = [1, 10].map(|second| after_a_turn_at(second, &trying(1.0, 1.0, 7, 0)));
    assert_eq!((during.trial.sent, during.climb.sent), (8, 8));
    assert_eq!(
        (after.trial, after.climb.sent),
        (Trial { since: time(10), sent: 1, refused: 0 }, 8)
    );
}

#[test]
fn a_quiet_trial_raises_the_pace_and_a_refused_one_lowers_it_to_what_was_accepted() {
    for (learnt, per_minute, is_proven, step) in [
        (trying(10.0, 1.0, 100, 0), 1200, true, 1.0),
        (trying(10.0, 0.25, 100, 0), 750, true, 0.5),
        (trying(800.0, 1.0, 8000, 0), 60_000, true, 1.0),
        (aiming(10.0, trying(10.0, 0.1, 100, 0)), 660, true, 0.2),
        (aiming(10.0, trying(10.0, 0.2, 100, 0)), 720, true, 0.25),
        (aiming(15.0, trying(10.0, 0.1, 100, 0)), 900, true, 0.1),
        (aiming(50.0, trying(10.0, 0.1, 100, 0)), 1200, true, 0.1),
        (trying(10.0, 1.0, 50, 0), 1200, true, 1.0),
        (trying(10.0, 1.0, 49, 0), 600, false, 1.0),
        (proven(10.0, trying(10.0, 1.0, 100, 20)), 480, false, 1.0),
        (trying(10.0, 1.0, 100, 1), 570, false, 1.0),
        (trying(10.0, 1.0, 100, 90), 300, false, 1.0),
    ] {
        let next = after_a_turn_at(10, &learnt);
        let expected = (per_minute, is_proven.then_some(learnt.pace), step);
        assert_eq!((next.pace.per_minute(), next.proven, next.step), expected, "{learnt:?}");
    }
}

#[test]
fn a_first_429_starts_from_what_its_batch_had_accepted_or_just_under_the_limit() {
    for (to, accepted, per_minute, step) in
        [(webhook(), 0, 60, 1.0), (webhook(), 3, 180, 1.0), (limited(TEN_A_SECOND), 3, 540, 0.005)]
    {
        let reports = std::iter::repeat_n(Report::DELIVERED, accepted).chain([told_to_wait(20)]);
        let send = |report| Observation {
            record: named("dlv_0"),
            left_at: START,
            report,
            failure_is_news: true,
        };
        let mut lane = lane(&to);
        lane.observe(&to, &Vec::from_iter(reports.map(send)), &at(0));
        assert_eq!((lane.health.next_turn, lane.health.rate_limited_until), (time(20), time(35)));
        let learnt = lane.health.learnt.unwrap();
        assert_eq!((learnt.pace.per_minute(), learnt.step), (per_minute, step));
        assert_eq!(learnt.trial.since, time(1));
    }
}

#[test]
fn a_429_counts_against_a_trial_unless_its_send_left_before_the_pace_fell() {
    let refusals = |second, learnt: &Learnt| {
        let next = after_a_429_at(second, 0, learnt);
        assert_eq!(next.pace, learnt.pace);
        [next.trial.refused, next.climb.refused]
    };
    let learnt = trying(10.0, 1.0, 9, 2);
    assert_eq!([-1, 0, 1].map(|second| refusals(second, &learnt)), [[2, 2], [3, 3], [3, 3]]);
    assert_eq!(refusals(-1, &proven(10.0, learnt)), [3, 3]);
}

#[test]
fn a_429_on_the_way_up_goes_back_to_the_pace_that_held_unless_that_was_only_a_burst() {
    let doubled = |sent| proven(10.0, trying(20.0, 1.0, sent, 0));
    for (learnt, per_minute, step) in [
        (doubled(40), 588, 0.25),
        (aiming(9.0, doubled(60)), 588, 0.25),
        (aiming(9.0, doubled(40)), 235, 0.005),
    ] {
        let next = after_a_429_at(10, 30, &learnt);
        assert_eq!((next.pace.per_minute(), next.step), (per_minute, step), "{learnt:?}");
        assert_eq!((next.aim, next.proven, next.window_ms), (Some(next.pace), None, 30_000));
        assert_eq!([next.climb.since, next.trial.since], [time(10), time(40)]);
    }
    assert_eq!(after_a_429_at(10, 600, &doubled(40)).window_ms, 60_000);
}

#[test]
fn a_destination_that_refuses_even_one_a_minute_goes_down() {
    let to = webhook();
    for (per_minute, expected) in [(2.0, HealthState::Paced), (1.0, HealthState::Down)] {
        let mut lane = learning(&to, &trying(per_minute / 60.0, 1.0, 0, 0));
        answer(&mut lane, 0..10, &told_to_wait(0), 0);
        assert_eq!(state(&lane, 0), expected);
    }
}

#[test]
fn retries_come_back_at_half_the_pace_once_a_first_backoff_is_over() {
    let (free, to) = (webhook(), limited(ONE_A_SECOND));
    let three_retries = |mut lane: Lane| [(); 3].map(|()| lane.book_retry(&at(0)));
    assert_eq!(three_retries(lane(&to)), [None, Some(time(47)), Some(time(49))]);
    assert_eq!([three_retries(lane(&free)), three_retries(down(&to))], [[None; 3]; 2]);

    let mut waiting = lane(&to);
    waiting.health.next_turn = time(100);
    assert_eq!(three_retries(waiting)[1], Some(time(302)));
}

#[test]
fn at_a_guessed_pace_retries_start_again_from_the_front_after_90_seconds() {
    let (to, guess) = (webhook(), trying(1.0, 1.0, 0, 0));
    for (learnt, next_retry, expected) in [
        (guess.clone(), 135, 135),
        (guess.clone(), 136, 46),
        (aiming(1.0, guess), 136, 136),
        (trying(1.0, 0.5, 0, 0), 136, 136),
    ] {
        let mut lane = learning(&to, &learnt);
        lane.health.next_retry = time(next_retry);
        assert_eq!(lane.book_retry(&at(0)), Some(time(expected)), "{learnt:?}");
    }
}

#[test]
fn a_pace_that_429s_taught_is_kept_until_the_retries_are_back() {
    let to = limited(ONE_A_SECOND);
    for (rate_limited_until, expected) in [(-1, -1), (0, 0), (1, 60)] {
        let mut lane = lane(&to);
        lane.health.rate_limited_until = time(rate_limited_until);
        lane.book_retry(&at(0));
        assert_eq!(lane.health.rate_limited_until, time(expected));
    }
}
