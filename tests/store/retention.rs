//! Nothing that waits for a person ever expires. Everything settled does.

use rhythm::domain::audit::{Action, Audit};
use rhythm::domain::delivery::recover::{Remedy, recover};
use rhythm::domain::grant::Grants;
use rhythm::domain::obligation::Obligation;
use rhythm::domain::obligation::acknowledge::Status;
use rhythm::domain::obligation::intervene::Leaving;
use rhythm::store::item::Item;

use crate::domain::deliveries::dismissed;
use crate::domain::fixtures::*;

/// `settled` is the second at which its 30 days start, if they have.
#[track_caller]
fn assert_kept(case: &str, item: impl Into<Item>, settled: Option<i64>) {
    assert_eq!(item.into().keep_until(), settled.map(|second| time(second + 30 * DAY)), "{case}");
}

#[test]
fn a_delivery_expires_only_once_it_is_settled_or_dismissed() {
    let undone = |remedy| {
        recover(&dismissed(), &acme(), remedy, 1, OPERATOR, &at(30)).unwrap().changed().next
    };
    for (case, delivery, settled) in [
        ("queued", delivery(), None),
        ("backing off", attempted(&delivery(), 1, &transient(), 10).next, None),
        ("sent", delivered(&delivery()), Some(10)),
        ("rejected", rejected(&delivery()), Some(10)),
        ("expired", expired(), Some(10)),
        ("exhausted", exhausted(&delivery()), None),
        ("dismissed", dismissed(), Some(20)),
        ("restored", undone(Remedy::Restore), None),
        ("retried", undone(Remedy::Retry), None),
    ] {
        assert_kept(case, delivery, settled);
    }
}

#[test]
fn an_obligation_expires_only_once_it_is_closed_with_no_open_finding() {
    let resolved = |it: &Obligation| {
        it.resolve(&it.open_finding.as_ref().unwrap().id, Leaving::Unfulfilled, OPERATOR, &at(2000))
            .unwrap()
            .0
            .next
    };
    let fulfilled = |it| accepted(it, Status::Fulfilled, 1, 1500).next;
    let (awaiting, failed) = (delivered(&obligation()), abandoned());
    let cancelled = awaiting.cancel(OPERATOR, &at(20)).unwrap().changed().next;
    let revived = resolved(&failed)
        .reauthorize(&acme(), back_to(Some(&webhook())), 1, OPERATOR, &at(3000))
        .unwrap()
        .next;
    for (case, obligation, settled) in [
        ("queued", obligation(), None),
        ("awaiting", awaiting.clone(), None),
        ("fulfilled", fulfilled(&awaiting), Some(1500)),
        ("cancelled", cancelled.clone(), Some(20)),
        ("exhausted", exhausted(&obligation()), None),
        ("rejected", rejected(&obligation()), None),
        ("abandoned", failed.clone(), None),
        ("abandoned, then fulfilled", fulfilled(&failed), Some(1500)),
        ("abandoned, then resolved", resolved(&failed), Some(2000)),
        ("resolved, then re-authorized", revived, None),
        ("fulfilled after cancel", fulfilled(&cancelled), None),
        ("fulfilled after cancel, then resolved", resolved(&fulfilled(&cancelled)), Some(2000)),
    ] {
        assert_kept(case, obligation, settled);
    }
}

#[test]
fn a_finding_expires_only_once_it_is_resolved() {
    let failed = attempted(&obligation(), 1, &permanent(), 10);
    assert_kept("open", findings_among(&failed.also).remove(0), None);
    let fulfilled = accepted(&failed.next, Status::Fulfilled, 1, 20);
    assert_kept("resolved", findings_among(&fulfilled.also).remove(0), Some(20));
}

#[test]
fn settings_never_expire() {
    assert_kept("workspace", acme(), None);
    assert_kept("destination", webhook(), None);
    assert_kept("grants", Grants::none(&acme().id), None);
    assert!(!Item::from(acme()).is_expired(time(9999 * DAY)));
}

#[test]
fn an_item_reads_as_gone_right_after_its_own_period() {
    let id = acme().id;
    for (item, last_second) in [
        (Item::from(delivered(&delivery())), 10 + 30 * DAY),
        (Audit::of(Action::KeyIssued, "admin", &id, "key_1", &at(0)).into(), 400 * DAY),
        (keyed(&notification()).remember("ntf_1", START).into(), DAY),
    ] {
        assert!(!item.is_expired(time(last_second)), "{item:?}");
        assert!(item.is_expired(time(last_second + 1)), "{item:?}");
    }
}
