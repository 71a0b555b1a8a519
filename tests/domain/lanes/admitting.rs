//! Whether work that has reached a consumer may go.

use super::*;

fn unsent(cause: Cause) -> Admission {
    Admission::Stopped(Obstacle::ForNow(cause))
}

#[test]
fn an_arrival_says_how_far_its_record_has_come() {
    let (to, fresh) = (webhook(), delivery());
    let of = |record: &Delivery, receive| Arrival::of(record, receive, Some(&to), time(20));
    assert_eq!(of(&fresh, 7), ORDINARY);
    assert_eq!(of(&fresh, 8), Arrival { is_last_receive: true, ..ORDINARY });
    assert_eq!(of(&held(&fresh, 0).0, 1).journey, RELEASED);
    assert_eq!(of(&attempted(&fresh, 1, &transient(), 0).next, 2).journey, ATTEMPTED);

    let mut retried = fresh.clone();
    retried.transit.generation = 2;
    assert_eq!(of(&retried, 1), Arrival { is_revived: true, ..ORDINARY });

    let is_ending = |by| of(&Delivery { send_by: Some(time(by)), ..delivery() }, 1).is_ending;
    assert_eq!([19, 20, 21].map(is_ending), [true, false, false]);
    for other in [None, Some(&successor())] {
        assert!(Arrival::of(&fresh, 1, other, START).is_ending);
    }
}

#[test]
fn a_turn_that_could_not_be_stored_stands_unless_the_work_is_fresh() {
    let turn = Admission::At(START);
    let unbooked =
        |admission: Admission, journey| admission.unbooked(Arrival { journey, ..ORDINARY });
    assert_eq!([FRESH, RELEASED, ATTEMPTED].map(|it| unbooked(turn, it)), [HELD, turn, turn]);
    assert_eq!(unbooked(Admission::Now, FRESH), Admission::Now);
}

#[test]
fn urgent_work_passes_an_outage_and_the_pace_but_never_a_pause() {
    let urgently = |mut lane: Lane, journey| {
        lane.admit(Arrival { journey, is_urgent: true, ..ORDINARY }, time(12), &at(0))
    };
    let to = limited(ONE_A_SECOND);
    assert_eq!([FRESH, RELEASED].map(|it| urgently(down(&to), it)), [Admission::Now; 2]);
    assert_eq!(urgently(lane(&to), ATTEMPTED), Admission::Now);
    let closed = paused(lane(&to), Party::Workspace, 60);
    assert_eq!(
        [FRESH, ATTEMPTED].map(|it| urgently(closed.clone(), it)),
        [HELD, unsent(Cause::DestinationPaused)]
    );
}

#[test]
fn fresh_work_passes_a_short_lane_or_one_that_could_not_keep_up_with_it() {
    for (per_minute, held, goes) in
        [(TEN_A_SECOND, 40, true), (TEN_A_SECOND, 41, false), (6300, 500, false), (6400, 500, true)]
    {
        let to = limited(per_minute);
        let mut lane = lane(&to);
        hold(&mut lane, held, 0);
        assert_eq!(admit(&mut lane, FRESH, 0) != HELD, goes, "{per_minute} {held}");
    }
}

#[test]
fn turns_are_evenly_apart_and_retries_go_first_and_count() {
    let to = limited(60);
    let mut lane = lane(&to);
    let turn =
        |millis| Admission::At(START + TIME_TO_CLAIM + std::time::Duration::from_millis(millis));
    let admitted = [FRESH, FRESH, ATTEMPTED, RELEASED, RELEASED, RELEASED, RELEASED, ATTEMPTED]
        .map(|it| admit(&mut lane, it, 0));
    assert_eq!(
        admitted,
        [turn(0), HELD, turn(1050), turn(2100), turn(3150), turn(4200), HELD, Admission::Now]
    );
}

#[test]
fn retries_to_a_destination_that_hangs_are_spent_unsent_apart_from_one_probe() {
    let to = webhook();
    let mut lane = lane(&to);
    answer(&mut lane, 0..9, &timed_out(), 0);
    assert_eq!([ATTEMPTED; 2].map(|it| admit(&mut lane, it, 0)), [Admission::Now; 2]);
    answer(&mut lane, 9..10, &timed_out(), 0);
    let unsent = Admission::Stopped(Obstacle::ForNow(Cause::DestinationHanging));
    assert_eq!(
        [0, 0, 29, 30].map(|second| admit(&mut lane, ATTEMPTED, second)),
        [Admission::Now, unsent, unsent, Admission::Now]
    );
}

#[test]
fn sends_out_of_turn_stop_a_lane_for_little_over_a_minute() {
    let to = limited(60);
    let mut lane = lane(&to);
    (0..1000).for_each(|_| assert_ne!(admit(&mut lane, ATTEMPTED, 0), HELD));
    assert_eq!([59, 61].map(|second| admit(&mut lane, FRESH, second) == HELD), [true, false]);
}

#[test]
fn retry_after_stops_the_lane_and_only_a_last_receive_goes_regardless() {
    let to = chat_hook();
    let mut lane = lane(&to);
    answer(&mut lane, 0..1, &told_to_wait(600), 0);
    assert_eq!(state(&lane, 0), HealthState::Paced);
    let admitted = [FRESH, RELEASED, ATTEMPTED].map(|it| admit(&mut lane, it, 200));
    assert_eq!(admitted, [HELD, HELD, unsent(Cause::RateLimited)]);
    let last = Arrival { journey: ATTEMPTED, is_last_receive: true, ..ORDINARY };
    assert_eq!(lane.clone().admit(last, time(212), &at(200)), Admission::Now);
    assert_ne!(admit(&mut lane, FRESH, 300), HELD);
}

#[test]
fn probes_go_within_seconds_then_every_five_minutes_and_at_last_every_half_hour() {
    let to = webhook();
    let mut lane = down(&to);
    let probes: Vec<_> =
        (0..DAY).filter(|second| admit(&mut lane, RELEASED, *second) != HELD).collect();
    assert_eq!(probes[..14], [2, 5, 9, 14, 20, 27, 35, 44, 54, 108, 216, 432, 732, 1032]);
    assert_eq!(probes[probes.len() - 1] - probes[probes.len() - 2], 1800);
}

#[test]
fn a_lane_has_20_probes_out_and_one_more_for_each_hundred_held_up_to_300() {
    let to = webhook();
    for (held, expected) in [(1, 20), (3000, 50), (50_000, 300)] {
        let mut lane = down(&to);
        hold(&mut lane, held, 0);
        answer(&mut lane, 0..400, &transient(), 0);
        let probes = (1..400).filter(|half_hour| {
            admit(&mut lane, Journey::Released { held_since: time(9 * DAY) }, half_hour * 1800)
                != HELD
        });
        assert_eq!(probes.count(), expected);
        assert!(!lane.is_stalled(time(30 * DAY)));
    }
}

#[test]
fn a_persons_retry_goes_as_a_probe_but_a_batch_of_them_does_not() {
    let to = webhook();
    let mut lane = down(&to);
    admit(&mut lane, FRESH, HOUR);
    let revived = Arrival { is_revived: true, ..ORDINARY };
    let admitted =
        [ORDINARY, revived, revived].map(|it| lane.admit(it, time(HOUR + 20), &at(HOUR + 2)));
    assert_eq!(admitted, [HELD, Admission::Now, HELD]);
}
