//! Addresses and names as people paste them.

use serde_json::json;

use crate::support::Stack;

#[tokio::test]
async fn what_cannot_be_seen_in_an_address_is_dropped_or_named() {
    let tenant = Stack::shared().await.tenant().await;
    assert_eq!(
        tenant.mail_from("\u{feff}Shop <shop@example.com>\u{200e}").await["from"],
        "Shop <shop@example.com>"
    );
    for address in
        ["\u{200b}jo@example.org", "\u{202a}jo@example.org\u{202c}", "jo@example.org\r\n"]
    {
        let id = tenant.mail_to(address, "Hello").await;
        assert_eq!(tenant.delivery_in("sent", &id).await["address"], "jo@example.org");
    }
    let cyrillic = json!({"to": [{"destination": "mail", "address": "j\u{43e}@example.org"}], "text": "Hello"});
    assert!(
        tenant
            .post("/v1/notifications", cyrillic)
            .await
            .problem(422, "invalid_field")
            .contains("U+043E")
    );
}

#[tokio::test]
async fn a_name_in_a_headers_code_is_refused_since_readers_would_see_the_code() {
    let tenant = Stack::shared().await.tenant().await;
    tenant.mail_from("shop@example.com").await;
    for (field, name) in
        [("from", "=?UTF-8?B?Q2Fmw6k=?="), ("reply_to", "\"Le =?iso-8859-1?q?Caf=E9?=\"")]
    {
        let change = json!({field: format!("{name} <shop@example.com>")});
        assert_eq!(tenant.patch("/v1/destinations/mail", change).await.invalid_field(), field);
    }
}

#[tokio::test]
async fn one_unsubscribe_url_goes_to_one_address() {
    let tenant = Stack::shared().await.tenant().await;
    tenant.mail_from("shop@example.com").await;
    tenant.webhook("hook", "http://127.0.0.1:9").await;
    let with = async |another| {
        let to = json!([{"destination": "mail", "address": "jo@example.org"}, another]);
        let body = json!({"to": to, "text": "News", "unsubscribe_url": "https://example.com/u/jo", "send_by": "2020-01-01T00:00:00Z"});
        tenant.post("/v1/notifications", body).await
    };
    assert_eq!(
        with(json!({"destination": "mail", "address": "al@example.org"})).await.invalid_field(),
        "unsubscribe_url"
    );
    with(json!({"destination": "hook"})).await.expect(202);
}
