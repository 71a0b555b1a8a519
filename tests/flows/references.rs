//! Spellings that look the same are one reference, wherever it is stored, compared or erased.

use std::time::Duration;

use rhythm::domain::content::Json;
use rhythm::domain::ids::ObligationId;
use rhythm::domain::obligation::{Obligation, Registration};
use rhythm::domain::sending::Report;
use rhythm::store::codec::Stored;
use rhythm::store::content::{Packable, Placement};
use serde_json::{Value, json};

use crate::support::shop::Shop;
use crate::support::{Answer, Stack, column, seed, text};

async fn found(shop: &Shop, typed: &str) -> Vec<Value> {
    let viewer = shop.stack.staff("viewer");
    let query = serde_urlencoded::to_string([("q", typed)]).unwrap();
    let matches = viewer.all(&format!("/v1/hq/search?{query}")).await;
    matches.into_iter().map(|it| it[text(&it["kind"])]["id"].clone()).collect()
}

#[tokio::test]
async fn an_order_is_shipped_once_however_its_reference_was_pasted() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let id = shop.awaiting(" café 7\u{a0}").await;
    for spelling in [
        "café 7",
        "café 7 ",
        "\u{feff}café 7\r\n",
        "caf\u{200b}é\u{a0}7",
        "cafe\u{301} 7",
        "c\u{200d}afé 7\u{fe0f}\u{3164}",
    ] {
        assert_eq!(shop.tenant.oblige("warehouse", spelling).await, id, "{spelling:?}");
        assert_eq!(found(&shop, spelling).await, [json!(id)], "{spelling:?}");
    }
    assert_eq!(shop.warehouse.requests()[0].json()["data"]["reference"], "café 7");
    assert_eq!(shop.tenant.all("/v1/obligations").await.len(), 1);
    assert_ne!(shop.tenant.oblige("warehouse", "Café 7").await, id);
}

#[tokio::test]
async fn a_notifications_reference_is_one_for_a_repeat_a_list_and_an_erasure() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let send = async |reference| {
        let body =
            json!({"to": [{"destination": "warehouse"}], "text": "Hello", "reference": reference});
        let request =
            shop.tenant.request("POST", "/v1/notifications").header("idempotency-key", "k");
        Answer::to(request.json(&body)).await.expect(202)["deliveries"][0].take()
    };
    let delivery = send("note-7\u{200b} ").await;
    assert_eq!(
        (&send("note-7").await["id"], &delivery["reference"]),
        (&delivery["id"], &json!("note-7"))
    );
    assert_eq!(shop.tenant.all("/v1/deliveries?reference=%20note-7").await.len(), 1);

    let erasure =
        shop.tenant.post("/v1/erasures", json!({"reference": "\u{feff}note-7"})).await.expect(202);
    let erasure = shop
        .tenant
        .until(&format!("/v1/erasures/{}", text(&erasure["id"])), |it| it["state"] == "done")
        .await;
    assert_eq!(erasure["counts"]["erased"], 1);
}

#[tokio::test]
async fn a_stored_obligation_with_a_padded_reference_is_still_repeated_and_can_be_found() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let (seeder, padded) = (&shop.stack.seeder, "padded-7 ");
    let workspace = seeder.workspace(&shop.tenant.id);
    let destination = seeder.destination(&workspace, &shop.warehouse.url).await;
    let payload = Json::try_from(r#"{"sku":"A-1"}"#.to_owned()).unwrap();
    let registration = Registration {
        reference: padded.into(),
        destination: destination.name.clone(),
        payload: payload.clone(),
    };
    let context = seeder.ago(Duration::from_secs(60));
    let registered = registration.register(Some(&destination), &context).unwrap().next;
    let id = ObligationId::of(&workspace.id, padded);
    let stored = Obligation {
        id: id.clone(),
        reference: padded.into(),
        ..seed::attempted(registered, &Report::DELIVERED, &context)
    };
    let stored = Stored::new(stored.into(), Some(Placement::Inline(payload.to_inline())), 1);
    shop.stack.put("RecordsTable", (*stored.attributes).clone()).await;
    seeder.store(&[destination.into()]).await;

    assert_eq!(shop.tenant.oblige("alerts", padded).await, id.as_ref());
    assert_eq!(found(&shop, "padded-7").await, [json!(id)]);
    assert_eq!(
        column(&shop.tenant.all("/v1/obligations?reference=padded-7").await, "id"),
        json!([id])
    );
}

#[tokio::test]
async fn the_webhook_id_that_a_warehouse_got_finds_its_obligation() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let id = shop.awaiting("order-by-id").await;
    assert_eq!(found(&shop, shop.warehouse.requests()[0].header("webhook-id")).await, [json!(id)]);
}
