//! The end of an outage calls back messages that would otherwise wait for an hour.

use rhythm::domain::lane::retry::{Call, Handle, Retry};
use rhythm::store::codec::Stored;
use rhythm::store::key::Key;
use serde_json::{Value, json};

use super::{NO_RETRIES, notify_many, tenant_with_hook, until_all_sent, until_health};
use crate::support::{Receiver, Stack, column, eventually, list, text, time, until};
use rhythm::domain::time::HOUR;

async fn until_retries(stack: &Stack, count: usize) -> Vec<Retry> {
    let retry = |item| Stored::decode(&Key::decode(&item)?, item).ok()?.value::<Retry>().cloned();
    eventually("their retries", async || {
        let retries =
            Vec::from_iter(stack.scan("RecordsTable").await.into_iter().filter_map(retry));
        (retries.len() == count).then_some(retries)
    })
    .await
}

#[tokio::test]
async fn a_success_brings_the_same_messages_back_and_a_handle_that_is_refused_costs_only_the_wait()
{
    let (stack, receiver) = (Stack::start(&NO_RETRIES).await, Receiver::answering(503).await);
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    let (ids, obligation) = (notify_many(&tenant, 3).await, tenant.oblige("hook", "order-1").await);
    let retries = until_retries(&stack, 4).await;
    let mut spoilt = retries.iter().find(|it| it.dispatch.id.as_ref() == ids[0]).unwrap().clone();
    spoilt.call = spoilt.call.map(|call| Call { handle: Handle("no-such-handle".into()), ..call });
    stack.seeder.store(&[spoilt.clone().into()]).await;

    receiver.answer(200);
    tenant.notify("hook").await;
    for id in &ids[1..] {
        let sent = tenant.delivery_in("sent", id).await;
        assert_eq!(column(list(&sent["attempts"]), "receive"), json!([1, 2]));
    }
    tenant.obligation_in("awaiting", &obligation).await;
    stack.until_logged(&ids[0], "not called back", 1).await;
    until_health(&tenant, |health| health["retrying"] == 1).await;
    let listed = stack.staff("viewer").all("/v1/hq/destinations").await;
    assert_eq!(listed[0]["health"]["state"], "recovering");

    let waiting = tenant.delivery_in("queued", &ids[0]).await;
    let shown = format!("{waiting} {listed:?} {}", stack.logs());
    for retry in retries.iter().chain([&spoilt]) {
        assert!(!shown.contains(&retry.call.as_ref().unwrap().handle.0));
    }
    tenant.post(&format!("/v1/deliveries/{}/withdraw", ids[0]), json!({})).await.expect(200);
    until_health(&tenant, |health| health["state"] == "ok").await;
}

#[tokio::test]
async fn the_same_url_again_does_nothing_and_only_a_new_ones_success_ends_the_outage() {
    let (stack, receiver) = (Stack::start(&NO_RETRIES).await, Receiver::answering(503).await);
    let (tenant, watcher) =
        (tenant_with_hook(&stack, &receiver, json!({})).await, Receiver::answering(200).await);
    tenant.subscriber("watch", &watcher.url, &["rhythm.destination.*"]).await;
    let ids = notify_many(&tenant, 10).await;
    until_retries(&stack, 10).await;
    let down = until_health(&tenant, |health| health["state"] == "down").await;
    let save = async |url: &str| {
        tenant.destination("hook", json!({"channel": "webhook", "url": url})).await
    };
    assert_eq!(save(&receiver.url).await["health"], down);

    assert_eq!(save(&format!("{}/also-broken", receiver.url)).await["health"]["state"], "down");
    receiver.until_count(11).await;
    let mended = Receiver::answering(200).await;
    save(&mended.url).await;
    until_all_sent(&tenant, &ids).await;
    let told =
        Value::from_iter(watcher.until_count(2).await.iter().map(|it| it.json()["type"].clone()));
    assert_eq!(told, json!(["rhythm.destination.down", "rhythm.destination.recovered"]));
    assert_eq!((receiver.count(), watcher.count()), (11, 2));
}

#[tokio::test]
async fn a_resume_says_what_it_lifted_and_brings_back_what_was_retrying() {
    let (stack, receiver) = (Stack::start(&NO_RETRIES).await, Receiver::answering(503).await);
    let tenant = tenant_with_hook(&stack, &receiver, json!({})).await;
    let id = tenant.notify("hook").await;
    until_retries(&stack, 1).await;
    let failed = tenant.delivery_in("queued", &id).await;
    assert!(time(&failed["waiting"]["next_attempt_at"]) > time(&failed["created_at"]) + HOUR / 2);

    tenant.post("/v1/destinations/hook/pause", json!({"reason": "Maintenance"})).await.expect(200);
    receiver.answer(200);
    let resumed = tenant.post("/v1/destinations/hook/resume", json!({})).await.expect(200);
    assert_eq!(
        (text(&resumed["lifted"][0]["reason"]), list(&resumed["lifted"]).len()),
        ("Maintenance", 1)
    );
    tenant.delivery_in("sent", &id).await;
    let viewer = stack.staff("viewer");
    until("HQ to show nothing", async || viewer.all("/v1/hq/destinations").await.is_empty()).await;
}
