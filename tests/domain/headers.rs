//! The headers that a workspace may add to its webhooks.

use rhythm::domain::headers::{Headers, pairs};
use rhythm::domain::refusal::Refusal;

use super::fixtures::*;

fn checked(given: &[(&str, &str)]) -> Result<Option<Headers>, Refusal> {
    Headers::check(&given.iter().map(|(name, value)| (name.to_string(), (*value).into())).collect())
}

#[test]
fn headers_are_kept_as_given_without_the_space_around_them() {
    let headers = checked(&[(" X-Key ", " a: b "), ("Y_1.z", "c")]).unwrap().unwrap();
    assert_eq!(headers.names, ["X-Key", "Y_1.z"]);
    assert_eq!(Vec::from_iter(pairs(&headers.lines)), [("X-Key", "a: b"), ("Y_1.z", "c")]);
    assert!(checked(&[]).unwrap().is_none());
}

#[test]
fn a_header_is_refused_by_name_if_it_is_ours_malformed_or_repeated() {
    for (name, value) in [
        ("Host", "a"),
        ("Webhook_Id", "a"),
        ("two words", "a"),
        ("", "a"),
        ("x-a", " "),
        ("x-a", "a\nb"),
        ("x-a", "é"),
    ] {
        assert_eq!(invalid_field(checked(&[(name, value)])), Some(format!("headers.{name}")));
    }
    assert_eq!(invalid_field(checked(&[("X-A", "1"), ("x-a", "2")])), Some("headers.x-a".into()));
}

#[test]
fn there_are_at_most_20_headers_of_4096_bytes_in_all() {
    let names = Vec::from_iter((0..22).map(|number| format!("x-{number}")));
    let so_many = |count| checked(&Vec::from_iter(names[..count].iter().map(|it| (&**it, "a"))));
    assert_eq!([20, 21, 22].map(|count| so_many(count).is_ok()), [true, false, false]);
    let so_long = |bytes: usize| checked(&[("x", &"a".repeat(bytes - "x: ".len()))]);
    assert_eq!([4096, 4097].map(|bytes| so_long(bytes).is_ok()), [true, false]);
}
