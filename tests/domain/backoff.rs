//! How long a failed message waits: 15 s × 3^(receive − 1), with jitter, within its caps.

use std::time::Duration;

use rhythm::domain::context::RuleContext;
use rhythm::domain::sending::backoff::Disposition;
use rhythm::domain::sending::{Cause, Outcome, Report};

use super::fixtures::*;

fn kept(disposition: Disposition) -> u32 {
    let Disposition::Keep { seconds } = disposition else { panic!("the message was deleted") };
    seconds
}

/// The wait at the bottom, in the middle and at the top of the jitter.
fn waits(set: &[(&str, &str)], receive: u32, report: &Report) -> [u32; 3] {
    let policy = &policy(set).unwrap();
    [0, 0x8000, u128::MAX].map(|random| {
        let at = RuleContext { now: START, policy, random };
        kept(Disposition::back_off(receive, Some(report), None, &at))
    })
}

fn asking(cause: Cause, wait: Duration) -> Report {
    Report { retry_after: Some(wait), ..Report::failed(Outcome::Transient, cause) }
}

#[test]
fn backoff_triples_from_15_seconds_give_or_take_a_fifth() {
    for (receive, middle) in (1..).zip([15, 45, 135, 405, 1215, 3645, 10_935]) {
        assert_eq!(waits(&[], receive, &transient()), [middle * 4 / 5, middle, middle * 6 / 5]);
    }
}

#[test]
fn a_missing_receive_count_backs_off_as_the_first() {
    assert_eq!(waits(&[], 0, &transient()), [12, 15, 18]);
}

#[test]
fn the_last_receive_hurries_to_the_dead_letter_queue() {
    for receive in [8, 9, u32::MAX] {
        assert_eq!(waits(&[], receive, &asking(Cause::RateLimited, seconds(900))), [1; 3]);
    }
}

#[test]
fn the_factor_may_be_fractional() {
    let set = [("BackoffBaseSeconds", "100"), ("BackoffFactor", "1.5")];
    assert_eq!(waits(&set, 3, &transient()), [180, 225, 270]);
}

#[test]
fn retry_after_raises_the_wait_up_to_the_cap_and_never_lowers_it() {
    for (asked, expected) in [
        (seconds(1), [12, 15, 18]),
        (seconds(14), [14, 15, 18]),
        (seconds(600), [600; 3]),
        (Duration::from_millis(600_400), [601; 3]),
        (seconds(86_400), [39_600; 3]),
        (Duration::MAX, [39_600; 3]),
    ] {
        assert_eq!(waits(&[], 1, &asking(Cause::Unavailable, asked)), expected, "{asked:?}");
    }
}

#[test]
fn after_a_429_the_jitter_is_one_to_three_times() {
    for (asked, expected) in [
        (Duration::ZERO, [45, 90, 135]),
        (seconds(100), [100, 200, 300]),
        (seconds(10_000), [10_000, 20_000, 30_000]),
        (Duration::MAX, [39_600; 3]),
    ] {
        assert_eq!(waits(&[], 2, &asking(Cause::RateLimited, asked)), expected, "{asked:?}");
    }
}

#[test]
fn no_wait_passes_eleven_hours_by_default_nor_comes_near_the_twelve_that_sqs_refuses() {
    let steep = [("BackoffFactor", "10"), ("BackoffBaseSeconds", "3600")];
    assert_eq!(waits(&steep, 7, &transient()), [11 * 3600; 3]);
    let longest = [steep[0], steep[1], ("BackoffMaxSeconds", "43200")];
    assert_eq!(waits(&longest, 7, &transient()), [11 * 3600; 3]);
    assert_eq!(kept(Disposition::keep(Duration::MAX)), 11 * 3600);
}

#[test]
fn no_wait_is_zero() {
    assert_eq!(waits(&[("BackoffBaseSeconds", "1")], 1, &transient()), [1; 3]);
    assert_eq!(kept(Disposition::keep(Duration::ZERO)), 1);
    assert_eq!(kept(Disposition::keep_past(time(0), time(50))), 1);
}

#[test]
fn a_message_comes_back_just_after_its_send_by_rather_than_hours_later() {
    for (send_by, expected) in [(20, 21), (134, 135), (135, 135), (DAY, 135)] {
        assert_eq!(kept(Disposition::back_off(3, None, Some(time(send_by)), &at(0))), expected);
    }
}

#[test]
fn a_retrys_turn_only_lengthens_its_wait_and_never_past_its_send_by() {
    let wait = |turn, send_by: Option<i64>| {
        kept(Disposition::Keep { seconds: 15 }.not_before(time(turn), send_by.map(time), &at(0)))
    };
    assert_eq!(
        [wait(5, None), wait(50, None), wait(50, Some(40)), wait(DAY, None)],
        [15, 50, 40, 39_600]
    );
    assert_eq!(Disposition::Delete.not_before(time(50), None, &at(0)), Disposition::Delete);
}
