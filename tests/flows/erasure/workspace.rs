//! Erasing a whole workspace.

use rhythm::domain::time::DAY;
use rhythm::domain::work::{LaneId, Wake};
use rhythm::store::commit::Action;
use rhythm::store::work::encode_wake;
use serde_json::json;

use super::{assert_none, erase, holders_of, large, old_dead_letter};
use crate::support::mail::ses_event;
use crate::support::{Caller, Receiver, Stack, Tenant, column, text, until};
use rhythm::domain::work::RowChange;

const MARK: &str = "erase-tenant";

async fn run_recovery(caller: &Caller, path: &str, action: &str, workspace: &str) -> String {
    let request =
        json!({"action": action, "filter": {"workspace": workspace}, "reason": "Tidying"});
    let path = format!("{path}/{}", text(&caller.post(path, request).await.expect(202)["id"]));
    assert_eq!(caller.until(&path, |it| it["state"] == "done").await["counts"]["succeeded"], 1);
    path
}

/// Gives it every kind of item, and returns the path of a recovery that HQ has run on it.
async fn fill(stack: &Stack, tenant: &Tenant) -> String {
    let admin = stack.staff("admin");
    admin
        .put(&tenant.hq, json!({"name": MARK, "senders": ["erase-tenant.example.com"]}))
        .await
        .expect(200);
    tenant.mail_from("shop@erase-tenant.example.com").await;
    let mail = tenant.mail_to("erase-tenant@example.org", &large(MARK)).await;
    tenant.delivery_in("sent", &mail).await;
    stack.report(&ses_event("", &tenant.id, &mail, "erase-tenant@example.org")).await;

    tenant.subscriber("gone", &Receiver::answering(410).await.url, &["order.*"]).await;
    tenant.obligation_in("failed", &tenant.oblige("gone", MARK).await).await;
    tenant.delete("/v1/destinations/gone").await.expect(204);
    tenant.post("/v1/destinations/mail/pause", json!({"reason": MARK})).await.expect(200);
    tenant.mail_to("sam@example.org", "erase-tenant, held").await;
    tenant.until("/v1/destinations/mail", |it| it["health"]["held"] == 1).await;

    let grant = tenant.request("POST", "/v1/access-grants").header("idempotency-key", "once");
    crate::support::Answer::to(grant.json(&json!({"expires_in_seconds": 600, "reason": MARK})))
        .await
        .expect(201);
    erase(tenant, json!({"reference": "erase-tenant, earlier"})).await;
    old_dead_letter(stack, tenant, MARK, |it| it.reference = Some(MARK.into())).await;
    run_recovery(tenant, "/v1/recoveries", "dismiss", &tenant.id).await;
    run_recovery(&admin, "/v1/hq/recoveries", "restore", &tenant.id).await
}

#[tokio::test]
async fn a_suspended_workspace_goes_wholly_and_a_later_one_of_its_name_inherits_nothing() {
    let stack = Stack::shared().await;
    // One name starts with the other.
    let (tenant, neighbour) =
        (stack.tenant_named("leaving").await, stack.tenant_named("leaving-not").await);
    let (admin, session) =
        (stack.staff("admin"), tenant.portal("/v1/portal-sessions", json!({})).await);
    let recovery = fill(&stack, &tenant).await;
    old_dead_letter(&stack, &neighbour, "keep-neighbour", |it| {
        it.reference = Some("keep-neighbour".into())
    })
    .await;
    run_recovery(&neighbour, "/v1/recoveries", "dismiss", &neighbour.id).await;
    let neighbours = holders_of(&stack, "leaving-not").await;

    let erase = format!("{}/erase", tenant.hq);
    let start = async || {
        admin.post(&erase, json!({"reason": "Contract ended", "abandon_obligations": true})).await
    };
    assert!(start().await.problem(409, "wrong_state").contains("suspend"));
    admin
        .put(&tenant.hq, json!({"name": MARK, "status": "suspended", "reason": MARK}))
        .await
        .expect(200);
    let staffs_entries = admin
        .all("/v1/hq/audit?workspace=leaving")
        .await
        .into_iter()
        .filter(|it| !text(&it["actor"]).contains("key:"));
    let staffs_entries = Vec::from_iter(staffs_entries);
    let started = start().await.expect(202);
    assert_eq!(started["counts"]["open_obligations"], 1);
    for caller in [&tenant.api, &session] {
        caller.get("/v1/me").await.problem(401, "unauthenticated");
    }
    assert_eq!(start().await.expect(202)["id"], started["id"]);
    admin
        .put(&tenant.hq, json!({"name": "Back", "status": "operational"}))
        .await
        .problem(409, "wrong_state");
    admin
        .post(&format!("{}/keys", tenant.hq), json!({"scopes": ["read"]}))
        .await
        .problem(409, "wrong_state");

    admin.until(&format!("{}/erasure", tenant.hq), |it| it["state"] == "done").await;
    admin.get(&tenant.hq).await.problem(404, "not_found");
    assert_none(holders_of(&stack, MARK).await);
    let mut left = holders_of(&stack, "\"leaving\"").await;
    left.sort();
    let mut kinds = Vec::from_iter(left.iter().map(|key| key.split(['"', '#']).nth(1).unwrap()));
    kinds.dedup();
    assert_eq!(kinds, ["AUDIT", "ERASURE", "RECOVERY", "SHEET"]);
    assert_eq!(
        column(&admin.all(&format!("{recovery}/records")).await, "reference"),
        json!([null])
    );
    let audit = admin.all("/v1/hq/audit?workspace=leaving").await;
    assert_eq!(
        (&audit[0]["action"], &audit[0]["reason"]),
        (&json!("workspace.erased"), &json!("Contract ended"))
    );
    assert!(staffs_entries.len() >= 3);
    for field in ["id", "at", "actor", "action", "target"] {
        assert_eq!(column(&audit[1..], field), column(&staffs_entries, field));
    }
    assert_eq!(holders_of(&stack, "leaving-not").await, neighbours);
    assert_eq!(holders_of(&stack, "keep-neighbour").await.len(), 2);

    let later = stack.tenant_named("leaving").await;
    tenant.get("/v1/me").await.problem(401, "unauthenticated");
    for list in [
        "deliveries",
        "obligations",
        "destinations",
        "suppressions",
        "erasures",
        "recoveries",
        "access-grants",
    ] {
        assert!(later.all(&format!("/v1/{list}")).await.is_empty(), "{list}");
    }
    assert_eq!(
        column(&later.all("/v1/audit").await, "action"),
        json!(["key.issued", "workspace.created"])
    );
    assert_eq!(later.mail_from("shop@erase-tenant.example.com").await["health"]["state"], "ok");
    later.delivery_in("sent", &later.mail_to("erase-tenant@example.org", "Welcome").await).await;
    assert_eq!(stack.mails_saying("erase-tenant, held").await, 0);
}

#[tokio::test]
async fn a_wake_that_outlasted_an_erased_workspace_opens_no_lane_in_a_later_one() {
    let stack = Stack::shared().await;
    let (tenant, hook) = (stack.tenant().await, "erased-hook");
    let lane = LaneId { workspace: tenant.id.parse().unwrap(), destination: hook.parse().unwrap() };
    let wake = Wake {
        lane,
        token: "late".into(),
        at: stack.seeder.ago(DAY).now,
        change: Some(RowChange::Added {
            dispatch: None,
            since: stack.seeder.ago(DAY).now,
            is_urgent: false,
        }),
    };
    _ = stack.seeder.core.tables.commit(&[Action::PutWake(encode_wake(&wake))]).await.unwrap();

    until("no trace of its lane", async || holders_of(&stack, hook).await.is_empty()).await;
}

#[tokio::test]
async fn open_obligations_are_counted_first_and_keep_a_workspace_from_being_erased() {
    let shop = crate::support::shop::Shop::open(Stack::shared().await, 3600).await;
    for reference in ["order-1", "order-2"] {
        shop.awaiting(reference).await;
    }
    shop.fulfil(&shop.awaiting("order-3").await, 1).await;
    shop.stack.set_status(&shop.tenant, "suspended").await;
    let refused = shop
        .stack
        .staff("admin")
        .post(&format!("{}/erase", shop.tenant.hq), json!({"reason": "Leaving"}))
        .await;
    assert!(refused.problem(409, "wrong_state").contains("has 2 open obligations"));
    assert_eq!(shop.tenant.all("/v1/obligations?state=awaiting").await.len(), 2);
}

#[tokio::test]
async fn an_obligation_is_open_until_its_cancellation_has_arrived() {
    let shop =
        crate::support::shop::Shop::open(Stack::start(&["BackoffBaseSeconds=600"]).await, 3600)
            .await;
    for (reference, status, state) in [("order-1", 200, "sent"), ("order-2", 503, "queued")] {
        let id = shop.awaiting(reference).await;
        shop.warehouse.answer(status);
        shop.tenant.post(&format!("/v1/obligations/{id}/cancel"), json!({})).await.expect(200);
        let notices = format!("/v1/deliveries?reference={reference}&state={state}");
        shop.tenant.until(&notices, |it| it["items"][0]["attempts"][0].is_object()).await;
    }
    shop.stack.set_status(&shop.tenant, "suspended").await;
    let erase = format!("{}/erase", shop.tenant.hq);
    let refused = shop.stack.staff("admin").post(&erase, json!({"reason": "Leaving"})).await;
    assert!(refused.problem(409, "wrong_state").contains("has 1 open obligation"));
}
