//! Goods never move twice, or stop moving, without a finding.

use rhythm::store::key::Key;
use serde_json::{Value, json};

use crate::support::shop::Shop;
use crate::support::{Receiver, Stack, column, list, text, time, until};

async fn cancel(shop: &Shop, id: &str) {
    shop.tenant.post(&format!("/v1/obligations/{id}/cancel"), json!({})).await.expect(200);
}

/// The cancellation notice of the obligation with this reference, once it is in `state`.
async fn notice(shop: &Shop, reference: &str, state: &str) -> Value {
    let notices = shop.tenant.all(&format!("/v1/deliveries?reference={reference}")).await;
    let [notice] = &notices[..] else { panic!("{} notices", notices.len()) };
    shop.tenant.delivery_in(state, text(&notice["id"])).await
}

fn cancellations(receiver: &Receiver) -> Value {
    let bodies = receiver.requests().into_iter().map(|request| request.json());
    let notices = bodies.filter(|body| body["type"] == "obligation.cancelled");
    notices.map(|notice| notice["data"]["id"].clone()).collect()
}

#[tokio::test]
async fn a_cancellation_that_cannot_be_delivered_is_a_finding_until_it_is() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let id = shop.awaiting("order-1").await;
    shop.warehouse.answer(503);
    cancel(&shop, &id).await;
    let failed = notice(&shop, "order-1", "failed").await;
    let findings = shop.findings("open").await;
    assert_eq!(column(&findings, "kind"), json!(["cancellation_undelivered"]));
    assert_eq!((&findings[0]["received"], &failed["cancels"]), (&json!(true), &json!(id)));

    shop.warehouse.answer(200);
    let retry = format!("{}/deliveries/{}/retry", shop.tenant.hq, text(&failed["id"]));
    shop.stack.staff("operator").post(&retry, json!({})).await.expect(202);
    notice(&shop, "order-1", "sent").await;
    assert_eq!(list(&cancellations(&shop.warehouse)).len(), 9);
    assert!(shop.findings("open").await.is_empty());
    assert_eq!(shop.read(&id).await["state"], "cancelled");
}

#[tokio::test]
async fn a_cancellation_is_not_posted_to_the_chat_room_that_its_destination_has_become() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let (id, chat) = (shop.awaiting("order-1").await, Receiver::answering(200).await);
    shop.tenant.destination("warehouse", json!({"channel": "slack", "url": chat.url})).await;
    cancel(&shop, &id).await;
    assert_eq!(notice(&shop, "order-1", "failed").await["failure"]["cause"], "destination_changed");
    assert_eq!(column(&shop.findings("open").await, "kind"), json!(["cancellation_undelivered"]));
    assert_eq!(chat.count(), 0);
}

#[tokio::test]
async fn an_application_that_answered_with_a_redirect_or_an_error_still_hears_of_a_cancellation() {
    for (status, possibly_delivered) in [(302, true), (500, false)] {
        let shop = Shop::open(Stack::shared().await, 3600).await;
        shop.warehouse.answer(status);
        let id = shop.tenant.oblige("warehouse", "order-1").await;
        let failed = shop.tenant.obligation_in("failed", &id).await;
        assert!(failed["possibly_delivered"] == true || !possibly_delivered, "{status}");
        shop.warehouse.answer(200);
        cancel(&shop, &id).await;
        notice(&shop, "order-1", "sent").await;
        assert_eq!(cancellations(&shop.warehouse), json!([id]), "{status}");
    }
}

#[tokio::test]
async fn a_fulfilment_after_staff_settled_is_a_possible_duplicate_unless_they_meant_that_one() {
    for (by, is_told, findings) in
        [("staff", true, json!(["possible_duplicate"])), ("application", false, json!([]))]
    {
        let shop = Shop::open(Stack::shared().await, 3600).await;
        let id = shop.awaiting("order-1").await;
        let mut settlement = json!({"generation": 1, "outcome": "fulfilled", "reason": "Shipped"});
        assert_eq!(
            shop.staff(&id, "settle", settlement.clone()).await.invalid_field(),
            "fulfilled_by"
        );
        settlement["fulfilled_by"] = by.into();
        assert_eq!(
            shop.staff(&id, "settle", settlement).await.expect(200)["fulfilled_by"],
            json!(by)
        );
        if is_told {
            notice(&shop, "order-1", "sent").await;
            assert_eq!(cancellations(&shop.warehouse), json!([id]));
        } else {
            assert!(shop.tenant.all("/v1/deliveries").await.is_empty());
        }
        shop.fulfil(&id, 1).await;
        assert_eq!(column(&shop.findings("open").await, "kind"), findings, "{by:?}");
    }
}

#[tokio::test]
async fn the_redispatch_waits_for_a_suspended_workspace() {
    let shop = Shop::open(Stack::start(&[]).await, 2).await;
    let (stack, id) = (&shop.stack, shop.awaiting("order-1").await);
    let deadline = time(&shop.read(&id).await["deadline"]);
    stack.set_status(&shop.tenant, "suspended").await;
    until("it to be overdue", async || jiff::Timestamp::now() > deadline).await;
    let swept = stack.invoke("SweepObligationsFunction", json!({})).await;
    assert_eq!((&swept["redispatched"], &swept["skipped"]), (&json!(0), &json!(1)));
    let check = format!("{}/check/obligations?grace_seconds=0", shop.tenant.hq);
    assert_eq!(stack.staff("viewer").all(&check).await, [] as [Value; 0]);

    stack.set_status(&shop.tenant, "operational").await;
    assert_eq!(shop.sweep_until_failed(&id).await["failure"]["reason"], "abandoned");
    assert_eq!(shop.warehouse.count(), 2);
    assert_eq!(column(&shop.findings("open").await, "received"), json!([true]));
}

#[tokio::test]
async fn an_obligation_whose_finding_is_gone_can_be_reauthorized() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    shop.warehouse.answer(410);
    let id = shop.tenant.oblige("warehouse", "order-1").await;
    shop.tenant.obligation_in("failed", &id).await;
    let finding = shop.findings("open").await.remove(0);
    let (workspace, finding_id) = (shop.tenant.id.parse(), text(&finding["id"]).parse());
    shop.stack.remove(&Key::finding(&workspace.unwrap(), &finding_id.unwrap())).await;

    shop.warehouse.answer(200);
    shop.reauthorize(&id).await.expect(202);
    assert_eq!(shop.warehouse.until_count(2).await[1].json()["data"]["generation"], 2);
    assert_eq!(finding["received"], false);
}

#[tokio::test]
async fn a_corrected_note_is_kept_and_a_repeated_one_is_not() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    for status in ["fulfilled", "rejected"] {
        let id = shop.awaiting(status).await;
        for note in ["Parcel 1", "Parcel 7", "Parcel 7"] {
            shop.say(&id, json!({"status": status, "generation": 1, "note": note}))
                .await
                .expect(200);
        }
        let kept = shop.read(&id).await;
        assert_eq!(
            column(list(&kept["acknowledgements"]), "note"),
            json!(["Parcel 1", "Parcel 7"])
        );
    }
    assert_eq!(column(&shop.findings("open").await, "kind"), json!(["rejected"]));
}

#[tokio::test]
async fn a_cancellation_during_a_pause_or_a_suspension_is_a_finding_until_it_arrives() {
    for is_a_pause in [true, false] {
        // Its backoff outlasts a slow test, so that the finding cannot come from exhaustion.
        let shop = Shop::open(Stack::start(&["BackoffBaseSeconds=8"]).await, 3600).await;
        let id = shop.awaiting("order-1").await;
        let close = async |is_closed: bool| match (is_a_pause, is_closed) {
            (true, true) => drop(
                shop.tenant.post("/v1/destinations/warehouse/pause", json!({})).await.expect(200),
            ),
            (true, false) => drop(
                shop.tenant.post("/v1/destinations/warehouse/resume", json!({})).await.expect(200),
            ),
            (false, true) => shop.stack.set_status(&shop.tenant, "suspended").await,
            (false, false) => shop.stack.set_status(&shop.tenant, "operational").await,
        };
        close(true).await;
        shop.tenant.post(&format!("/v1/obligations/{id}/cancel"), json!({})).await.expect(200);
        let waiting = text(&shop.tenant.all("/v1/deliveries").await[0]["id"]).to_owned();
        shop.stack.until_logged(&waiting, "held", 1).await;
        assert_eq!(
            column(&shop.findings("open").await, "kind"),
            json!(["cancellation_undelivered"])
        );

        close(false).await;
        notice(&shop, "order-1", "sent").await;
        assert_eq!(
            (cancellations(&shop.warehouse), shop.findings("open").await),
            (json!([id]), Vec::new())
        );
    }
}

#[tokio::test]
async fn goods_that_are_owed_leave_the_findings_only_if_staff_say_so() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let id = shop.awaiting("order-1").await;
    shop.say(&id, json!({"status": "rejected", "generation": 1})).await.expect(200);
    let path = format!(
        "{}/findings/{}/resolve",
        shop.tenant.hq,
        text(&shop.findings("open").await[0]["id"])
    );
    let operator = shop.stack.staff("operator");
    assert!(
        operator
            .post(&path, json!({"reason": "Seen"}))
            .await
            .problem(409, "wrong_state")
            .contains("leave_unfulfilled")
    );
    assert_eq!(shop.findings("open").await.len(), 1);
    operator
        .post(&path, json!({"reason": "Refunded", "leave_unfulfilled": true}))
        .await
        .expect(200);
    assert!(shop.findings("open").await.is_empty());
}

#[tokio::test]
async fn an_abandoned_obligation_is_possibly_delivered_as_its_finding_says() {
    let shop = Shop::open(Stack::start(&[]).await, 1).await;
    let id = shop.tenant.oblige("warehouse", "order-1").await;
    let abandoned = shop.sweep_until_failed(&id).await;
    assert_eq!(
        [&abandoned, &shop.findings("open").await[0]].map(|it| &it["possibly_delivered"]),
        [true; 2]
    );
}
