//! Typed events, and who gets them.

use serde_json::{Value, json};

use super::emit;
use crate::support::{Answer, Receiver, Stack, column, list, text};

#[tokio::test]
async fn an_event_reaches_exactly_its_subscribers_with_its_own_type_and_data() {
    let (tenant, receiver) = (Stack::shared().await.tenant().await, Receiver::answering(200).await);
    for (name, patterns) in [
        ("all", &["*"][..]),
        ("exact", &[" Order.Paid "]),
        ("none", &[]),
        ("other", &["order", "orders.*", "order.paid.late", "rhythm.*"]),
        ("prefix", &["refund.made", "order.*"]),
    ] {
        tenant.subscriber(name, &format!("{}/{name}", receiver.url), patterns).await;
    }
    let chat = json!({"channel": "slack", "url": format!("{}/room", receiver.url), "event_types": ["order.*"]});
    tenant.destination("room", chat).await;

    let body = r#"{"type": "order.paid", "data": {"z": 12345678901234567890.10, "a": "é"}}"#;
    let event = Answer::to(tenant.request("POST", "/v1/events").body(body)).await.expect(202);
    let deliveries = list(&event["deliveries"]);
    assert_eq!(column(deliveries, "destination"), json!(["all", "exact", "prefix", "room"]));
    for request in receiver.until_count(4).await {
        if request.uri.path() == "/room" {
            assert!(request.body.contains("order.paid") && !request.body.contains("1234"));
            continue;
        }
        assert_eq!(request.json()["type"], "order.paid");
        assert!(request.body.ends_with(r#""data":{"z":12345678901234567890.10,"a":"é"}}"#));
    }
    tenant.delivery_in("sent", text(&deliveries[0]["id"])).await;

    let addressed = json!({"type": "order.paid", "data": 1, "to": [{"destination": "none"}]});
    let addressed = tenant.post("/v1/events", addressed).await.expect(202);
    assert_eq!(column(list(&addressed["deliveries"]), "destination"), json!(["none"]));

    tenant.delete("/v1/destinations/all").await.expect(204);
    tenant.patch("/v1/destinations/exact", json!({"event_types": null})).await.expect(200);
    let later = emit(&tenant, "ORDER.paid", Value::Null).await;
    assert_eq!(column(list(&later["deliveries"]), "destination"), json!(["prefix", "room"]));
}

#[tokio::test]
async fn an_event_that_nobody_wants_is_accepted_and_a_repeat_of_it_goes_nowhere() {
    let (tenant, receiver) = (Stack::shared().await.tenant().await, Receiver::answering(200).await);
    let keyed = async |key: &str, data: u32| {
        let request = tenant.request("POST", "/v1/events").header("idempotency-key", key);
        Answer::to(request.json(&json!({"type": "order.paid", "data": data}))).await
    };
    let unwanted = keyed("first", 1).await.expect(202);
    assert_eq!((&unwanted["deliveries"], &unwanted["summary"]["total"]), (&json!([]), &json!(0)));

    tenant.subscriber("hook", &receiver.url, &["*"]).await;
    assert_eq!(keyed("first", 1).await.expect(202), unwanted);
    let wanted = keyed("second", 2).await.expect(202);
    assert_eq!(keyed("second", 2).await.expect(202)["id"], wanted["id"]);
    keyed("second", 3).await.problem(422, "idempotency_mismatch");
    assert_eq!(tenant.all("/v1/deliveries").await.len(), 1);
    assert_eq!(receiver.until_count(1).await[0].json()["data"], 2);
}

#[tokio::test]
async fn a_bad_type_and_a_twenty_sixth_subscriber_are_refused_by_name() {
    let tenant = Stack::shared().await.tenant().await;
    let too_long = "a".repeat(129);
    for bad in ["notification", "Obligation.Cancelled", "rhythm.x", "", "a..b", "a b", &too_long] {
        let refused = tenant.post("/v1/events", json!({"type": bad, "data": {}})).await;
        assert_eq!(refused.invalid_field(), "type", "{bad}");
    }

    let hook = |pattern| json!({"channel": "webhook", "url": "http://127.0.0.1:9", "event_types": [pattern]});
    for bad in ["order*", "*.paid", "obligation", "rhythm.order.*"] {
        assert_eq!(
            tenant.put("/v1/destinations/x", hook(bad)).await.invalid_field(),
            "event_types[0]"
        );
    }
    for number in 0..25 {
        tenant.destination(&format!("hook-{number}"), hook("*")).await;
    }
    assert_eq!(tenant.put("/v1/destinations/x", hook("*")).await.invalid_field(), "event_types");
    tenant.get("/v1/destinations/x").await.problem(404, "not_found");
    tenant.destination("hook-0", hook("order.*")).await;
    tenant.delete("/v1/destinations/hook-1").await.expect(204);
    tenant.destination("x", hook("*")).await;
}

#[tokio::test]
async fn an_event_that_nobody_subscribes_to_is_not_called_sent() {
    let (tenant, hook) = (Stack::shared().await.tenant().await, Receiver::answering(200).await);
    tenant.subscriber("hook", &hook.url, &["order.*"]).await;
    let [heard, unheard] = ["order.paid", "odrer.paid"].map(|it| json!({"type": it, "data": {}}));
    let accepted = tenant.post("/v1/events", unheard.clone()).await.expect(202);
    assert_eq!(accepted["summary"]["state"], "no_subscribers");
    assert_eq!(
        tenant.get(&format!("/v1/notifications/{}", text(&accepted["id"]))).await.expect(200),
        accepted
    );

    let results =
        tenant.post("/v1/events/batch", json!({"items": [heard, unheard]})).await.expect(200);
    let shown =
        [0, 1].map(|it| json!([results["items"][it]["deliveries"], results["items"][it]["state"]]));
    assert_eq!(shown, [json!([1, null]), json!([0, "no_subscribers"])]);
}
