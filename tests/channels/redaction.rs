//! However a reply spells a secret, what is stored of it does not hold that.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use proptest::prelude::*;
use rhythm::adapters::channels::Opened;
use rhythm::adapters::outbound::redaction::redacted;

use super::seeded;

/// Each as a common library writes it.
#[derive(Clone, Copy, Debug)]
enum Encoder {
    Json,
    /// PHP's, with `\/`.
    JsonWithSlashes,
    /// Go's and .NET's, with `\u002B`.
    JsonSafeForHtml,
    Html,
    HtmlDecimal,
    HtmlHexadecimal,
    HtmlNamed,
    Url,
    UrlInLowerCase,
    /// With `+` for a space.
    Form,
}

use Encoder::*;

const ENCODERS: [Encoder; 10] = [
    Json,
    JsonWithSlashes,
    JsonSafeForHtml,
    Html,
    HtmlDecimal,
    HtmlHexadecimal,
    HtmlNamed,
    Url,
    UrlInLowerCase,
    Form,
];

impl Encoder {
    fn spell(self, text: &str) -> String {
        let spell = |character: char| {
            let code = u32::from(character);
            match (self, character) {
                (_, 'a'..='z' | 'A'..='Z' | '0'..='9') => character.to_string(),
                (Json | JsonWithSlashes | JsonSafeForHtml, '"' | '\\') | (JsonWithSlashes, '/') => {
                    format!("\\{character}")
                }
                (JsonSafeForHtml, '<' | '>' | '&' | '\'' | '+' | '=' | '`') => {
                    format!("\\u{code:04X}")
                }
                (Html | HtmlNamed, '&') => "&amp;".into(),
                (Html | HtmlNamed, '<') => "&lt;".into(),
                (Html | HtmlNamed, '>') => "&gt;".into(),
                (Html | HtmlNamed, '"') => "&quot;".into(),
                (HtmlNamed, '/') => "&sol;".into(),
                (HtmlNamed, '+') => "&plus;".into(),
                (HtmlNamed, '=') => "&equals;".into(),
                (Html, '\'') | (HtmlDecimal, _) => format!("&#{code};"),
                (HtmlHexadecimal, _) => format!("&#x{code:X};"),
                (Form, ' ') => "+".into(),
                (Url | Form, _) => format!("%{code:02X}"),
                (UrlInLowerCase, _) => format!("%{code:02x}"),
                _ => character.to_string(),
            }
        };
        text.chars().map(spell).collect()
    }
}

/// Up to three encoders, one inside another.
fn encoders() -> impl Strategy<Value = Vec<Encoder>> {
    prop::collection::vec(prop::sample::select(&ENCODERS[..]), 0..=3)
}

fn spelled(secret: &str, encoders: &[Encoder]) -> String {
    encoders.iter().fold(secret.to_owned(), |text, encoder| encoder.spell(&text))
}

fn with_header(value: &str) -> Opened {
    Opened { headers: Some(format!("X-Api-Key: {value}").into()), ..Opened::default() }
}

proptest! {
    #![proptest_config(seeded(2000))]

    #[test]
    fn a_key_is_hidden_whole_wherever_it_was_kept(key in "[A-Za-z0-9][A-Za-z0-9+/_.~-]{10,80}={0,2}", encoders in encoders()) {
        let reply = format!("The key ({}) is wrong", spelled(&key, &encoders));
        let url = format!("https://example.com/in?key={}", Url.spell(&key));
        for secrets in [
            with_header(&key),
            with_header(&format!("Bearer {key}")),
            Opened { token: Some(key.as_str().into()), ..Opened::default() },
            Opened { url: Some(url.into()), ..Opened::default() },
        ] {
            prop_assert_eq!(redacted(&reply, &secrets), "The key ([secret]) is wrong", "{}", reply);
        }
    }

    /// Such a value can hold escapes of its own, and what is around it can run into them.
    #[test]
    fn no_value_of_a_header_is_kept(value in "[!-~][ -~]{4,60}[!-~]", encoders in encoders(), around in "[\"'%&\\\\ ]?") {
        let quoted = spelled(&value, &encoders);
        let stored = redacted(&format!("Got {around}{quoted}{around}, sorry"), &with_header(&value));
        let kept = stored.replace("[secret]", "").len() - "Got , sorry".len();
        prop_assert!(!stored.contains(&quoted) && kept < quoted.len() / 2, "{quoted} became {stored}");
    }
}

#[test]
fn a_part_a_short_value_and_a_login_are_hidden_and_the_rest_of_the_reply_is_kept() {
    let secrets = Opened {
        url: Some(
            "https://jo:p%40ss-word@chat.example.com/hooks/T0AAAA/abcdefgh123?sig=zyxwvuts%2B987"
                .into(),
        ),
        token: Some("xoxb-1".into()),
        signing: Vec::new(),
        headers: Some("Authorization: Bearer sk_live_0123456789abcdef\nX-Pin: 4711".into()),
    };
    let login = format!("Basic {}", BASE64_STANDARD.encode("jo:p@ss-word"));
    for (reply, stored) in [
        ("No /hooks/T0AAAA/abcdefgh123 here", "No [secret] here"),
        ("sig zyxwvuts+987, token xoxb-1, pin 4711", "sig [secret], token [secret], pin [secret]"),
        ("Unknown key 'SK_LIVE_01234567…'", "Unknown key '[secret]…'"),
        (&login, "Basic [secret]"),
        ("Wrong password p@ss-word", "Wrong password [secret]"),
        (
            "chat.example.com: Bearer authentication failed at 100% & \\u00e9",
            "chat.example.com: Bearer authentication failed at 100% & \\u00e9",
        ),
    ] {
        assert_eq!(redacted(reply, &secrets), stored);
    }
}

#[test]
fn a_password_a_cookie_and_other_encodings_are_hidden_and_ordinary_words_are_not() {
    let login = BASE64_STANDARD.encode("bob:hunter2");
    let secrets = Opened {
        url: Some("https://example.com/webhook?pw=letmein".into()),
        headers: Some(
            format!(
                "Authorization: Basic {login}\nCookie: a=1; sid=s3cr3t9\nX-Dry: false\nX-Team: ship"
            )
            .into(),
        ),
        ..Opened::default()
    };
    let in_utf16: String = "Not s3cr3t9".chars().flat_map(|it| [it, '\0']).collect();
    let ordinary = r#"{"ok":false,"error":"Invalid webhook signature for a shipment"}"#;
    for (reply, stored) in [
        ("Neither hunter2, letmein nor s3cr3t9", "Neither [secret], [secret] nor [secret]"),
        (&in_utf16, "Not [secret]"),
        (&format!("Not {}", BASE64_STANDARD.encode("s3cr3t9")), "Not [secret]"),
        (ordinary, ordinary),
    ] {
        assert_eq!(redacted(reply, &secrets), stored);
    }
}
