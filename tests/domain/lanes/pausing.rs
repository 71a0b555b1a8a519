//! What people do to a lane.

use rhythm::domain::destination::Hints;
use rhythm::domain::refusal::Code;

use super::*;

#[test]
fn a_pause_lasts_at_most_seven_days_and_pausing_again_sets_a_new_end() {
    let to = webhook();
    let mut lane = paused(lane(&to), Party::Workspace, 600);
    lane.pause(Party::Workspace, Some(60), OPERATOR, time(10)).unwrap();
    assert_eq!(
        lane.condition(START).pause.map(|(_, it)| (it.since, it.until)),
        Some((START, time(70)))
    );
    for (length, is_refused) in [(0, true), (7 * DAY, false), (7 * DAY + 1, true)] {
        let paused = lane.pause(Party::Hq, Some(length as u64), OPERATOR, START);
        assert_eq!(invalid_field(paused), is_refused.then(|| "for_seconds".into()));
    }
}

#[test]
fn a_workspace_cannot_lift_hqs_pause_by_resuming_or_by_deleting() {
    let to = webhook();
    let both = paused(paused(lane(&to), Party::Workspace, 600), Party::Hq, 60);
    assert_eq!(both.clone().resume(Party::Workspace, START).unwrap_err().code, Code::Forbidden);

    let mut deleted = both.clone();
    deleted.delete_destination(START);
    assert_eq!(
        (deleted.destination(), deleted.condition(START).pause.unwrap().1.until),
        (None, time(60))
    );

    let mut resumed = both;
    let lifted = resumed.resume(Party::Hq, START).unwrap();
    assert_eq!(Vec::from_iter(lifted.iter().map(|(by, _)| *by)), [Party::Hq, Party::Workspace]);
    assert_eq!(state(&resumed, 0), HealthState::Ok);
}

#[test]
fn a_new_url_gets_one_probe_and_the_same_url_again_gets_nothing() {
    let given = |url: &str, sealed_as| {
        let mut to = webhook();
        (to.secrets.url, to.secrets.hints.url) =
            (sealed(sealed_as), Some(Hints::of(url, &to.workspace, &to.name)));
        to
    };
    let (to, again, moved) =
        (given("https://a", "1"), given("https://a", "2"), given("https://a/b", "3"));
    for (next, probe) in [(&again, None), (&moved, Some((Task::Release(Pick::Newest), 1)))] {
        let mut lane = down(&to);
        hold(&mut lane, 50, 0);
        lane.save_destination(next, START);
        assert_eq!((state(&lane, 0), planned(&lane, 0)), (HealthState::Down, probe));
    }
}

#[test]
fn with_nothing_held_a_resume_calls_one_retry_back_as_its_probe() {
    let to = webhook();
    let mut lane = down(&to);
    assert_eq!(planned(&lane, 9), None);
    lane.resume(Party::Hq, time(9)).unwrap();
    assert!(matches!(planned(&lane, 9), Some((Task::CallBackOne(_), _))));
}

#[test]
fn a_new_limit_applies_within_a_second() {
    let (slow, fast) = (limited(1), limited(600));
    for (next, is_held) in [(&fast, false), (&slow, true)] {
        let mut lane = lane(&slow);
        admit(&mut lane, FRESH, 0);
        lane.save_destination(next, START);
        assert_eq!(admit(&mut lane, FRESH, 1) == HELD, is_held);
    }
}

#[test]
fn moving_or_deleting_a_healthy_destination_writes_no_health() {
    let (to, mut moved) = (webhook(), webhook());
    moved.secrets.url = sealed("another");
    let mut changed = lane(&to);
    changed.save_destination(&moved, START);
    changed.delete_destination(START);
    assert_eq!(changed.health, lane(&to).health);
}
