//! A queue that is running late has not given up on the records that wait in it.

use rhythm::domain::sending::Sendable;
use rhythm::domain::sending::silence::{Backlog, came_late};
use rhythm::domain::work::Kind;

use super::fixtures::*;
use super::lanes::held;

fn seen_at(second: i64) -> Backlog {
    Backlog { kind: Kind::Delivery, seen_at: time(second) }
}

#[test]
fn a_message_is_late_after_the_longest_backoff_and_a_visibility_timeout_but_not_for_time_in_a_lane()
{
    let longest = 11 * HOUR + 180;
    assert_eq!([longest, longest + 1].map(|it| came_late(&delivery(), &at(it))), [false, true]);
    assert!(!came_late(&held(&delivery(), 0).0, &at(DAY)));
}

#[test]
fn a_backlog_is_noted_once_in_a_visibility_timeout() {
    assert_eq!([179, 180, 181].map(|it| seen_at(0).is_fresh(&at(it))), [true, false, false]);
}

#[test]
fn a_backlog_puts_off_closing_a_record_for_no_longer_than_its_message_can_last() {
    let published = swept(&delivery(), PUBLISHED, &at(0)).next;
    let next_look = |seen, now| seen_at(seen).reprieve(&published, &at(now))?.next.due_at();
    assert_eq!(next_look(DAY, DAY), Some(time(DAY) + at(0).policy.silence_bound()));
    assert_eq!(next_look(DAY, 2 * DAY), None);
    assert_eq!(next_look(7 * DAY - 1, 7 * DAY - 1), Some(time(7 * DAY)));
    assert_eq!(next_look(7 * DAY, 7 * DAY), None);
}
