//! Erasing by address and by reference.

use std::sync::Arc;

use axum::http::StatusCode;
use rhythm::domain::sending::Report;
use rhythm::store::item::Item;
use serde_json::{Value, json};
use tokio::sync::Notify;

use super::{assert_none, erase, holders_of, large, old_dead_letter};
use crate::support::mail::ses_event;
use crate::support::shop::Shop;
use crate::support::stack::NEWER_FORMAT;
use crate::support::{Answer, Receiver, Stack, column, list, text};

#[tokio::test]
async fn an_address_goes_from_every_record_and_other_recipients_keep_what_they_share() {
    const JO: &str = "jo.erase-a@example.org";
    let stack = Stack::shared().await;
    let (tenant, neighbour) = (stack.tenant().await, stack.tenant().await);
    for tenant in [&tenant, &neighbour] {
        tenant.mail_from("shop@example.com").await;
    }
    let to = |address: &str| json!({"destination": "mail", "address": address});
    let receipt = json!({"to": [to(&JO.to_uppercase())], "text": "erase-a", "html": large("erase-a"), "unsubscribe_url": "https://shop.example/erase-a"});
    let receipt = tenant.submit(receipt).await;
    let newsletter = json!({"to": [to(JO), to("sam@example.org")], "text": large("keep-a")});
    let newsletter =
        tenant.post("/v1/notifications", newsletter).await.expect(202)["deliveries"].take();
    let [jos, sams] = [0, 1].map(|position| text(&newsletter[position]["id"]));
    for id in [&receipt, jos, sams] {
        tenant.delivery_in("sent", id).await;
    }
    stack.report(&ses_event("", &tenant.id, &receipt, JO)).await;
    let refused = tenant.mail_to(JO, "erase-a").await;
    tenant.delivery_in("failed", &refused).await;
    let old = old_dead_letter(&stack, &tenant, "erase-a", |it| {
        (it.channel, it.address) = ("email".into(), Some(JO.into()))
    })
    .await;
    let expired = old_dead_letter(&stack, &tenant, "erase-a", |it| {
        (it.address, it.keep_until) = (Some(JO.into()), Some(it.created_at));
    });
    expired.await;
    tenant.post("/v1/destinations/mail/pause", json!({})).await.expect(200);
    let held = tenant.mail_to(JO, &large("erase-a")).await;
    tenant.until(&format!("/v1/deliveries/{held}"), |it| it["waiting"]["reason"] == "paused").await;
    assert_eq!(holders_of(&stack, "erase-a").await.len(), 9);

    let counts = erase(&tenant, json!({"address": " Jo.Erase-A@Example.org\r\n"})).await;
    assert_eq!(counts, json!({"erased": 5, "withdrawn": 2, "shared": 1}));
    assert_none(holders_of(&stack, "erase-a").await);
    assert!(!stack.logs().to_lowercase().contains("erase-a"));

    let fact = tenant.delivery_in("sent", &receipt).await;
    assert_eq!(
        (&fact["content"], &fact["address"], &fact["bounce"]["kind"]),
        (&Value::Null, &Value::Null, &json!("hard"))
    );
    assert!(fact["erased_at"].is_string() && list(&fact["attempts"]).len() == 1);
    assert_eq!(tenant.delivery_in("sent", jos).await["content"], Value::Null);
    assert_eq!(tenant.delivery_in("sent", sams).await["content"]["text"], large("keep-a"));
    tenant
        .post(&format!("/v1/deliveries/{old}/retry"), json!({}))
        .await
        .problem(409, "not_exhausted");
    let resend = tenant.post(&format!("/v1/deliveries/{refused}/resend"), json!({})).await;
    assert!(resend.problem(409, "not_resendable").contains("erased"));

    // A later report brings nothing back, and the address stays suppressed.
    stack.report(&ses_event("-complaint", &tenant.id, &receipt, JO)).await;
    assert_none(holders_of(&stack, "erase-a").await);
    assert_eq!(
        column(&tenant.all(&format!("/v1/suppressions?address={JO}")).await, "kind"),
        json!(["complaint"])
    );
    tenant.post("/v1/destinations/mail/resume", json!({})).await.expect(200);
    let later = tenant.delivery_in("failed", &tenant.mail_to(JO, "Again").await).await;
    assert_eq!(later["failure"]["cause"], "address_suppressed");
    assert_eq!(stack.mails_saying("erase-a").await, 1);

    let theirs = neighbour.mail_to("sam@example.org", &large("keep-b")).await;
    assert_eq!(erase(&tenant, json!({"address": "sam@example.org"})).await, json!({"erased": 1}));
    assert_none(holders_of(&stack, "keep-a").await);
    assert_eq!(neighbour.delivery_in("sent", &theirs).await["content"]["text"], large("keep-b"));
}

#[tokio::test]
async fn a_reference_goes_with_its_copies_and_an_open_obligation_is_only_counted() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let (stack, tenant) = (&shop.stack, &shop.tenant);
    let quoting = Receiver::doing(|request| async move { (StatusCode::GONE, request.body) }).await;
    tenant.subscriber("hook", &quoting.url, &["rhythm.obligation.*"]).await;
    let notify = async |reference, mark| {
        let id = tenant.submit(json!({"to": [{"destination": "hook"}], "text": large(mark), "reference": reference})).await;
        tenant.delivery_in("failed", &id).await;
        id
    };
    let (rejected, other) =
        (notify("order-1", "erase-r").await, notify("order-10", "keep-r").await);
    let copy =
        tenant.post(&format!("/v1/deliveries/{rejected}/resend"), json!({})).await.expect(202);
    tenant.delivery_in("failed", text(&copy["id"])).await;
    old_dead_letter(stack, tenant, "erase-r", |it| it.reference = Some("order-1".into())).await;

    let order =
        json!({"reference": "order-1", "destination": "warehouse", "payload": large("erase-r")});
    let id =
        text(&tenant.post("/v1/obligations", order.clone()).await.expect(202)["id"]).to_owned();
    tenant.obligation_in("awaiting", &id).await;
    let counts = erase(tenant, json!({"reference": "order-1"})).await;
    assert_eq!(counts, json!({"erased": 3, "withdrawn": 1, "open_obligations": 1}));
    assert_eq!(shop.read(&id).await["content"]["payload"], large("erase-r"));

    let report = |note| json!({"status": "fulfilled", "generation": 1, "note": note, "result": {"to": note}});
    shop.say(&id, report("erase-r")).await.expect(200);
    let outcome = tenant.all("/v1/deliveries?reference=order-1").await.remove(0);
    assert_eq!(
        tenant.delivery_in("failed", text(&outcome["id"])).await["content"]["data"]["result"]["to"],
        "erase-r"
    );
    assert_eq!(erase(tenant, json!({"reference": " order-1 "})).await, json!({"erased": 2}));
    assert_eq!(shop.say(&id, report("erase-r, again")).await.expect(200)["state"], "fulfilled");
    assert!(
        tenant.post("/v1/obligations", order).await.problem(409, "wrong_state").contains("erased")
    );
    assert_none(holders_of(stack, "erase-r").await);

    assert_eq!(tenant.all("/v1/deliveries?reference=order-1").await.len(), 4);
    let whole = tenant.delivery_in("failed", &other).await;
    assert!(
        whole["content"]["text"] == large("keep-r")
            && text(&whole["attempts"][0]["reply"]).contains("keep-r")
    );
    for records in ["deliveries", "obligations"] {
        assert!(
            stack.staff("viewer").all(&format!("{}/check/{records}", tenant.hq)).await.is_empty()
        );
    }
}

#[tokio::test]
async fn an_erasure_waits_for_a_send_that_is_under_way_and_keeps_nothing_of_its_reply() {
    let stack = Stack::shared().await;
    let (tenant, release) = (stack.tenant().await, Arc::new(Notify::new()));
    let released = release.clone();
    let receiver = Receiver::doing(move |request| {
        let released = released.clone().notified_owned();
        async move {
            released.await;
            (StatusCode::SERVICE_UNAVAILABLE, request.body)
        }
    });
    let receiver = receiver.await;
    tenant.webhook("hook", &receiver.url).await;
    old_dead_letter(&stack, &tenant, "erase-w", |it| it.reference = Some("order-1".into())).await;
    let id = tenant
        .submit(json!({"to": [{"destination": "hook"}], "text": "erase-w", "reference": "order-1"}))
        .await;
    receiver.until_count(1).await;

    let started = tenant.post("/v1/erasures", json!({"reference": "order-1"})).await.expect(202);
    let path = format!("/v1/erasures/{}", text(&started["id"]));
    assert_eq!(tenant.until(&path, |it| it["counts"]["erased"] != 0).await["state"], "running");
    receiver.answer(503);
    release.notify_waiters();
    tenant.until(&path, |it| it["state"] == "done").await;
    assert!(tenant.delivery_in("failed", &id).await["erased_at"].is_string());
    assert_none(holders_of(&stack, "erase-w").await);
}

#[tokio::test]
async fn bad_input_is_refused_a_repeat_starts_nothing_and_an_unreadable_record_halts_it() {
    let stack = Stack::shared().await;
    let tenant = stack.tenant().await;
    for (body, field) in [
        (json!({}), "address"),
        (json!({"address": "jo"}), "address"),
        (json!({"reference": " "}), "reference"),
        (json!({"address": "jo@example.org", "reference": "a"}), "reference"),
    ] {
        assert_eq!(tenant.post("/v1/erasures", body).await.invalid_field(), field);
    }

    let newer = Item::from(stack.seeder.delivery(
        &stack.seeder.workspace(&tenant.id),
        Default::default(),
        &Report::DELIVERED,
    ));
    stack.store_in_format(&newer, NEWER_FORMAT).await;
    let keyed = async |address: &str| {
        let request = tenant.request("POST", "/v1/erasures").header("idempotency-key", "once");
        Answer::to(request.json(&json!({"address": address}))).await
    };
    let id = keyed("jo@example.org").await.expect(202)["id"].take();
    assert_eq!(keyed("Jo@example.org").await.expect(202)["id"], id);
    keyed("sam@example.org").await.problem(422, "idempotency_mismatch");
    let halted =
        tenant.until(&format!("/v1/erasures/{}", text(&id)), |it| it["state"] == "halted").await;
    assert_eq!(
        (&halted["counts"]["unreadable"], tenant.all("/v1/erasures").await.len()),
        (&json!(1), 1)
    );
    stack.remove(&newer.key()).await;
}

#[tokio::test]
async fn a_mail_that_says_the_data_is_erased_goes_though_the_erasure_is_still_running() {
    let stack = Stack::start(&[]).await;
    let tenant = stack.tenant().await;
    tenant.mail_from("shop@example.com").await;
    tenant.post("/v1/destinations/mail/pause", json!({})).await.expect(200);
    stack.set_mapping("RecoverFunctionQueue", false).await;
    tenant.mail_to("jo@example.org", "Before the erasure").await;
    let erasure =
        tenant.post("/v1/erasures", json!({"address": "jo@example.org"})).await.expect(202);
    let after = tenant.mail_to("jo@example.org", "Your data is erased").await;

    stack.invoke("RecoverFunction", json!({})).await;
    tenant
        .until(&format!("/v1/erasures/{}", text(&erasure["id"])), |it| it["state"] == "done")
        .await;
    tenant.post("/v1/destinations/mail/resume", json!({})).await.expect(200);
    let ended = tenant
        .until(&format!("/v1/deliveries/{after}"), |it| {
            it["state"] == "sent" || it["state"] == "failed"
        })
        .await;
    assert_eq!(ended["state"], "sent");
    assert_eq!(
        [
            stack.mails_saying("Before the erasure").await,
            stack.mails_saying("Your data is erased").await
        ],
        [0, 1]
    );
}
