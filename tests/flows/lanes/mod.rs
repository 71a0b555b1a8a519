//! Lanes on the real stack. How long each of these takes is for `bench/run lanes`.

mod calling_back;
mod outages;
mod pacing;
mod partial_failures;
mod pauses;

use futures::{StreamExt, stream};
use serde_json::{Value, json};

use crate::support::{Receiver, Stack, Tenant};

/// No retry comes back by itself within a test, so only what the lane does reaches the receiver.
const NO_RETRIES: [&str; 2] = ["BackoffBaseSeconds=3600", "HoldSeconds=3600"];

/// A workspace whose destination `hook` leads to `receiver`, with these further settings.
async fn tenant_with_hook(stack: &Stack, receiver: &Receiver, mut settings: Value) -> Tenant {
    let tenant = stack.tenant().await;
    settings["channel"] = "webhook".into();
    settings["url"] = json!(receiver.url);
    tenant.destination("hook", settings).await;
    tenant
}

async fn notify_many(tenant: &Tenant, count: usize) -> Vec<String> {
    stream::iter(0..count).map(|_| tenant.notify("hook")).buffered(4).collect().await
}

async fn until_health(tenant: &Tenant, wanted: impl Fn(&Value) -> bool) -> Value {
    tenant.until("/v1/destinations/hook", |it| wanted(&it["health"])).await["health"].take()
}

async fn until_waiting(tenant: &Tenant, id: &str, reason: &str) -> Value {
    tenant.until(&format!("/v1/deliveries/{id}"), |it| it["waiting"]["reason"] == reason).await
}

async fn until_all_sent(tenant: &Tenant, ids: &[String]) {
    for id in ids {
        assert_eq!(tenant.delivery_in("sent", id).await["waiting"], Value::Null);
    }
}

fn requests_for(receiver: &Receiver, id: &str) -> usize {
    receiver.requests().iter().filter(|request| request.header("webhook-id") == id).count()
}
