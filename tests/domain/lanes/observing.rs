//! What a destination's answers say about its health, and when that is forgotten.

use rhythm::domain::event::OutcomeType;
use rhythm::domain::lane::health::{Downtime, Health, Released, Stage};
use rhythm::domain::outcome::OutcomeEvent;

use super::*;

fn refused(cause: Cause) -> Report {
    Report::failed(Outcome::Permanent, cause)
}

fn watched(to: &Destination) -> Lane<'_> {
    Lane::of(&to.lane(), &subscribing(&["rhythm.destination.*"]), Some(to), (None, None), START)
}

#[test]
fn only_a_chat_hook_is_taken_at_its_word_that_it_is_gone() {
    let bot = Destination { channel_id: Some("C1".into()), ..chat_hook() };
    for (to, cause, expected) in [
        (chat_hook(), Cause::Gone, Some(Stage::Gone)),
        (chat_hook(), Cause::Unauthorized, Some(Stage::Refusing)),
        (chat_hook(), Cause::BadRequest, None),
        (webhook(), Cause::Gone, Some(Stage::Refusing)),
        (email(), Cause::NotFound, Some(Stage::Refusing)),
        (bot, Cause::ChannelArchived, Some(Stage::Refusing)),
    ] {
        let mut lane = lane(&to);
        answer(&mut lane, 0..1, &refused(cause), 0);
        assert_eq!(lane.health.stage(), expected.as_ref(), "{} {cause}", to.channel);
    }
}

#[test]
fn a_hook_that_is_gone_stays_so_whatever_else_fails_and_however_long() {
    let to = chat_hook();
    let mut lane = lane(&to);
    for report in [refused(Cause::Gone), transient(), refused(Cause::Unauthorized)] {
        answer(&mut lane, 0..1, &report, 0);
    }
    let gone = Admission::Stopped(Obstacle::Refused(Cause::Gone));
    assert_eq!(admit(&mut later(&lane, 400 * DAY), FRESH, 400 * DAY), gone);
    assert_eq!(lane.health.keep_until(), None);
}

#[test]
fn trouble_dates_from_its_first_failure_and_lapses_after_its_last() {
    let to = webhook();
    // A record's longest backoff is 13,122 s, and its message is hidden for 180 s more.
    for (report, records, lapses_at) in [
        (transient(), 1, 13_440),
        (failed(Cause::BadRequest), 20, 13_440),
        (transient(), 10, DAY + 180),
        (refused(Cause::Unauthorized), 1, DAY),
    ] {
        let mut lane = lane(&to);
        [10, 130].into_iter().for_each(|second| answer(&mut lane, 0..records, &report, second));
        assert_eq!(lane.condition(time(130)).since, Some(time(10)));
        assert_eq!(lane.health.keep_until(), Some(time(lapses_at)), "{report:?}");
        let is_ok = |second| state(&lane, second) == HealthState::Ok;
        assert_eq!([lapses_at - 1, lapses_at].map(is_ok), [false, true]);
    }
}

#[test]
fn an_outage_does_not_lapse_while_work_is_held_for_it() {
    let to = webhook();
    let mut lane = down(&to);
    hold(&mut lane, 1, 0);
    assert_eq!((state(&lane, 3 * DAY), lane.health.keep_until()), (HealthState::Down, None));
}

#[test]
fn failed_retries_stand_in_for_probes_only_after_five_minutes() {
    let to = webhook();
    let next_probe = |report: &Report, second| {
        let mut lane = down(&to);
        answer(&mut lane, 0..1, report, second);
        lane.health.next_probe().unwrap()
    };
    assert_eq!([300, 301].map(|it| next_probe(&transient(), it)), [time(5), time(600)]);
    assert_eq!(next_probe(&failed(Cause::RateLimited), 301), time(600));
}

#[test]
fn a_destination_that_is_back_starts_gently() {
    let to = webhook();
    let (mut back, mut unlucky) = (down(&to), lane(&to));
    answer(&mut unlucky, 0..9, &transient(), 0);
    answer(&mut unlucky, 0..1, &Report::DELIVERED, 9);
    answer(&mut back, 0..1, &Report::DELIVERED, 9);
    assert_eq!(unlucky, lane(&to));
    assert_eq!(back.health.learnt.as_ref().map(|it| it.pace.per_minute()), Some(300));
    assert_eq!(later(&back, 9).health.learnt, None);
}

#[test]
fn a_workspace_that_subscribes_is_told_once_of_an_outage_and_once_of_its_end() {
    let to = webhook();
    let mut lane = watched(&to);
    let mut told = |records, report: Report, second| {
        let before = lane.clone();
        answer(&mut lane, records, &report, second);
        OutcomeEvent::of_lane(&before, &lane).map(|it| (it.event_type, it.content.text))
    };
    assert_eq!(told(0..9, transient(), 0), None);
    let (event_type, text) = told(9..10, transient(), 60).unwrap();
    assert_eq!(event_type, OutcomeType::DestinationDown);
    assert!(text.contains("shop since 2027-01-15 08:00 UTC. The destination said that"), "{text}");
    assert_eq!(told(10..20, transient(), 70), None);
    assert_eq!(told(0..1, Report::DELIVERED, 80).unwrap().0, OutcomeType::DestinationRecovered);
    assert_eq!(down(&to).health.announced, None);
}

#[test]
fn neither_failed_outcome_events_nor_a_deletion_make_news() {
    let to = webhook();
    let mut lane = watched(&to);
    let outcome_event = |number| Observation {
        record: named(&format!("dlv_{number}")),
        left_at: START,
        report: transient(),
        failure_is_news: false,
    };
    lane.observe(&to, &Vec::from_iter((0..10).map(outcome_event)), &at(0));
    assert_eq!((state(&lane, 0), lane.health.announced), (HealthState::Down, None));

    answer(&mut lane, 0..1, &transient(), 0);
    let mut deleted = lane.clone();
    deleted.delete_destination(START);
    assert!(lane.health.announced.is_some() && OutcomeEvent::of_lane(&lane, &deleted).is_none());
}

#[test]
fn health_is_kept_until_all_of_it_has_lapsed() {
    let to = webhook();
    let bare = lane(&to).health.updated(time(1));
    let released = Released { count: 1, expected_by: time(70), has_asked_for_more: false };
    let announced = Some(Downtime { since: START, cause: Cause::Timeout });
    for (health, expected) in [
        (bare.clone(), 1),
        (Health { next_turn: time(5), ..bare.clone() }, 5),
        (Health { released: Some(released), ..bare.clone() }, 70),
        (Health { announced, ..bare }, 30 * DAY + 1),
        (paused(lane(&to), Party::Hq, 600).health, 600),
    ] {
        assert_eq!(health.keep_until(), Some(time(expected)));
    }
}

#[test]
fn it_keeps_its_place_in_hqs_list_until_it_is_ok_again() {
    let to = webhook();
    let mut throttled = lane(&to);
    throttled.health.rate_limited_until = time(60);
    for (mut lane, ok_at) in
        [(down(&to), DAY + 60), (paused(lane(&to), Party::Hq, 60), 60), (throttled, 60)]
    {
        lane.health = lane.health.updated(time(1)).updated(time(2));
        let since = |second| later(&lane, second).health.troubled_since;
        assert_eq!([ok_at - 1, ok_at].map(since), [Some(time(1)), None]);
    }
    assert_eq!(lane(&to).health.updated(time(1)).troubled_since, None);
}
