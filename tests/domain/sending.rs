//! The sending rules that deliveries and obligations share, each checked on both.

use rhythm::domain::change::Update;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::obligation::acknowledge::Status;
use rhythm::domain::obligation::{self, Obligation};
use rhythm::domain::sending::backoff::Disposition::{Delete, Keep};
use rhythm::domain::sending::claim::{Begin, Obstacle, Receipt, begin};
use rhythm::domain::sending::conclude::{conclude, disposition};
use rhythm::domain::sending::silence::is_due;
use rhythm::domain::sending::{Attempt, Cause, Outcome, Phase, Reason, Report, Sendable};

use super::fixtures::*;

/// Six hours, seven backoffs at their longest, and eight visibility timeouts.
const SILENCE: i64 = 11 * HOUR + (18 + 54 + 162 + 486 + 1458 + 4374 + 13_122) + 8 * 180;

fn outcomes(record: &impl Sendable) -> Vec<Outcome> {
    record.transit().attempts.iter().map(|attempt| attempt.outcome).collect()
}

#[test]
fn a_message_for_another_dispatch_or_a_closed_record_is_stale() {
    both_kinds!(|queued| {
        for dispatch in [0, 2] {
            let other = Receipt { dispatch, ..receipt(&queued, 8) };
            assert_eq!(begin(&queued, &other, None, &at(20)), Begin::Stale);
        }
        for closed in [delivered(&queued), exhausted(&queued), rejected(&queued)] {
            assert_eq!(begin(&closed, &receipt(&closed, 1), None, &at(20)), Begin::Stale);
        }
    });
}

#[test]
fn a_claim_is_stored_with_its_token_and_lease_before_anything_is_sent() {
    both_kinds!(|queued| {
        let (sending, claim) = claimed(&queued, 3, 10);
        assert_eq!(sending.phase(), Phase::Sending);
        assert_eq!(sending.transit().claim.as_ref(), Some(&claim));
        assert_eq!(claim.token, receipt(&queued, 3).token);
        assert_eq!((claim.at, claim.until), (time(10), time(70)));
        assert_eq!((claim.generation, claim.receive), (1, 3));
    });
}

#[test]
fn a_second_consumer_waits_out_a_live_claim_even_on_the_last_receive() {
    both_kinds!(|queued| {
        let (sending, _) = claimed(&queued, 1, 10);
        for (receive, hold) in
            [(2, None), (8, None), (8, Some(Obstacle::ForNow(Cause::WorkspaceSuspended)))]
        {
            let begun = begin(&sending, &receipt(&sending, receive), hold, &at(30));
            assert_eq!(begun, Begin::Busy(Keep { seconds: 41 }));
        }
    });
}

#[test]
fn a_consumer_recognises_its_own_claim_and_attempt_after_a_lost_reply() {
    both_kinds!(|queued| {
        let (sending, claim) = claimed(&queued, 1, 10);
        let again = begin(&sending, &receipt(&sending, 1), None, &at(11));
        assert_eq!(again, Begin::Resume(claim.clone()));

        let settled = conclude(&sending, &claim, &transient(), TERMS, &at(12)).changed().next;
        assert_eq!(conclude(&settled, &claim, &transient(), TERMS, &at(13)), Update::AlreadyDone);
    });
}

#[test]
fn whoever_ends_a_lapsed_claim_records_an_unknown_attempt() {
    both_kinds!(|queued| {
        let (orphan, _) = claimed(&queued, 1, 10);
        let Begin::Pass(held, _) = begin(
            &orphan,
            &receipt(&orphan, 2),
            Some(Obstacle::ForNow(Cause::WorkspaceSuspended)),
            &at(70),
        ) else {
            panic!("a held record is passed over")
        };
        let seen = swept(&orphan, PUBLISHED, &at(200)).next;
        let closed = swept(&seen, PUBLISHED, &at(200 + SILENCE)).next;

        for record in [claimed(&orphan, 2, 70).0, held.next, closed] {
            let [lost] = &record.transit().attempts[..] else { panic!("{record:?}") };
            assert_eq!((lost.outcome, lost.cause), (Outcome::Unknown, Some(Cause::ConsumerLost)));
            assert_eq!((lost.at, lost.receive), (time(10), 1));
            assert!(record.transit().possibly_delivered);
            assert_ne!(record.transit().claim, orphan.transit().claim);
        }
    });
}

#[test]
fn a_worker_that_lost_its_claim_records_its_attempt_and_changes_nothing_else() {
    both_kinds!(|queued| {
        let (first, slow) = claimed(&queued, 1, 10);
        let (second, successor) = claimed(&first, 2, 80);
        for report in [Report::DELIVERED, transient(), permanent()] {
            let change = conclude(&second, &slow, &report, TERMS, &at(90)).changed();
            assert_eq!(change.next.phase(), Phase::Sending);
            assert_eq!(change.next.transit().claim.as_ref(), Some(&successor));
            assert_eq!(outcomes(&change.next), [Outcome::Unknown, report.outcome]);
            assert_eq!(change.also, []);
        }
    });
}

#[test]
fn an_overtaken_worker_records_its_attempt_and_releases_the_lease() {
    let (sending, claim) = claimed(&obligation(), 8, 10);
    let overtaken = [
        accepted(&sending, Status::Progress, 1, 11).next,
        accepted(&sending, Status::Fulfilled, 1, 11).next,
        accepted(&sending, Status::Rejected, 1, 11).next,
        sending.cancel(OPERATOR, &at(11)).unwrap().changed().next,
    ];
    for record in overtaken {
        assert_eq!(record.transit.claim.as_ref(), Some(&claim), "the lease is left in place");
        for report in [Report::DELIVERED, transient(), permanent()] {
            let change = conclude(&record, &claim, &report, TERMS, &at(12)).changed();
            assert_eq!((change.next.state, &change.next.transit.claim), (record.state, &None));
            assert_eq!((outcomes(&change.next), change.also), (vec![report.outcome], vec![]));
            assert_eq!(disposition(&change.next, 1, &claim, &report, &at(12)), Delete);
        }
    }
}

#[test]
fn a_new_generation_waits_for_the_send_that_is_still_under_way() {
    let (sending, claim) = claimed(&obligation(), 1, 10);
    let refused = accepted(&sending, Status::Rejected, 1, 11).next;
    let again: Obligation =
        refused.reauthorize(&acme(), back_to(Some(&webhook())), 1, OPERATOR, &at(12)).unwrap().next;
    let begun = begin(&again, &receipt(&again, 1), None, &at(13));
    assert_eq!(begun, Begin::Busy(Keep { seconds: 58 }));

    let released = conclude(&again, &claim, &Report::DELIVERED, TERMS, &at(14)).changed().next;
    assert_eq!(released.state, obligation::State::Queued);
    assert_eq!(released.transit.attempts[0].generation, 1);
    assert_eq!(claimed(&released, 2, 15).1.generation, 2);
}

#[test]
fn each_outcome_decides_the_record_and_its_message() {
    let gave_up = |cause| Some((Reason::Exhausted, cause));
    let refused = Some((Reason::Rejected, Cause::Gone));
    both_kinds!(|queued| {
        for (report, receive, phase, failed, message) in [
            (Report::DELIVERED, 1, Phase::Past, None, Delete),
            (Report::DELIVERED, 8, Phase::Past, None, Delete),
            (transient(), 1, Phase::Queued, None, Keep { seconds: 15 }),
            (unknown(), 2, Phase::Queued, None, Keep { seconds: 45 }),
            (transient(), 7, Phase::Queued, None, Keep { seconds: 10_935 }),
            // Kept, so that SQS itself moves it to the dead-letter queue.
            (transient(), 8, Phase::Past, gave_up(Cause::Unavailable), Keep { seconds: 1 }),
            (unknown(), 9, Phase::Past, gave_up(Cause::Timeout), Keep { seconds: 1 }),
            (permanent(), 1, Phase::Past, refused, Delete),
            (permanent(), 8, Phase::Past, refused, Delete),
        ] {
            let (sending, claim) = claimed(&queued, receive, 10);
            let next = conclude(&sending, &claim, &report, TERMS, &at(11)).changed().next;
            let found = (next.phase(), failure(&next), &next.transit().claim, outcomes(&next));
            assert_eq!(found, (phase, failed, &None, vec![report.outcome]), "receive {receive}");
            assert_eq!(disposition(&next, 1, &claim, &report, &at(11)), message);
        }
    });
}

#[test]
fn only_an_unknown_outcome_sets_possibly_delivered_and_nothing_clears_it() {
    both_kinds!(|queued| {
        for known in [delivered(&queued), exhausted(&queued), rejected(&queued)] {
            assert!(!known.transit().possibly_delivered);
        }
        let mut record = queued;
        for report in [unknown(), unknown(), transient(), Report::DELIVERED] {
            record = attempted(&record, 1, &report, 10).next;
            assert!(record.transit().possibly_delivered);
        }
    });
}

#[test]
fn a_suspended_workspace_spends_receives_without_attempts_and_ends_exhausted() {
    let cause = Cause::WorkspaceSuspended;
    both_kinds!(|queued| {
        for (receive, phase, failed, seconds) in
            [(2, Phase::Queued, None, 45), (8, Phase::Past, Some((Reason::Exhausted, cause)), 1)]
        {
            let begun =
                begin(&queued, &receipt(&queued, receive), Some(Obstacle::ForNow(cause)), &at(10));
            let Begin::Pass(change, message) = begun else { panic!("{begun:?}") };
            assert_eq!((change.next.phase(), failure(&change.next)), (phase, failed));
            assert_eq!((outcomes(&change.next), message), (vec![], Keep { seconds }));
            assert_eq!(change.next.transit().alive_at, time(10));
        }
    });
}

#[test]
fn a_record_without_its_content_is_exhausted_at_once_and_never_claimed() {
    both_kinds!(|queued| {
        let begun = begin(&queued, &receipt(&queued, 1), Some(Obstacle::ContentLost), &at(10));
        let Begin::Pass(change, Delete) = begun else { panic!("{begun:?}") };
        assert_eq!(failure(&change.next), Some((Reason::Exhausted, Cause::ContentLost)));
        assert_eq!((outcomes(&change.next), change.next.keep_until()), (vec![], None));
    });
}

#[test]
fn a_delivery_is_sent_up_to_its_send_by_and_never_after() {
    let urgent = Delivery { send_by: Some(time(100)), ..delivery() };
    let (sending, claim) = claimed(&urgent, 3, 100);
    assert_eq!(disposition(&sending, 1, &claim, &transient(), &at(100)), Keep { seconds: 1 });

    for hold in [None, Some(Obstacle::ForNow(Cause::WorkspaceSuspended))] {
        let begun = begin(&urgent, &receipt(&urgent, 8), hold, &at(101));
        let Begin::Pass(change, Delete) = begun else { panic!("{begun:?}") };
        assert_eq!(failure(&change.next), Some((Reason::Expired, Cause::SendByPassed)));
    }
}

#[test]
fn the_sweep_first_looks_at_an_open_record_after_one_visibility_timeout() {
    both_kinds!(|queued| {
        assert!(!is_due(&queued, time(179)));
        assert!(is_due(&queued, time(180)));
        assert!(!is_due(&delivered(&queued), time(DAY)));
    });
}

#[test]
fn the_sweep_never_closes_work_that_is_still_unpublished() {
    both_kinds!(|queued| {
        let next = swept(&queued, UNPUBLISHED, &at(30 * DAY)).next;
        assert_eq!((next.phase(), next.transit().seen_published_at), (Phase::Queued, None));
        assert_eq!(next.transit().check_at, time(30 * DAY + 180));
    });
}

#[test]
fn silence_counts_from_the_later_of_publication_and_the_last_sign_of_life() {
    both_kinds!(|queued| {
        let seen = swept(&queued, PUBLISHED, &at(DAY)).next;
        let (sending, claim) = claimed(&seen, 1, DAY + 50);
        let settled = conclude(&sending, &claim, &transient(), TERMS, &at(DAY + 55)).changed().next;
        for (record, quiet_since) in [(seen, DAY), (sending, DAY + 50), (settled, DAY + 55)] {
            let end = quiet_since + SILENCE;
            let early = swept(&record, PUBLISHED, &at(end - 1));
            assert_eq!((failure(&early.next), early.next.transit().check_at), (None, time(end)));
            assert_eq!(early.also, []);

            let closed = swept(&record, PUBLISHED, &at(end));
            assert_eq!(failure(&closed.next), Some((Reason::Exhausted, Cause::Unrecorded)));
            assert!(work_rows(&closed.also).is_empty(), "a sweep never retries");
        }
    });
}

#[test]
fn a_new_dispatch_starts_its_silence_afresh() {
    both_kinds!(|queued| {
        let mut record = swept(&queued, PUBLISHED, &at(200)).next;
        assert_eq!(work_rows(&[record.start_dispatch(&at(DAY))]), [2]);
        let transit = record.transit();
        assert_eq!((transit.seen_published_at, transit.alive_at), (None, time(DAY)));
        assert_eq!(transit.check_at, time(DAY + 180));
    });
}

#[test]
fn an_attempt_says_what_happened_with_its_reply_cut() {
    let reply = Some("x".repeat(5000));
    let report = Report { status: Some(503), reply, duration: seconds(2), ..transient() };
    let (_, claim) = claimed(&delivery(), 3, 10);
    let expected = Attempt {
        is_truncated: false,
        at: time(10),
        generation: 1,
        receive: 3,
        outcome: Outcome::Transient,
        cause: Some(Cause::Unavailable),
        status: Some(503),
        duration_ms: 2000,
        reply: Some("x".repeat(509) + "…"),
    };
    assert_eq!(Attempt::of(&claim, &report), expected);

    let success = Attempt::of(&claim, &Report { outcome: Outcome::Delivered, ..report });
    assert_eq!(success.reply, Some("x".repeat(37) + "…"));
}

#[test]
fn a_history_keeps_its_newest_attempts_and_counts_the_rest() {
    both_kinds!(|queued| {
        let record = (1..=35)
            .fold(queued, |record, second| attempted(&record, 1, &transient(), second).next);
        let transit = record.transit();
        assert_eq!((transit.attempts.len(), transit.attempts_dropped), (32, 3));
        assert_eq!((transit.attempts[0].at, transit.attempts[31].at), (time(4), time(35)));
    });
}
