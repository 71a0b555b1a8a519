//! What staff can find and count without changing anything.

use serde_json::{Value, json};

use super::{Outage, RECOVERIES, counts};
use crate::support::{Answer, Receiver, Stack, column, seed, text};
use rhythm::domain::delivery::Delivery;

#[tokio::test]
async fn a_viewer_can_make_a_dry_run_and_no_other() {
    let outage = Outage::of("rec-viewer", 3).await;
    let viewer = outage.stack.staff("viewer");
    viewer.post(RECOVERIES, outage.request(json!({}))).await.problem(403, "forbidden");
    let dry_run = outage.request(json!({"dry_run": true, "reason": null}));
    let started = viewer.post(RECOVERIES, dry_run).await.expect(202);
    let done = outage.until_done(&format!("{RECOVERIES}/{}", text(&started["id"]))).await;
    assert_eq!(counts(&done), json!({"total": 3, "acted": 2, "left_alone": 1}));
}

#[tokio::test]
async fn a_record_is_found_by_any_of_its_ids_or_a_likely_spelling_of_its_reference() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let tenant = stack.tenant().await;
    tenant.webhook("one", &receiver.url).await;
    tenant.webhook("two", &receiver.url).await;
    let to = json!([{"destination": "one"}, {"destination": "two"}]);
    let body = json!({"to": to, "text": "Shipped", "reference": "parcel-73519"});
    let sent = tenant.post("/v1/notifications", body).await.expect(202);
    let [first, second] = [0, 1].map(|position| text(&sent["deliveries"][position]["id"]));
    let order = tenant.oblige("one", "order-73520").await;
    let about_it = json!({"to": [{"destination": "one"}], "text": "Ordered", "reference": order});
    let about_it = tenant.submit(about_it).await;

    for (typed, mut expected) in [
        (second, vec![second]),
        (&format!("{}/{}", tenant.id, first.to_uppercase()), vec![first]),
        (text(&sent["id"]), vec![first, second]),
        (&order, vec![&order, &about_it]),
        ("Parcel%20%2373519", vec![first, second]),
        ("dlv_00000000000000000000000000_00", vec![]),
    ] {
        let found = stack.staff("viewer").all(&format!("/v1/hq/search?q={typed}")).await;
        let id = |it: &Value| text(&it[text(&it["kind"])]["id"]).to_owned();
        let mut ids: Vec<_> = found.iter().map(id).collect();
        ids.sort();
        expected.sort();
        assert_eq!(ids, expected, "{typed}");
    }
}

#[tokio::test]
async fn a_list_without_content_audits_no_read() {
    let outage = Outage::of("rec-outline", 2).await;
    let key =
        json!({"scopes": ["manage"], "emergency": true, "reason": "It was seeded without one"});
    let key = outage
        .stack
        .staff("admin")
        .post("/v1/hq/workspaces/rec-outline/keys", key)
        .await
        .expect(201);
    let (tenant, viewer) = (outage.stack.caller(key["key"].as_str()), outage.stack.staff("viewer"));
    tenant
        .post("/v1/access-grants", json!({"expires_in_seconds": 600, "reason": "Ticket"}))
        .await
        .expect(201);
    let reads = async || tenant.all("/v1/audit?action=content.read").await.len();
    let lists =
        ["/v1/hq/workspaces/rec-outline/deliveries?", "/v1/hq/dead-letters?workspace=rec-outline"];
    for list in &lists {
        assert_eq!(
            column(&viewer.all(&format!("{list}&content=false")).await, "content"),
            json!([null, null])
        );
    }
    assert_eq!(reads().await, 0);
    for list in &lists {
        assert!(viewer.all(list).await.iter().all(|it| it["content"]["text"].is_string()));
    }
    assert_eq!(reads().await, 2);
}

#[tokio::test]
async fn a_key_that_only_sends_never_sees_what_staff_did() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let tenant = stack.tenant().await;
    tenant.webhook("alerts", &receiver.url).await;
    let sender = tenant.key(json!({"scopes": ["send"]})).await;
    let submit = async || {
        let request = sender.request("POST", "/v1/notifications").header("idempotency-key", "once");
        let body = json!({"to": [{"destination": "alerts"}], "text": "Shipped"});
        Answer::to(request.json(&body)).await.expect(202)["deliveries"][0].take()
    };
    let id = text(&submit().await["id"]).to_owned();
    tenant.delivery_in("sent", &id).await;
    let (seeder, workspace) = (&stack.seeder, stack.seeder.workspace(&tenant.id));
    let failed = seeder.delivery(&workspace, Default::default(), &seed::outage_report(1));
    seeder.store(&[Delivery { id: id.parse().unwrap(), ..failed }.into()]).await;
    let retry = format!("{}/deliveries/{id}/retry", tenant.hq);
    stack.staff("operator").post(&retry, json!({"reason": "Mended"})).await.expect(202);

    assert_eq!(tenant.delivery_in("sent", &id).await["actions"][0]["reason"], "Mended");
    assert_eq!(submit().await["actions"], json!([]));
}
