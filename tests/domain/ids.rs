//! Names, ids and times.

use std::time::Duration;

use rhythm::domain::context::RuleContext;
use rhythm::domain::ids::{DeliveryId, NotificationId, WorkspaceId};
use rhythm::domain::ids::{ObligationId, SuppressionId};
use rhythm::domain::time::Period;
use rhythm::domain::time::Time;

use super::fixtures::*;

#[test]
fn a_name_is_a_slug_that_cannot_break_out_of_a_key() {
    for name in ["a", "7", "acme-eu_2", &"a".repeat(63)] {
        assert_eq!(named::<WorkspaceId>(name).as_ref(), name);
    }
    for name in ["", "-a", "_a", "Acme", "a#b", "a.b", "a/b", "a b", "é", &"a".repeat(64)] {
        assert!(name.parse::<WorkspaceId>().is_err(), "{name}");
        assert!(serde_json::from_value::<WorkspaceId>(name.into()).is_err(), "{name}");
    }
}

#[test]
fn ids_sort_by_time_and_a_notifications_id_names_its_deliveries_in_order() {
    let next_millisecond = Time(START.0 + 1);
    let later =
        NotificationId::fresh(1, &RuleContext { now: next_millisecond, random: 0, ..at(0) });
    for recipients in 1..=25 {
        let id = NotificationId::fresh(recipients, &RuleContext { random: u128::MAX, ..at(0) });
        assert_eq!((id.recipients(), id.as_ref().len()), (Some(recipients), "ntf_".len() + 26));
        let deliveries: Vec<_> = id.deliveries().collect();
        assert!(deliveries.len() == recipients && deliveries.is_sorted());
        assert!(deliveries.iter().all(|delivery| delivery.notification() == id));

        let boundary = DeliveryId::lowest_at(next_millisecond);
        assert!(deliveries[recipients - 1] < boundary && boundary < later.delivery(0));
    }
}

#[test]
fn an_id_without_a_count_may_have_any_number_of_deliveries() {
    for (id, deliveries) in [
        ("ntf_01map1wa6j851d07qn7whh52hc", 25),
        ("ntf_01map1wa6j851d07qn7whh52u0", 25),
        ("ntf_01map1wa6j851d07qn7whh52uaa", 25),
        ("ntf_ua", 25),
        ("obl_01map1wa6j851d07qn7whh52ua", 0),
    ] {
        let id = named::<NotificationId>(id);
        assert_eq!((id.recipients(), id.deliveries().count()), (None, deliveries), "{id}");
    }
}

#[test]
fn times_are_shown_as_rfc_3339_and_stored_so_that_they_sort() {
    let moment = Time(START.0 + 3_725_042);
    assert_eq!(moment.to_string(), "2027-01-15T09:02:05.042Z");
    assert_eq!(moment.seconds(), 1_800_003_725);
    assert_eq!(moment.floor(seconds(60)), time(3720));
    assert_eq!(moment.floor(seconds(86_400)).to_string(), "2027-01-15T00:00:00.000Z");
    let sortable = [i64::MIN, 42, i64::MAX].map(|millis| Time(millis).sortable());
    assert_eq!(sortable, ["0000000000000", "0000000000042", "9999999999999"]);
}

#[test]
fn time_never_overflows_or_runs_backwards() {
    assert_eq!(START + Duration::MAX, Time(i64::MAX));
    assert_eq!(time(10) - seconds(4), time(6));
    assert_eq!((time(10).since(time(4)), time(4).since(time(10))), (seconds(6), Duration::ZERO));
}

#[test]
fn a_token_is_the_low_half_of_the_randomness() {
    assert_eq!(RuleContext { random: (1 << 64) + 0xab, ..at(0) }.token(), "00000000000000ab");
}

#[test]
fn a_hashed_id_differs_between_workspaces_and_an_address_has_one_however_it_is_spelled() {
    let [one, other] = ["acme", "other"].map(named::<WorkspaceId>);
    assert_ne!(ObligationId::of(&one, "a"), ObligationId::of(&other, "a"));
    assert_eq!(
        SuppressionId::of(&one, " Jo@Example.org"),
        SuppressionId::of(&one, "jo@example.org")
    );
}

#[test]
fn a_time_is_rounded_down_and_a_period_includes_only_its_start() {
    assert_eq!([Time(1999).seconds(), Time(2000).seconds(), Time(-1).seconds()], [1, 2, -1]);
    assert_eq!(time(119).floor(seconds(60)), time(60));
    let (since, until) = (Some(START), Some(time(1)));
    let periods = [Period::ALWAYS, Period { since, until: None }, Period { since: None, until }];
    assert_eq!(periods.map(|it| it.is_bounded()), [false, true, true]);
    assert_eq!(
        [-1, 0, 1].map(|it| Period { since, until }.contains(time(it))),
        [false, true, false]
    );
}

#[test]
fn an_event_that_nobody_subscribes_to_has_an_id_that_names_no_delivery() {
    assert_eq!(NotificationId::fresh(0, &at(0)).deliveries().count(), 0);
}
