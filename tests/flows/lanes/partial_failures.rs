//! A destination that fails some records and accepts the rest, with the production backoff.

use axum::http::StatusCode;
use serde_json::json;

use super::{tenant_with_hook, until_all_sent, until_health};
use crate::support::{Receiver, Stack, Tenant, list};

const PRODUCTION_BACKOFF: [&str; 3] =
    ["BackoffBaseSeconds=15", "BackoffFactor=3", "HoldSeconds=259200"];

async fn answering_bad_records(status: StatusCode) -> Receiver {
    Receiver::doing(move |request| async move {
        if request.body.contains("a bad record") { status } else { StatusCode::OK }
    })
    .await
}

async fn send(tenant: &Tenant, count: usize, text: &str) -> Vec<String> {
    let mut ids = Vec::new();
    for _ in 0..count {
        ids.push(tenant.submit(json!({"to": [{"destination": "hook"}], "text": text})).await);
    }
    ids
}

#[tokio::test]
async fn good_records_between_two_runs_of_bad_ones_arrive_with_no_schedule_and_nobodys_help() {
    let stack = Stack::start(&PRODUCTION_BACKOFF).await;
    let receiver = answering_bad_records(StatusCode::INTERNAL_SERVER_ERROR).await;
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    stack.set_mapping("ConsumeDeliveryFunctionReleased", false).await;
    send(&tenant, 10, "a bad record").await;
    until_health(&tenant, |health| health["state"] == "down").await;
    // The first to come would be the probe, and end the outage at once.
    send(&tenant, 1, "a bad record").await;
    let good = send(&tenant, 20, "a good record").await;
    send(&tenant, 10, "a bad record").await;
    until_health(&tenant, |health| health["held"].as_u64() >= Some(30)).await;

    stack.set_mapping("ConsumeDeliveryFunctionReleased", true).await;
    until_all_sent(&tenant, &good).await;
    until_health(&tenant, |health| health["held"] == 0 && health["retrying"] == 21).await;
}

#[tokio::test]
async fn a_429_for_one_record_in_ten_holds_none_of_the_others() {
    let stack = Stack::start(&PRODUCTION_BACKOFF).await;
    let receiver = answering_bad_records(StatusCode::TOO_MANY_REQUESTS).await;
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    let mut good = Vec::new();
    for _ in 0..12 {
        send(&tenant, 1, "a bad record").await;
        good.extend(send(&tenant, 9, "a good record").await);
    }
    for id in &good {
        assert_eq!(list(&tenant.delivery_in("sent", id).await["attempts"]).len(), 1);
    }
    assert!(!stack.logs().contains(r#""message":"held""#));
    let health = until_health(&tenant, |health| health["retrying"] == 12).await;
    assert_eq!((&health["held"], &health["pace"]), (&json!(0), &json!(null)));
}
