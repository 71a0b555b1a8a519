//! Saving a destination, rotating its secret, and the addresses that it takes.

use base64::prelude::{BASE64_STANDARD, Engine};
use rhythm::domain::address::mailbox;
use rhythm::domain::content::Content;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::destination::{
    Destination, Editor, Flow, FlowChange, Identity, Needs, Rotation, Sealed, Secrets, Terms,
    signing_secret,
};
use rhythm::domain::outgoing::AsOutgoing;
use rhythm::domain::refusal::Code;

use super::fixtures::*;

const URL: Needs = Needs { url: true, token: false, signing: false };
const SIGNED: Needs = Needs { signing: true, ..URL };
const TOKEN: Needs = Needs { url: false, token: true, signing: false };

fn slack_bot() -> Destination {
    let secrets = Secrets { token: sealed("token"), ..Secrets::default() };
    Destination { channel_id: Some("C1".into()), origin: None, secrets, ..chat_hook() }
}

fn without_secrets(destination: Destination) -> Destination {
    Destination { origin: None, secrets: Secrets::default(), ..destination }
}

fn signers(destination: &Destination, second: i64) -> Vec<&str> {
    destination.signing_secrets(time(second)).map(|secret| &*secret.0).collect()
}

fn rotated(overlap_seconds: Option<u64>) -> Destination {
    rotate(&webhook(), "new", overlap_seconds)
}

fn rotate(destination: &Destination, secret: &str, overlap_seconds: Option<u64>) -> Destination {
    match destination.rotated(Sealed(secret.into()), None, overlap_seconds, time(10)).unwrap() {
        Rotation::To(next) => *next,
        Rotation::AlreadyDone => panic!("it was not rotated"),
    }
}

#[test]
fn an_omitted_secret_is_kept() {
    for (old, needs) in [(rotated(None), SIGNED), (chat_hook(), URL), (slack_bot(), TOKEN)] {
        let saved = Destination {
            created_at: time(50),
            updated_at: time(50),
            ..without_secrets(old.clone())
        };
        let expected = Destination { updated_at: time(50), ..old.clone() };
        assert_eq!(saved.replacing(Some(&old), needs, Editor::Key, false), Ok(expected));
    }
}

#[test]
fn a_given_url_replaces_the_old_but_the_signing_secret_stays() {
    let secrets = Secrets { url: sealed("moved"), signing: sealed("fresh"), ..Secrets::default() };
    let moved = Destination { origin: Some("https://new.example".into()), secrets, ..webhook() };
    let saved = moved.replacing(Some(&webhook()), SIGNED, Editor::Key, false).unwrap();
    assert_eq!((&saved.origin, &saved.secrets.url), (&moved.origin, &moved.secrets.url));
    assert_eq!(signers(&saved, 0), ["signing"]);
    assert_eq!(moved.replacing(None, SIGNED, Editor::Key, false), Ok(moved));
}

#[test]
fn a_secret_is_required_at_first_and_never_passes_to_another_kind_of_channel() {
    for (saved, old, needs, missing) in [
        (chat_hook(), None, URL, "url"),
        (slack_bot(), None, TOKEN, "token"),
        (chat_hook(), Some(webhook()), URL, "url"),
        (chat_hook(), Some(Destination { secrets: webhook().secrets, ..slack_bot() }), URL, "url"),
    ] {
        let result = without_secrets(saved).replacing(old.as_ref(), needs, Editor::Key, false);
        assert_eq!(invalid_field(result).unwrap(), missing);
    }
    assert_eq!(
        slack_bot().replacing(Some(&chat_hook()), TOKEN, Editor::Key, false),
        Ok(slack_bot())
    );
    assert_eq!(
        email().replacing(Some(&webhook()), Needs::default(), Editor::Key, false),
        Ok(email())
    );
}

#[test]
fn a_stored_token_never_follows_the_url_to_another_host() {
    let bot = |origin: &str, token| Destination {
        origin: Some(origin.into()),
        secrets: Secrets { url: sealed(origin), token, ..Secrets::default() },
        ..slack_bot()
    };
    let proxied = bot("https://proxy.example", sealed("token"));
    for old in [&slack_bot(), &proxied] {
        let result =
            bot("https://new.example", None).replacing(Some(old), TOKEN, Editor::Key, false);
        assert_eq!(invalid_field(result).unwrap(), "token");
        let with_token = bot("https://new.example", sealed("again"));
        assert_eq!(with_token.replacing(Some(old), TOKEN, Editor::Key, false), Ok(with_token));
    }
    assert_eq!(
        bot("https://proxy.example", None).replacing(Some(&proxied), TOKEN, Editor::Key, false),
        Ok(proxied)
    );
}

#[test]
fn the_old_secret_also_signs_until_the_overlap_ends() {
    for (overlap, end) in [(Some(60), 70), (None, 10 + DAY), (Some(30 * 86_400), 10 + 30 * DAY)] {
        assert_eq!(signers(&rotated(overlap), end - 1), ["new", "signing"]);
        assert_eq!(signers(&rotated(overlap), end), ["new"]);
    }
    assert_eq!(rotated(None).updated_at, time(10));
}

#[test]
fn rotating_without_overlap_drops_every_earlier_secret() {
    let next = rotate(&rotated(None), "newest", Some(0));
    assert_eq!((signers(&next, 0), &next.secrets.retiring), (vec!["newest"], &None));
}

#[test]
fn choosing_the_same_secret_again_can_only_shorten_the_overlap() {
    let choose = |it: &Destination, overlap, second| {
        it.rotated(Sealed("new".into()), Some("same".into()), Some(overlap), time(second)).unwrap()
    };
    let Rotation::To(first) = choose(&webhook(), 100, 0) else { panic!("it was not rotated") };
    assert_eq!(choose(&first, 100, 10), Rotation::AlreadyDone);
    for (overlap, last_second_with_both) in [(20, Some(29)), (0, None)] {
        let Rotation::To(next) = choose(&first, overlap, 10) else { panic!("nothing changed") };
        assert_eq!((10..100).rfind(|it| signers(&next, *it).len() == 2), last_second_with_both);
    }
}

#[test]
fn only_a_webhook_rotates_and_for_at_most_30_days() {
    let rotate = |it: Destination, overlap| it.rotated(Sealed("new".into()), None, overlap, START);
    assert_eq!(rotate(chat_hook(), None).unwrap_err().code, Code::WrongState);
    assert_eq!(invalid_field(rotate(webhook(), Some(30 * 86_400 + 1))).unwrap(), "overlap_seconds");
}

#[test]
fn terms_run_from_a_second_to_366_days_and_max_open_covers_one_timeout() {
    let year = 366 * 86_400;
    for (ack_timeout_seconds, max_open_seconds, refused) in [
        (None, None, None),
        (Some(1), Some(1), None),
        (Some(year), Some(year), None),
        (Some(0), None, Some("ack_timeout_seconds")),
        (Some(year + 1), None, Some("ack_timeout_seconds")),
        (Some(60), Some(59), Some("max_open_seconds")),
        (None, Some(86_399), Some("max_open_seconds")),
        (Some(60), Some(year + 1), Some("max_open_seconds")),
    ] {
        let terms = Terms { ack_timeout_seconds, max_open_seconds };
        assert_eq!(invalid_field(terms.check()).as_deref(), refused, "{terms:?}");
    }
}

#[test]
fn an_address_is_put_in_the_form_that_ses_takes() {
    for (given, sent) in [
        ("ops@example.com", "ops@example.com"),
        (" First.O'Last+tag@Example.COM ", "First.O'Last+tag@example.com"),
        ("ops@bücher.example", "ops@xn--bcher-kva.example"),
    ] {
        assert_eq!(mailbox("address", given).as_deref(), Ok(sent));
    }
}

#[test]
fn anything_but_one_bare_address_is_refused_without_being_quoted() {
    for address in [
        "",
        "private",
        "@example.com",
        "private@",
        "private@localhost",
        "private@127.0.0.1",
        "private@ex%61mple.com",
        "private@example..com",
        "private name@example.com",
        "privaté@example.com",
        "\"private\"@example.com",
        "Private <private@example.com>",
        "private@example.com,other@example.com",
        "private@example.com\r\nBcc: other@example.com",
    ] {
        let refusal = mailbox("address", address).expect_err(address);
        assert_eq!(refusal.field.as_deref(), Some("address"));
        assert!(!refusal.detail.contains("privat"), "{refusal}");
    }
}

#[test]
fn a_name_has_one_identity_until_it_is_deleted_and_never_that_one_again() {
    let (first, second) = (webhook(), successor());
    let third = Identity::current(None, Some(&second.deleted(START)));
    assert_eq!(Identity::current(None, None), first.identity);
    assert_eq!(Identity::current(Some(&second), None), second.identity);
    assert!(
        second.identity != first.identity && ![first.identity, second.identity].contains(&third)
    );
}

#[test]
fn a_limit_or_a_hold_is_kept_if_omitted_and_removed_by_null() {
    let flow = Flow { max_per_minute: Some(60), hold_seconds: Some(600) };
    let change = FlowChange { max_per_minute: None, hold_seconds: Some(None) };
    assert_eq!(change.applied_to(flow), Flow { hold_seconds: None, ..flow });
    let too_fast = FlowChange { max_per_minute: Some(Some(60_001)), ..change };
    assert_eq!(
        [change, too_fast].map(|it| invalid_field(it.check())),
        [None, Some("max_per_minute".into())]
    );
}

#[test]
fn a_chosen_secret_has_24_to_64_bytes() {
    let is_taken = |bytes| {
        signing_secret(&format!("whsec_{}", BASE64_STANDARD.encode(vec![7; bytes]))).is_ok()
    };
    assert_eq!([23, 24, 64, 65].map(is_taken), [false, true, true, false]);
}

#[test]
fn saving_a_chosen_secret_rotates_to_it_once_and_only_an_earlier_end_changes_the_overlap() {
    let mut given = webhook();
    (given.secrets.signing, given.secrets.chosen_fingerprint) =
        (sealed("chosen"), Some("f".into()));
    let saved = given.replacing(Some(&webhook()), SIGNED, Editor::Key, false).unwrap();
    assert_eq!(signers(&saved, 0), ["chosen", "signing"]);
    assert_eq!(given.replacing(Some(&saved), SIGNED, Editor::Key, false).unwrap(), saved);

    let again = |overlap| match saved.rotated(
        Sealed("x".into()),
        Some("f".into()),
        Some(overlap),
        time(10),
    ) {
        Ok(Rotation::To(next)) => Some((next.updated_at, next.secrets.retiring.map(|it| it.until))),
        _ => None,
    };
    let expected = [None, Some((time(10), Some(time(70)))), Some((time(10), None))];
    assert_eq!([86_390, 60, 0].map(again), expected);
}

#[test]
fn work_suits_a_destination_only_while_that_has_the_kind_of_channel_it_was_made_for() {
    let (text, payload, owed) = (Content::plain("Hello"), json("{}"), obligation());
    let notice = Delivery { cancels: Some(obligation().id), ..delivery() };
    for (outgoing, expected) in [
        (delivery().as_outgoing(&text), [true, true, false]),
        (super::mail::mail().as_outgoing(&text), [false, false, true]),
        (notice.as_outgoing(&text), [true, false, false]),
        (owed.as_outgoing(&payload), [true, false, false]),
    ] {
        assert_eq!([webhook(), chat_hook(), email()].map(|to| outgoing.suits(&to)), expected);
    }
}
