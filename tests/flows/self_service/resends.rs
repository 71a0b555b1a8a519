//! A resent copy is the same message, goes once, and goes only where it is still wanted.

use serde_json::json;

use crate::support::{Receiver, Stack, text};

#[tokio::test]
async fn a_copy_keeps_its_id_and_body_and_no_second_goes_while_it_is_on_its_way() {
    let (tenant, hook) = (Stack::shared().await.tenant().await, Receiver::answering(410).await);
    tenant.webhook("hook", &hook.url).await;
    let link = tenant.portal("/v1/portal-sessions", json!({})).await;
    let resend =
        async |id: &str| link.post(&format!("/v1/deliveries/{id}/resend"), json!({})).await;
    let first = tenant.notify("hook").await;
    tenant.delivery_in("failed", &first).await;
    let copy = resend(&first).await.expect(202);
    tenant.delivery_in("failed", text(&copy["id"])).await;

    hook.answer(200);
    tenant.post("/v1/destinations/hook/pause", json!({})).await.expect(200);
    let copy_of_the_copy = resend(text(&copy["id"])).await.expect(202);
    for id in [&first, text(&copy["id"])] {
        assert!(
            resend(id).await.problem(409, "not_resendable").contains(text(&copy_of_the_copy["id"]))
        );
    }
    tenant.post("/v1/destinations/hook/resume", json!({})).await.expect(200);
    let requests = hook.until_count(3).await;
    for request in &requests {
        assert_eq!(
            (request.header("webhook-id"), &request.body),
            (first.as_str(), &requests[0].body)
        );
    }
}

#[tokio::test]
async fn a_filter_resends_the_expired_only_if_it_asks_for_them() {
    let (tenant, hook) = (Stack::shared().await.tenant().await, Receiver::answering(410).await);
    tenant.webhook("hook", &hook.url).await;
    for (words, send_by) in [("Rejected", None), ("Expired", Some("2020-01-01T00:00:00Z"))] {
        let id = tenant
            .submit(json!({"to": [{"destination": "hook"}], "text": words, "send_by": send_by}))
            .await;
        tenant.delivery_in("failed", &id).await;
    }
    hook.answer(200);
    for (filter, expected) in [(json!({}), "Rejected"), (json!({"reason": "expired"}), "Expired")] {
        let before = hook.count();
        let recovery = json!({"action": "resend", "filter": filter, "reason": "It is mended"});
        let recovery = tenant.post("/v1/recoveries", recovery).await.expect(202);
        tenant
            .until(&format!("/v1/recoveries/{}", text(&recovery["id"])), |it| it["state"] == "done")
            .await;
        let sent = Vec::from_iter(
            hook.requests()[before..].iter().map(|it| it.json()["data"]["text"].take()),
        );
        assert_eq!(sent, [expected]);
    }
}

#[tokio::test]
async fn a_message_that_was_resent_in_vain_several_times_is_recovered_once() {
    let (tenant, hook) = (Stack::shared().await.tenant().await, Receiver::answering(410).await);
    tenant.webhook("hook", &hook.url).await;
    let first = tenant.notify("hook").await;
    tenant.delivery_in("failed", &first).await;
    for _ in 0..3 {
        let copy =
            tenant.post(&format!("/v1/deliveries/{first}/resend"), json!({})).await.expect(202);
        tenant.delivery_in("failed", text(&copy["id"])).await;
    }
    hook.answer(200);
    let recovery = json!({"action": "resend", "filter": {}, "reason": "It is mended"});
    let recovery = tenant.post("/v1/recoveries", recovery).await.expect(202);
    tenant
        .until(&format!("/v1/recoveries/{}", text(&recovery["id"])), |it| it["state"] == "done")
        .await;
    assert_eq!(hook.count(), 5);
}

#[tokio::test]
async fn resending_a_test_is_no_way_round_the_limit_on_tests() {
    let (tenant, hook) = (Stack::shared().await.tenant().await, Receiver::answering(410).await);
    tenant.webhook("hook", &hook.url).await;
    let test = tenant.post("/v1/destinations/hook/test", json!({})).await.expect(202);
    tenant.delivery_in("failed", text(&test["id"])).await;
    hook.answer(200);
    let resend = format!("/v1/deliveries/{}/resend", text(&test["id"]));
    let copy = tenant.post(&resend, json!({})).await.expect(202);
    tenant.delivery_in("sent", text(&copy["id"])).await;
    tenant.post(&resend, json!({})).await.problem(409, "not_resendable");
}
