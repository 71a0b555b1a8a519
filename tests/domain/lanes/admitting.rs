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
    assert_eq!(urgently(lane(&to), ATTEMPTED), Admission::At(START + TIME_TO_CLAIM));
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
fn a_turn_is_waited_for_up_to_a_second_by_fresh_work_and_five_by_released() {
    let to = limited(ONE_A_SECOND);
    for (journey, longest) in [(FRESH, 1000), (RELEASED, 5000)] {
        let admitted = [longest, longest + 1].map(|turn| {
            let mut lane = lane(&to);
            lane.health.next_turn = millisecond(turn);
            admit(&mut lane, journey, 0)
        });
        assert_eq!(admitted, [Admission::At(millisecond(longest)), HELD]);
    }
}

#[test]
fn a_retry_is_spent_unsent_only_while_429s_are_remembered() {
    let to = limited(ONE_A_SECOND);
    let admitted = [1, 0].map(|until| {
        let mut lane = lane(&to);
        (lane.health.next_turn, lane.health.rate_limited_until) = (time(30), time(until));
        admit(&mut lane, ATTEMPTED, 0)
    });
    assert_eq!(admitted, [unsent(Cause::RateLimited), Admission::Now]);
}

#[test]
fn work_that_is_held_for_the_pace_alone_may_wait_for_seven_days() {
    let to = limited(ONE_A_SECOND);
    let mut lane = lane(&to);
    answer(&mut lane, 0..1, &transient(), 0);
    lane.health.next_turn = time(8 * DAY);
    assert_eq!(
        [7 * DAY, 7 * DAY + 1].map(|second| admit(&mut lane, RELEASED, second)),
        [HELD, Admission::Stopped(Obstacle::HeldTooLong(Cause::RateLimited))]
    );
}
