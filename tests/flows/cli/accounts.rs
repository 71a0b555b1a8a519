//! Setting up a workspace, with nothing but the command line.

use serde_json::json;

use super::{Shell, acting_as, acting_in_role};
use crate::support::{Receiver, Stack, column, list, text};

#[tokio::test]
async fn a_workspace_goes_from_nothing_to_a_signed_message_and_back() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let shell = Shell::beside(&stack);
    shell.run("rhythm workspaces suspend cli-setup").await.exits(4);
    shell.json("rhythm workspaces save cli-setup --name 'Set Up Ltd'").await;
    let key = shell.json("rhythm keys issue -w cli-setup --scopes send,read,manage").await;
    let rhythm = format!("env RHYTHM_TOKEN={} rhythm", text(&key["key"]));
    let send = format!("{rhythm} send Hello --to alerts --wait");

    let save = format!("{rhythm} destinations save alerts --channel webhook");
    let old = shell.json(&format!("{save} --endpoint {}", receiver.url)).await;
    assert_eq!(shell.json(&format!("{save} --ack-timeout 2h")).await["ack_timeout_seconds"], 7200);
    let new = shell.json(&format!("{rhythm} destinations rotate-secret alerts --overlap 0s")).await;
    let id = shell.json(&send).await["deliveries"][0]["id"].take();
    let signed_with =
        |saved: &serde_json::Value| receiver.requests()[0].is_signed_with(text(&saved["secret"]));
    assert!(signed_with(&new) && !signed_with(&old));

    let show = format!("rhythm show cli-setup/{}", text(&id));
    let grant =
        shell.json(&format!("{rhythm} grants issue --operator operator --reason Ticket")).await;
    assert_eq!(shell.json(&show).await["content"]["text"], "Hello");
    shell.json(&format!("{rhythm} grants revoke {}", text(&grant["id"]))).await;
    assert_eq!(shell.json(&show).await["content"], json!(null));
    let reads = shell.json(&format!("{rhythm} audit --action content.read")).await;
    assert_eq!(column(list(&reads["items"]), "actor"), json!(["operator"]));

    shell.json("rhythm workspaces suspend cli-setup").await;
    assert_eq!(shell.json("rhythm workspaces save cli-setup").await["status"], "suspended");
    shell.run("rhythm dead-letters -w cli-setup").await.exits(0).says("is suspended");
    shell.run(&send).await.says("workspace_not_operational");
    assert_eq!(shell.json("rhythm workspaces resume cli-setup").await["name"], "Set Up Ltd");
    assert_eq!(shell.count("rhythm workspaces --query 'set up ltd'").await, 1);

    shell.json(&format!("{rhythm} destinations delete alerts")).await;
    assert_eq!(shell.count(&format!("{rhythm} destinations")).await, 0);
    shell.json(&format!("rhythm keys revoke -w cli-setup {}", text(&key["id"]))).await;
    shell.run(&send).await.exits(3).says("revoked");
}

#[tokio::test]
async fn rotating_to_a_chosen_secret_again_changes_nothing() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let (tenant, shell) = (stack.tenant().await, Shell::beside(&stack));
    let deployed = tenant.webhook("alerts", &receiver.url).await;
    let rhythm = format!("rhythm --token {}", tenant.api.token.as_ref().unwrap());
    let chosen = format!("whsec_{}", "Ab12".repeat(8));
    let rotate = format!("{rhythm} destinations rotate-secret alerts --secret {chosen}");
    let stored = async || {
        (shell.json(&format!("{rhythm} destinations")).await, tenant.all("/v1/audit").await)
    };

    assert_eq!(shell.json(&rotate).await["secret"], chosen);
    let after_the_first = stored().await;
    assert_eq!(shell.json(&rotate).await["secret"], chosen);
    assert_eq!(stored().await, after_the_first);

    tenant.notify("alerts").await;
    let request = receiver.until_count(1).await.remove(0);
    assert!(request.is_signed_with(&chosen) && request.is_signed_with(&deployed));
}

#[tokio::test]
async fn staff_need_a_grant_or_an_emergency_to_issue_a_key_once_there_are_records() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let (tenant, shell) = (stack.tenant().await, Shell::beside(&stack));
    tenant.subscriber("alerts", &receiver.url, &["rhythm.key.issued"]).await;
    tenant.delivery_in("sent", &tenant.notify("alerts").await).await;
    let issue = format!("keys issue -w {} --scopes read", tenant.id);
    let [operator, admin] = ["operator", "admin"].map(|role| acting_in_role(&stack, role));

    let refused = shell.run(&format!("{admin} {issue}")).await.exits(3);
    refused.says("rhythm grants issue").says("--emergency --reason");
    assert!(!shell.run(&format!("{operator} {issue}")).await.exits(3).err.contains("--emergency"));
    shell.run(&format!("{admin} {issue} --emergency")).await.exits(2).says("--reason");
    shell.json(&format!("{admin} {issue} --emergency --reason 'Locked out'")).await;
    assert_eq!(receiver.until_count(2).await[1].json()["data"]["reason"], "Locked out");
}

#[tokio::test]
async fn a_grant_names_the_subject_that_whoami_shows() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let (tenant, shell) = (stack.tenant().await, Shell::beside(&stack));
    tenant.webhook("alerts", &receiver.url).await;
    tenant.notify("alerts").await;
    let admin = acting_in_role(&stack, "admin");

    shell.run(&format!("{admin} whoami")).await.exits(0).says("subject");
    let subject = shell.json(&format!("{admin} whoami")).await["subject"].take();
    let grant = format!("grants issue --operator {} --reason Ticket", text(&subject));
    shell.run(&format!("{} {grant}", acting_as(&tenant))).await.exits(0).says("subject");
    shell.json(&format!("{admin} keys issue -w {} --scopes read", tenant.id)).await;
}
