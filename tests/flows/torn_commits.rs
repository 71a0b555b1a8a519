//! DynamoDB can show one item of a transaction before another, and nothing is lost by that.

use serde_json::json;

use crate::support::events::noise;
use crate::support::proxy::{Fault, Proxy};
use crate::support::{Answer, Receiver, until};

/// Reads miss these partitions until a condition names one, since that waits for their transaction.
fn keep_behind(proxy: &Proxy, partitions: &'static str) {
    let mut is_behind = true;
    proxy.inject(move |operation, request| {
        let actions = request["TransactItems"].as_array().into_iter().flatten();
        is_behind &=
            !actions.into_iter().any(|it| it["ConditionCheck"].to_string().contains(partitions));
        (is_behind && ["BatchGetItem", "Query"].contains(&operation))
            .then_some(Fault::Hide(partitions))
    });
}

#[tokio::test]
async fn a_message_that_comes_before_its_record_or_its_content_is_sent() {
    let (proxy, stack) = Proxy::with_stack(&[]).await;
    let (tenant, hook) = (stack.tenant().await, Receiver::answering(200).await);
    tenant.webhook("hook", &hook.url).await;
    let mut arrived = Vec::new();
    for partitions in ["DLV#", "CONTENT#"] {
        keep_behind(&proxy, partitions);
        let before = hook.count();
        tenant.submit(json!({"to": [{"destination": "hook"}], "text": noise(5000)})).await;
        stack.until_idle().await;
        arrived.push(hook.count() - before);
    }
    assert_eq!(arrived, [1, 1]);
}

#[tokio::test]
async fn a_wake_that_comes_before_its_row_leaves_the_lane_open() {
    let (proxy, stack) = Proxy::with_stack(&[]).await;
    let (tenant, hook) = (stack.tenant().await, Receiver::answering(200).await);
    tenant.webhook("hook", &hook.url).await;
    tenant.post("/v1/destinations/hook/pause", json!({})).await.expect(200);
    keep_behind(&proxy, "LANE#");
    tenant.notify("hook").await;
    tenant.until("/v1/destinations/hook", |it| it["health"]["held"] == 1).await;
    tenant.post("/v1/destinations/hook/resume", json!({})).await.expect(200);
    until("the lane to close", async || stack.is_idle().await && !stack.has_open_lanes().await)
        .await;
    stack.until_idle().await;
    assert_eq!(hook.count(), 1);
}

#[tokio::test]
async fn a_repeat_that_sees_only_part_of_the_first_request_gets_its_answer() {
    let (proxy, stack) = Proxy::with_stack(&[]).await;
    let (tenant, hook) = (stack.tenant().await, Receiver::answering(200).await);
    tenant.webhook("hook", &hook.url).await;
    for (path, body, partitions) in [
        ("/v1/notifications", json!({"to": [{"destination": "hook"}], "text": "Hello"}), "DLV#"),
        (
            "/v1/obligations",
            json!({"reference": "1", "destination": "hook", "payload": noise(5000)}),
            "CONTENT#",
        ),
    ] {
        let ask = async || {
            Answer::to(tenant.request("POST", path).header("idempotency-key", "k").json(&body))
                .await
                .expect(202)["id"]
                .take()
        };
        let first = ask().await;
        stack.until_idle().await;
        keep_behind(&proxy, partitions);
        assert_eq!(ask().await, first);
    }
}
