//! The template's parameters: their defaults, their ranges, and the waits that follow from them.

use std::time::Duration;

use rhythm::domain::policy::Policy;

use super::fixtures::*;

#[test]
fn the_defaults_are_the_contracts() {
    let expected = Policy {
        mail: Default::default(),
        backoff_base: seconds(15),
        backoff_factor: 3.0,
        backoff_max: seconds(39_600),
        hold: seconds(259_200),
        send_timeout: seconds(15),
        consumer_timeout: seconds(30),
        visibility_timeout: seconds(180),
        consumer_concurrency: 50,
        retention: seconds(30 * 86_400),
        audit_retention: seconds(400 * 86_400),
        allow_private_destinations: false,
    };
    assert_eq!(policy(&[]), Ok(expected));
}

#[test]
fn private_destinations_are_allowed_only_by_true() {
    for (given, allowed) in [("true", true), ("false", false)] {
        let policy = policy(&[("AllowPrivateDestinations", given)]).unwrap();
        assert_eq!(policy.allow_private_destinations, allowed);
    }
}

#[test]
fn a_value_out_of_range_or_of_the_wrong_kind_is_refused_by_name() {
    for (name, outside, range, junk) in [
        ("BackoffBaseSeconds", ["0", "3601"], "1 to 3600", "1.5"),
        ("BackoffFactor", ["0.9", "NaN"], "1 to 10", "fast"),
        ("BackoffMaxSeconds", ["0", "43201"], "1 to 43200", "6h"),
        ("SendTimeoutSeconds", ["0", "841"], "1 to 840", ""),
        ("ConsumerTimeoutSeconds", ["1", "901"], "2 to 900", "-1"),
        ("VisibilityTimeoutSeconds", ["2", "43201"], "3 to 43200", "x"),
        ("RetentionDays", ["0", "3651"], "1 to 3650", "1e3"),
        ("AuditRetentionDays", ["0", "3651"], "1 to 3650", "99999999999"),
    ] {
        for value in outside {
            let expected = format!("{name} must be from {range}, not {value}");
            assert_eq!(policy(&[(name, value)]), Err(expected));
        }
        let error = policy(&[(name, junk)]).unwrap_err();
        assert!(error.starts_with(&format!("{name} is not valid: ")), "{error}");
    }
    for junk in ["yes", "1", ""] {
        let error = policy(&[("AllowPrivateDestinations", junk)]).unwrap_err();
        assert!(error.starts_with("AllowPrivateDestinations is not valid: "), "{error}");
    }
    assert_eq!(policy(&[("RetentionDays", " 7\n")]).unwrap().retention, seconds(7 * 86_400));
}

#[test]
fn values_that_contradict_each_other_are_refused_by_both_names() {
    for (name, fits, contradicts, expected) in [
        (
            "BackoffMaxSeconds",
            "15",
            "14",
            "BackoffBaseSeconds (15) must not exceed BackoffMaxSeconds (14)",
        ),
        (
            "SendTimeoutSeconds",
            "29",
            "30",
            "SendTimeoutSeconds (30) must be less than ConsumerTimeoutSeconds (30)",
        ),
        (
            "VisibilityTimeoutSeconds",
            "31",
            "30",
            "ConsumerTimeoutSeconds (30) must be less than VisibilityTimeoutSeconds (30)",
        ),
    ] {
        assert!(policy(&[(name, fits)]).is_ok(), "{name}");
        assert_eq!(policy(&[(name, contradicts)]).unwrap_err(), expected);
    }
}

#[test]
fn a_lease_outlasts_the_function_and_ends_within_the_visibility() {
    for (visibility, lease) in [("31", 31), ("60", 60), ("180", 60)] {
        let policy = policy(&[("VisibilityTimeoutSeconds", visibility)]).unwrap();
        assert_eq!(policy.lease(), seconds(lease));
    }
}

#[test]
fn a_send_gets_what_the_invocation_has_left_less_time_to_record_it() {
    let tight = [("SendTimeoutSeconds", "1"), ("ConsumerTimeoutSeconds", "2")];
    for (set, left, budget) in [
        (&[][..], 30_000, Some(15_000)),
        (&[], 10_000, Some(7000)),
        (&[], 6750, Some(3750)),
        (&[], 6749, None),
        (&[], 0, None),
        (&tight, 2000, Some(1000)),
        (&tight, 1200, Some(700)),
    ] {
        let found = policy(set).unwrap().send_budget(Duration::from_millis(left));
        assert_eq!(found, budget.map(Duration::from_millis), "{left} ms left");
    }
}

#[test]
fn the_silence_bound_is_about_17_hours_and_follows_the_parameters() {
    let hours = policy(&[]).unwrap().silence_bound().as_secs_f64() / 3600.0;
    assert!((16.5..17.5).contains(&hours), "{hours}");

    let flat = [("BackoffBaseSeconds", "10"), ("BackoffFactor", "1"), ("BackoffMaxSeconds", "50")];
    assert_eq!(policy(&flat).unwrap().silence_bound(), seconds(50 + 7 * 12 + 8 * 180));
}

#[test]
fn a_send_needs_its_timeout_and_time_to_record_it() {
    assert_eq!(policy(&[]).unwrap().time_for_a_send(), seconds(18));
}
