//! What went nowhere, or went only in part, is never reported as plainly sent.

use axum::Json;
use serde_json::json;

use super::{Shell, acting_as};
use crate::support::{Receiver, Stack, column, list, text};

#[tokio::test]
async fn an_event_that_nobody_subscribes_to_is_said_to_go_nowhere() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let (tenant, shell) = (stack.tenant().await, Shell::beside(&stack));
    tenant.subscriber("hook", &receiver.url, &["order.*"]).await;
    let rhythm = acting_as(&tenant);
    let lines = ["order.paid", "user.joined"].map(|it| json!({"type": it, "data": {}}).to_string());
    let send = async |format: &str| {
        let command = format!("{rhythm} send --file - {format}");
        shell.run_with_input(&command, &lines.join("\n")).await.exits(0)
    };

    send("").await.says("1 line went nowhere, since no destination subscribes to its type: 2.");
    send("--csv").await.says(r#""0","no_subscribers""#);
    let report = send("--json").await.json();
    assert_eq!(report["no_subscribers"], 1);
    assert_eq!(column(list(&report["items"]), "deliveries"), json!([1, 0]));

    let waited = shell.run(&format!("{rhythm} send --type user.joined --wait --json")).await;
    let event = waited.exits(7).says("went nowhere").json();
    assert_eq!(event["summary"]["state"], "no_subscribers");
    let searched = shell.run(&format!("rhythm search {}", text(&event["id"]))).await;
    searched.exits(4).says("no destination subscribed");
}

#[tokio::test]
async fn a_delivery_that_its_channel_cut_says_so() {
    let stack = Stack::shared().await;
    let discord = Receiver::doing(async |_| Json(json!({"id": "1"}))).await;
    let (tenant, shell) = (stack.tenant().await, Shell::beside(&stack));
    tenant.destination("chat", json!({"channel": "discord", "url": discord.url})).await;
    let rhythm = acting_as(&tenant);
    let send = format!("{rhythm} send - --to chat --wait");

    let long = shell.run_with_input(&send, &"word ".repeat(1500)).await.exits(0);
    long.says("sent (truncated)").says("cut off");
    let id = shell.json(&format!("{rhythm} deliveries")).await["items"][0]["id"].take();
    let shown = shell.run(&format!("{rhythm} show {}", text(&id))).await.exits(0);
    shown.says("truncated").says("cut off");
    let short = shell.run_with_input(&send, "word").await.exits(0);
    assert!(!short.out.contains("truncated") && !short.err.contains("cut off"), "{short:?}");
}
