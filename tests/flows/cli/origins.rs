//! Pausing and resuming every listed destination at an origin, and what a resume says it lifted.

use serde_json::{Value, json};

use super::outages::unavailable;
use super::{Shell, acting_as, acting_in_role};
use crate::support::{Receiver, Stack, Tenant, column, list};

/// A workspace whose destination `alerts` is in HQ's list, with one record retrying.
async fn failing_tenant(stack: &Stack, receiver: &Receiver) -> Tenant {
    let tenant = stack.tenant().await;
    tenant.webhook("alerts", &format!("{}/{}", receiver.url, tenant.id)).await;
    tenant.notify("alerts").await;
    tenant.until("/v1/destinations/alerts", |it| it["health"]["retrying"] == 1).await;
    tenant
}

async fn pause_of(tenant: &Tenant, name: &str) -> Value {
    tenant.get(&format!("/v1/destinations/{name}")).await.expect(200)["health"]["pause"].take()
}

#[tokio::test]
async fn pausing_an_origin_pauses_what_is_listed_there_and_nothing_else() {
    let (stack, provider, other) =
        (Stack::shared().await, unavailable().await, unavailable().await);
    let (one, two) =
        (failing_tenant(&stack, &provider).await, failing_tenant(&stack, &provider).await);
    let (bystander, shell) = (failing_tenant(&stack, &other).await, Shell::beside(&stack));
    one.webhook("healthy", &provider.url).await;
    let pause = format!("rhythm destinations pause --origin {} --reason Incident", provider.url);

    shell.run(&format!("{pause} -w {}", one.id)).await.exits(0).says("Paused 1 of 1");
    assert_eq!(pause_of(&two, "alerts").await, Value::Null);
    shell.run(&format!("{pause} --for 2h")).await.exits(0).says("Paused 2 of 2");
    for tenant in [&one, &two] {
        assert_eq!(pause_of(tenant, "alerts").await["reason"], "Incident");
    }
    assert_eq!(pause_of(&one, "healthy").await, Value::Null);
    assert_eq!(pause_of(&bystander, "alerts").await, Value::Null);
}

#[tokio::test]
async fn resuming_an_origin_skips_what_a_person_paused_unless_told_to_include_it() {
    let (stack, provider) = (Stack::shared().await, unavailable().await);
    let (failing, paused) =
        (failing_tenant(&stack, &provider).await, failing_tenant(&stack, &provider).await);
    let (shell, admin) = (Shell::beside(&stack), acting_in_role(&stack, "admin"));
    shell.json(&format!("{admin} destinations pause alerts -w {} --reason Abuse", paused.id)).await;
    provider.answer(200);
    let resume = format!("rhythm destinations resume --origin {} --reason Back", provider.url);

    let ran = shell.run(&resume).await.exits(7).says("Resumed 1 of 2").says("--include-paused");
    ran.says(&format!("Skipped {}/alerts, paused by HQ (admin)", paused.id)).says(": Abuse");
    failing.until("/v1/deliveries", |it| it["items"][0]["state"] == "sent").await;
    let report = shell.run(&format!("{resume} --json")).await.exits(7).json();
    assert_eq!(column(list(&report["skipped"]), "workspace"), json!([paused.id]));
    assert_eq!(pause_of(&paused, "alerts").await["reason"], "Abuse");

    let ran = shell.run(&format!("{resume} --include-paused")).await.exits(0);
    ran.says(&format!("{}/alerts: Lifted the pause by HQ (admin): Abuse", paused.id));
    paused.until("/v1/deliveries", |it| it["items"][0]["state"] == "sent").await;
}

#[tokio::test]
async fn a_single_resume_names_every_pause_that_it_lifted() {
    let (stack, receiver) = (Stack::shared().await, Receiver::answering(200).await);
    let (tenant, shell) = (stack.tenant().await, Shell::beside(&stack));
    tenant.webhook("alerts", &receiver.url).await;
    let staff = format!("rhythm destinations -w {}", tenant.id);
    shell.json(&format!("{} destinations pause alerts --reason Moving", acting_as(&tenant))).await;
    shell.json(&format!("{staff} pause alerts --reason Flood")).await;

    let ran = shell.run(&format!("{staff} resume alerts --reason Over")).await.exits(0);
    let ran = ran.says("Lifted the pause by HQ (operator): Flood");
    ran.says("Lifted the pause by its workspace").says(": Moving");
}

#[tokio::test]
async fn bad_input_and_callers_who_may_not_act_are_told_why() {
    let (stack, provider, unused) =
        (Stack::shared().await, unavailable().await, unavailable().await);
    let (tenant, shell) = (failing_tenant(&stack, &provider).await, Shell::beside(&stack));
    let (origin, viewer) = (&provider.url, acting_in_role(&stack, "viewer"));
    for verb in ["pause", "resume"] {
        for (arguments, status, words) in [
            (format!("--origin {} --reason Why", unused.url), 4, "no destination at"),
            ("--origin hooks.example.com --reason Why".to_owned(), 2, "such as https://"),
            (format!("alerts --origin {origin} --reason Why"), 2, "cannot be used with"),
            (format!("--origin {origin}"), 2, "--reason"),
            ("--reason Why".to_owned(), 2, "--origin"),
        ] {
            let ran = shell.run(&format!("rhythm destinations {verb} {arguments}")).await;
            ran.exits(status).says(words);
        }
        for caller in [&viewer, &acting_as(&tenant)] {
            let command = format!("{caller} destinations {verb} --origin {origin} --reason Why");
            shell.run(&command).await.exits(3);
        }
    }
    shell.run("rhythm destinations resume alerts --include-paused").await.exits(2);
    assert_eq!(pause_of(&tenant, "alerts").await, Value::Null);
}
