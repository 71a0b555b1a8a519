//! A destination that is down, or gone.

use serde_json::{Value, json};

use super::{
    NO_RETRIES, notify_many, requests_for, tenant_with_hook, until_all_sent, until_health,
    until_waiting,
};
use crate::support::{
    Receiver, Stack, Tenant, assert_check_passes, column, eventually, list, text, until,
};

async fn go_down(tenant: &Tenant) -> Vec<String> {
    let attempted = notify_many(tenant, 10).await;
    until_health(tenant, |health| health["state"] == "down").await;
    attempted
}

#[tokio::test]
async fn an_outage_shows_in_hq_and_is_ridden_out_with_nobodys_help() {
    let (stack, receiver) = (Stack::start(&NO_RETRIES).await, Receiver::answering(503).await);
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    let mut attempted = go_down(&tenant).await;
    let backing_off = until_waiting(&tenant, &attempted[0], "backoff").await;
    assert!(backing_off["waiting"]["next_attempt_at"].is_string());

    stack.set_mapping("ConsumeDeliveryFunctionReleased", false).await;
    stack.set_mapping("ConsumeObligationFunctionReleased", false).await;
    // It goes as a probe if one is due, and otherwise makes those behind it wait.
    while until_health(&tenant, |_| true).await["held"] == 0 {
        attempted.push(tenant.notify("hook").await);
    }
    let obligation = tenant.oblige("hook", "order-1").await;
    let held = notify_many(&tenant, 30).await;
    until_health(&tenant, |health| health["held"].as_u64() >= Some(31)).await;
    assert_eq!(until_waiting(&tenant, &held[0], "down").await["attempts"], json!([]));
    let waiting = tenant.obligation_in("queued", &obligation).await;
    assert_eq!(
        (&waiting["waiting"]["reason"], &waiting["deadline"]),
        (&json!("down"), &Value::Null)
    );
    assert!(receiver.count() < attempted.len());

    let viewer = stack.staff("viewer");
    let [listed] = &viewer.all("/v1/hq/destinations").await[..] else { panic!("one is down") };
    assert_eq!(
        (&listed["workspace"], &listed["origin"]),
        (&json!(tenant.id), &json!(receiver.url))
    );
    assert_eq!(
        (&listed["health"]["state"], &listed["health"]["cause"]),
        (&json!("down"), &json!("unavailable"))
    );
    let origin = receiver.url.to_uppercase();
    for (filter, found) in [
        (format!("health=down&channel=webhook&workspace={}&origin={origin}/", tenant.id), 1),
        ("health=paced".into(), 0),
        ("channel=slack".into(), 0),
        ("workspace=another".into(), 0),
        ("origin=https://example.com".into(), 0),
    ] {
        assert_eq!(
            viewer.all(&format!("/v1/hq/destinations?{filter}")).await.len(),
            found,
            "{filter}"
        );
    }
    for filter in ["health=ok", "health=poorly", "channel=fax", "origin=example.com", "state=down"]
    {
        viewer.get(&format!("/v1/hq/destinations?{filter}")).await.problem(422, "invalid_field");
    }
    assert_check_passes(&stack.file()).await;

    receiver.answer(200);
    stack.set_mapping("ConsumeDeliveryFunctionReleased", true).await;
    stack.set_mapping("ConsumeObligationFunctionReleased", true).await;
    until_all_sent(&tenant, &[held, attempted].concat()).await;
    assert!(tenant.obligation_in("awaiting", &obligation).await["deadline"].is_string());

    until("HQ to show nothing", async || viewer.all("/v1/hq/destinations").await.is_empty()).await;
    assert_eq!(stack.logs().matches(r#""DestinationsDown":1"#).count(), 1);
}

#[tokio::test]
async fn held_work_is_exhausted_with_the_real_cause_when_its_hold_ends_and_can_be_retried() {
    let (stack, receiver) = (Stack::start(&NO_RETRIES).await, Receiver::answering(503).await);
    let tenant = tenant_with_hook(&stack, &receiver, json!({"hold_seconds": 2})).await;
    go_down(&tenant).await;
    // More than the probes can take.
    let held = notify_many(&tenant, 20).await;
    let operator = stack.staff("operator");
    let listed = eventually("the hold to end", async || {
        stack.invoke("DispatchFunction", json!({})).await;
        Some(operator.all("/v1/hq/dead-letters").await).filter(|listed| listed.len() >= 12)
    })
    .await;
    for delivery in &listed {
        assert_eq!(
            (&delivery["failure"]["cause"], &delivery["attempts"]),
            (&json!("unavailable"), &json!([]))
        );
        assert!(
            held.iter().any(|id| delivery["id"] == *id) && delivery["possibly_delivered"] == false
        );
    }

    let mended = Receiver::answering(200).await;
    tenant.destination("hook", json!({"channel": "webhook", "url": mended.url})).await;
    let id = text(&listed[0]["id"]);
    operator.post(&format!("{}/deliveries/{id}/retry", tenant.hq), json!({})).await.expect(202);
    tenant.delivery_in("sent", id).await;
    assert_eq!((requests_for(&receiver, id), requests_for(&mended, id)), (0, 1));
}

#[tokio::test]
async fn a_test_send_passes_down_and_its_success_opens_the_lane() {
    let (stack, receiver) = (Stack::start(&NO_RETRIES).await, Receiver::answering(503).await);
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    go_down(&tenant).await;
    stack.set_mapping("ConsumeDeliveryFunctionReleased", false).await;
    let held = notify_many(&tenant, 8).await;
    until_health(&tenant, |health| health["held"].as_u64() >= Some(7)).await;

    receiver.answer(200);
    let test = tenant.post("/v1/destinations/hook/test", json!({})).await.expect(202);
    tenant.delivery_in("sent", text(&test["id"])).await;
    until_health(&tenant, |health| health["state"] == "recovering").await;
    stack.set_mapping("ConsumeDeliveryFunctionReleased", true).await;
    until_all_sent(&tenant, &held).await;

    let refused =
        tenant.post("/v1/destinations/hook/test", json!({"address": "a@example.com"})).await;
    assert!(refused.problem(422, "invalid_field").starts_with("address"));
    tenant.post("/v1/destinations/other/test", json!({})).await.problem(404, "not_found");
}

#[tokio::test]
async fn one_failing_record_gets_eight_attempts_and_bad_requests_close_nothing() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(400).await);
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    for id in notify_many(&tenant, 12).await {
        assert_eq!(list(&tenant.delivery_in("failed", &id).await["attempts"]).len(), 8);
    }
    until_health(&tenant, |health| health["state"] == "ok").await;
}

#[tokio::test]
async fn a_chat_hook_that_is_gone_is_asked_no_more_until_it_is_saved_or_resumed() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(410).await);
    let tenant = stack.tenant().await;
    tenant.destination("hook", json!({"channel": "discord", "url": receiver.url})).await;
    for (requests, mend) in [(1, "resume"), (2, "save")] {
        tenant.delivery_in("failed", &tenant.notify("hook").await).await;
        until_health(&tenant, |health| health["state"] == "refusing").await;
        let unasked = tenant.delivery_in("failed", &tenant.notify("hook").await).await;
        assert_eq!(
            (&unasked["failure"]["reason"], &unasked["failure"]["cause"]),
            (&json!("rejected"), &json!("gone"))
        );
        assert_eq!(
            (column(list(&unasked["attempts"]), "status"), receiver.count()),
            (json!([]), requests)
        );
        let mended = match mend {
            "resume" => tenant.post("/v1/destinations/hook/resume", json!({})).await.expect(200),
            _ => tenant.destination("hook", json!({"channel": "discord"})).await,
        };
        assert_eq!(mended["health"]["state"], "ok");
    }

    // A receiver of webhooks may refuse single messages.
    let picky = Receiver::answering(410).await;
    tenant.destination("hook", json!({"channel": "webhook", "url": picky.url})).await;
    tenant.delivery_in("failed", &tenant.notify("hook").await).await;
    until_health(&tenant, |health| health["state"] == "refusing").await;
    picky.answer(200);
    tenant.delivery_in("sent", &tenant.notify("hook").await).await;
    until_health(&tenant, |health| health["state"] == "ok").await;
}

#[tokio::test]
async fn a_bare_404_closes_no_chat_hook_and_the_providers_own_word_is_announced() {
    let stack = Stack::shared().await;
    for (channel, own_word) in [
        ("slack", "channel_not_found"),
        ("discord", r#"{"code":10015}"#),
        ("teams", r#"{"error":{"code":"WorkflowNotFound"}}"#),
        ("google_chat", r#"{"error":{"code":404,"status":"NOT_FOUND"}}"#),
    ] {
        let (receiver, watcher) = (Receiver::answering(404).await, Receiver::answering(200).await);
        let tenant = stack.tenant().await;
        tenant.destination("hook", json!({"channel": channel, "url": receiver.url})).await;
        tenant.subscriber("watch", &watcher.url, &["rhythm.destination.down"]).await;
        tenant.delivery_in("failed", &tenant.notify("hook").await).await;
        until_health(&tenant, |health| health["state"] == "refusing").await;

        receiver.behave(move |_| async move { (axum::http::StatusCode::NOT_FOUND, own_word) });
        tenant.delivery_in("failed", &tenant.notify("hook").await).await;
        assert_eq!(receiver.count(), 2, "{channel}");
        assert_eq!(watcher.until_count(1).await[0].json()["type"], "rhythm.destination.down");
        tenant.delivery_in("failed", &tenant.notify("hook").await).await;
        assert_eq!((receiver.count(), watcher.count()), (2, 1), "{channel}");
    }
}
