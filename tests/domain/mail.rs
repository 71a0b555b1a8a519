//! Which bindings cover an address, and which reports a delivery takes.

use rhythm::domain::address::NamedAddress;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::delivery::bounce::{BounceKind, Feedback};
use rhythm::domain::event::OutcomeType;
use rhythm::domain::outcome::OutcomeEvent;
use rhythm::domain::senders::SenderName;
use rhythm::domain::sending::Report;
use rhythm::domain::sending::conclude::conclude;

use super::fixtures::*;

pub fn mail() -> Delivery {
    Delivery { channel: "email".into(), address: Some("Jo@Bücher.example".into()), ..delivery() }
}

fn feedback(kind: BounceKind) -> Feedback {
    let recipient = "Jo@xn--bcher-kva.example".into();
    Feedback {
        workspace: named("acme"),
        delivery: mail().id,
        recipient,
        kind,
        detail: Some("550".into()),
    }
}

#[test]
fn an_address_is_covered_by_itself_its_unlabelled_form_and_each_domain_above_it() {
    let covering = SenderName::covering("Shop+EU@mail.example.com");
    let expected =
        ["shop+eu@mail.example.com", "shop@mail.example.com", "mail.example.com", "example.com"];
    assert_eq!(Vec::from_iter(covering.iter().map(ToString::to_string)), expected);
}

#[test]
fn a_workspace_has_at_most_25_senders() {
    let senders =
        |count| SenderName::list(&Vec::from_iter((0..count).map(|it| format!("d{it}.example"))));
    assert_eq!([25, 26].map(|count| invalid_field(senders(count))), [None, Some("senders".into())]);
}

#[test]
fn a_bounce_that_overtakes_the_record_of_its_send_is_kept_through_it() {
    let (sending, claim) = claimed(&mail(), 1, 10);
    let bounced = feedback(BounceKind::Hard).noted_on(&sending, time(11)).unwrap();
    let sent = conclude(&bounced, &claim, &Report::DELIVERED, TERMS, &at(12)).changed().next;
    assert_eq!((sent.state, sent.bounce), (delivered(&mail()).state, bounced.bounce));
}

#[test]
fn only_a_graver_report_changes_a_delivery_or_its_suppression() {
    use BounceKind::{Complaint, Hard, Soft};
    let sent = delivered(&mail());
    for (first, graver) in [(Soft, &[Hard, Complaint][..]), (Hard, &[Complaint]), (Complaint, &[])]
    {
        let noted = feedback(first).noted_on(&sent, time(20)).unwrap();
        let suppression = feedback(first).suppression(&noted, None, time(20));
        assert_eq!(suppression.is_some(), first != Soft);
        for next in [Soft, Hard, Complaint].map(feedback) {
            let changes = (
                next.noted_on(&noted, time(30)).is_some(),
                next.suppression(&noted, suppression.as_ref(), time(30)).is_some(),
            );
            assert_eq!(changes, (graver.contains(&next.kind), graver.contains(&next.kind)));
        }
    }
}

#[test]
fn a_report_counts_only_for_mail_that_has_left_for_that_address() {
    let elsewhere = Delivery { address: Some("al@example.org".into()), ..mail() };
    for other in [mail(), delivered(&delivery()), delivered(&elsewhere)] {
        assert_eq!(feedback(BounceKind::Hard).noted_on(&other, time(20)), None);
    }
}

#[test]
fn a_suppression_names_its_inbox_until_that_is_erased() {
    let suppression = feedback(BounceKind::Hard).suppression(&mail(), None, START).unwrap();
    assert_eq!(suppression.address.as_deref(), Some("jo@xn--bcher-kva.example"));
    let erased = suppression.without_address();
    assert_eq!((erased.address, erased.id), (None, suppression.id));
}

#[test]
fn a_bounce_or_a_complaint_is_told_once() {
    let sent = delivered(&mail());
    let [soft, hard, complaint] = [BounceKind::Soft, BounceKind::Hard, BounceKind::Complaint]
        .map(|kind| feedback(kind).noted_on(&sent, time(20)).unwrap());
    let title = |before, after| {
        let event = OutcomeEvent::of_delivery(before, after)?;
        assert_eq!(event.event_type, OutcomeType::DeliveryBounced);
        event.content.title
    };
    assert_eq!([title(&soft, &soft), title(&hard, &hard)], [None, None]);
    assert_eq!(title(&sent, &soft).unwrap(), "A mail through shop has bounced");
    assert_eq!(title(&soft, &hard).unwrap(), "A mail through shop has bounced");
    assert_eq!(title(&hard, &complaint).unwrap(), "A mail through shop was reported as spam");
}

#[test]
fn a_senders_name_is_quoted_where_it_needs_to_be() {
    for (given, written) in [
        ("a@b.example", "a@b.example"),
        (" The  Shop <a@b.example> ", "The Shop <a@b.example>"),
        ("Shop, Ltd <a@b.example>", "\"Shop, Ltd\" <a@b.example>"),
        (r#""A \"B\" @ C" <a@b.example>"#, r#""A \"B\" @ C" <a@b.example>"#),
    ] {
        assert_eq!(NamedAddress::parse("from", given).unwrap().to_string(), written);
    }
    let is_taken =
        |name: &str| NamedAddress::parse("from", &format!("{name} <a@b.example>")).is_ok();
    let names = ["n".repeat(128), "n".repeat(129), "c@d.example,".into()];
    assert_eq!(names.map(|name| is_taken(&name)), [true, false, false]);

    let mut to = email();
    to.letterhead.name = Some("Shop".into());
    assert_eq!(to.sender().unwrap().to_string(), "Shop <from@example.com>");
}
