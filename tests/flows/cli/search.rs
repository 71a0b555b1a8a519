//! Finding a record by what someone else calls it.

use super::{Shell, acting_as};
use crate::support::Stack;
use crate::support::shop::Shop;

#[tokio::test]
async fn part_of_a_reference_finds_nothing_and_says_why() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let (shell, rhythm) = (Shell::beside(&shop.stack), acting_as(&shop.tenant));
    shop.awaiting("order-778812").await;

    let ran = shell.run("rhythm search 778812").await.exits(4).says("match whole");
    assert!(!ran.err.contains("never accepted"), "{ran:?}");
    for command in ["deliveries", "obligations", "erase --yes"] {
        let ran = shell.run(&format!("{rhythm} {command} --reference 778812")).await;
        ran.exits(0).says("match whole");
    }
}

#[tokio::test]
async fn a_webhook_id_names_its_obligation_in_every_command() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let (shell, rhythm) = (Shell::beside(&shop.stack), acting_as(&shop.tenant));
    let (id, workspace) = (shop.awaiting("order-1").await, &shop.tenant.id);
    let webhook_id = shop.warehouse.requests()[0].header("webhook-id").to_owned();
    assert_ne!(webhook_id, id);

    shell.run(&format!("rhythm search {webhook_id}")).await.exits(0).says(&id);
    for command in [
        format!("{rhythm} show {webhook_id}"),
        format!("rhythm show {workspace}/{webhook_id}"),
        format!("rhythm settle {workspace}/{webhook_id} --outcome cancelled --reason Refunded"),
    ] {
        assert_eq!(shell.json(&command).await["id"], id, "{command}");
    }
    shell.run(&format!("rhythm audit --record {workspace}/{webhook_id}")).await.says("Refunded");
}
