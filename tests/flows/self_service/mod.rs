//! What a workspace does with its own key, and no staff.

mod events;
mod outcomes;
mod portal;
mod remedies;
mod resends;
mod settings;

use serde_json::{Value, json};

use crate::support::{Receiver, Tenant, until};

async fn emit(tenant: &Tenant, event_type: &str, data: Value) -> Value {
    tenant.post("/v1/events", json!({"type": event_type, "data": data})).await.expect(202)
}

/// The `data` of each event of this type that has arrived.
fn heard(receiver: &Receiver, event_type: &str) -> Vec<Value> {
    let bodies = receiver.requests().into_iter().map(|request| request.json());
    bodies.filter(|body| body["type"] == event_type).map(|mut body| body["data"].take()).collect()
}

async fn until_heard(receiver: &Receiver, event_type: &str, count: usize) -> Vec<Value> {
    until(event_type, async || heard(receiver, event_type).len() >= count).await;
    heard(receiver, event_type)
}
