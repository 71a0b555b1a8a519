//! Whatever the text, each channel's message is valid, within limits, and inert.

use proptest::prelude::*;
use rhythm::adapters::channels::{self, CHANNELS, Envelope, Opened, Request};
use rhythm::domain::content::Content;
use rhythm::domain::delivery::Delivery;
use rhythm::domain::outgoing::Outgoing;
use rhythm::domain::time::Time;

use super::schemas::{self, HOSTILE};
use super::{destination, seeded};
use crate::support::seed::SECRET;

pub fn render(channel: &str, content: &Content) -> Request {
    let to = destination(channel, false);
    let draft = Delivery::draft("dlv_1_00".parse().unwrap(), to.route(), Time(0));
    let delivery = Delivery { address: Some("ops@example.com".into()), ..draft };
    let secrets = Opened {
        url: Some("https://chat.example.com/hook?wait=false".into()),
        token: None,
        signing: vec![SECRET.into()],
        headers: None,
    };
    let envelope = Envelope {
        to: &to,
        secrets: &secrets,
        outgoing: Outgoing::Delivery(&delivery, content),
        now: Time(0),
    };
    channels::named(channel).unwrap().render(&envelope).unwrap()
}

/// Any characters, mixed with markup and with pieces of it, repeated up to about `bytes`.
fn any_text(bytes: usize) -> impl Strategy<Value = String> {
    let markup: Vec<_> = HOSTILE
        .split_inclusive([' ', '<', '@', '('])
        .chain(["\\", "\r\n", "=?", "\u{1}", "\""])
        .map(str::to_owned)
        .collect();
    let piece = prop_oneof![any::<char>().prop_map(String::from), prop::sample::select(markup)];
    (prop::collection::vec(piece, 1..20), prop_oneof![3 => Just(0), 1 => 0..bytes]).prop_map(
        move |(pieces, length)| {
            let text = pieces.concat();
            text.repeat((length / text.len()).max(1))
        },
    )
}

fn any_content() -> impl Strategy<Value = Content> {
    let link = any_text(700).prop_map(|rest| format!("https://example.com/?{rest}"));
    (any_text(62_000), prop::option::of(any_text(1024)), prop::option::of(link))
        .prop_map(|(text, title, link)| Content { title, link, ..Content::plain(text) })
        .prop_filter("intake refuses it", |content| content.check().is_ok())
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn any_text_renders_valid_and_inert_on_every_channel(content in any_content()) {
        for channel in CHANNELS.iter().map(|channel| channel.name()) {
            match render(channel, &content) {
                Request::Post(post) if channel == "webhook" => {
                    let body: serde_json::Value = post.body.parse().unwrap();
                    prop_assert_eq!(&body["data"]["text"], &content.text);
                }
                Request::Post(post) => {
                    let checked = schemas::check(channel, &post.url, &post.body);
                    prop_assert!(checked.is_ok(), "{channel}: {checked:?} in {:.300}", post.body);
                }
                Request::Email(email) => {
                    prop_assert!((1..=200).contains(&email.subject.len()));
                    prop_assert!(!email.subject.contains(char::is_control) && !email.subject.contains("=?"));
                    let ours = ["<p", "</p>", "<br>", "<a href=\"http", "</a>"];
                    let html = email.html.to_lowercase();
                    let tags: usize = ours.iter().map(|tag| html.matches(tag).count()).sum();
                    prop_assert_eq!(html.matches('<').count(), tags);
                    prop_assert_eq!(html.matches("<p").count(), 1 + usize::from(content.link.is_some()));
                    prop_assert!(email.text.starts_with(&content.text));
                }
            }
        }
    }
}

pub fn shown(channel: &str, text: &str) -> String {
    let Request::Post(post) = render(channel, &Content::plain(text)) else { unreachable!() };
    schemas::check(channel, &post.url, &post.body).unwrap().remove(0)
}

#[test]
fn ordinary_text_is_left_as_it_is() {
    let text = "Order 8812-A (2 items) is late: write to ops@example.com.\n注文 ✅";
    for channel in ["slack", "teams", "discord", "google_chat"] {
        assert_eq!(shown(channel, text), text);
    }
}

#[test]
fn a_link_to_an_internal_host_is_not_given_to_discord_as_a_url() {
    let content =
        Content { link: Some("http://grafana:3000/d/1".into()), ..Content::plain("Alert") };
    let Request::Post(post) = render("discord", &content) else { unreachable!() };
    let embed = post.body.parse::<serde_json::Value>().unwrap()["embeds"][0].take();
    assert_eq!(
        embed,
        serde_json::json!({"title": "Link", "description": "http://grafana:3000/d/1"})
    );
}

#[test]
fn text_is_cut_after_escaping_visibly_and_only_when_it_has_to_be() {
    assert_eq!(shown("slack", &"&".repeat(2000)), "&amp;".repeat(2000));
    assert_eq!(shown("slack", &"&".repeat(2001)), "&amp;".repeat(1999) + "…");
    assert_eq!(shown("discord", &"*".repeat(1001)), "\\*".repeat(999) + "…");
    assert_eq!(shown("discord", &"😀".repeat(1001)), "😀".repeat(999) + "…");
}

#[test]
fn slack_gets_a_long_text_whole_in_sections_that_end_between_words() {
    for text in ["All work & no play.\n".repeat(375), "word ".repeat(1500), "&😀".repeat(1400)] {
        let Request::Post(post) = render("slack", &Content::plain(&text)) else { unreachable!() };
        let sections = schemas::check("slack", &post.url, &post.body).unwrap().split_off(1);
        assert_eq!(sections.concat().replace("&amp;", "&"), text);
        assert!(sections.iter().all(|it| it.ends_with(char::is_whitespace)) || text.contains('😀'));
    }
}

#[test]
fn no_section_ends_inside_a_url() {
    let signed = format!("https://example.com/orders?a=1&sig={}", "x".repeat(1700));
    for (before, url) in [
        ("word ".repeat(280), &*signed),
        ("注".repeat(2979) + "。", "https://example.com/orders/8812"),
    ] {
        let Request::Post(post) = render("slack", &Content::plain(before + url)) else {
            unreachable!()
        };
        let sections = schemas::check("slack", &post.url, &post.body).unwrap();
        assert_eq!(sections.last().unwrap().replace("&amp;", "&"), url);
    }
}

#[test]
fn a_pasted_link_loses_what_cannot_be_seen() {
    let content = Content {
        link: Some("\u{200b}https://example.com/a\u{200b}\u{a0}".into()),
        ..Content::plain("Hi")
    };
    content.check().unwrap();
    let Request::Post(post) = render("teams", &content) else { unreachable!() };
    assert!(post.body.contains("\"https://example.com/a\""), "{}", post.body);
}

#[test]
fn the_largest_card_fits_as_teams_counts_it() {
    for filler in ["x", "\"", "注"] {
        let (title, link) =
            ("\"".repeat(1024), format!("https://example.com/{}", "a".repeat(2028)));
        let content = Content {
            title: Some(title),
            link: Some(link),
            ..Content::plain(filler.repeat(20_000))
        };
        let Request::Post(post) = render("teams", &content) else { unreachable!() };
        // It has counted 24,453 bytes as 28,897, and takes 28,672.
        assert!(post.body.len() * 28_897 / 24_453 < 26_000, "{}", post.body.len());
        assert!(serde_json::json!(post.body).to_string().len() < 26_000);
    }
}

#[test]
fn the_schemas_refuse_text_that_was_not_escaped() {
    for channel in ["slack", "teams", "discord", "google_chat"] {
        let Request::Post(post) = render(channel, &Content::plain("PLACE")) else { unreachable!() };
        let live = if channel == "teams" { "<at>All</at>" } else { "<users/all>" };
        assert!(schemas::check(channel, &post.url, &post.body.replace("PLACE", live)).is_err());
    }
}
