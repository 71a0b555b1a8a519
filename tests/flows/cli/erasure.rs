//! Erasing from the command line, and the questions that come first.

use serde_json::json;

use super::{Shell, acting_as, acting_in_role};
use crate::support::shop::Shop;
use crate::support::{Receiver, Stack, text};

#[tokio::test]
async fn an_erasure_is_agreed_on_and_reports_what_it_left() {
    let shop = Shop::open(Stack::shared().await, 3600).await;
    let (stack, tenant, gone) = (&shop.stack, &shop.tenant, Receiver::answering(410).await);
    let (shell, id, rhythm) = (Shell::beside(stack), &tenant.id, acting_as(tenant));
    let own = async |line: &str| shell.run(&format!("{rhythm} {line}")).await;
    tenant.webhook("hook", &gone.url).await;
    let note = json!({"to": [{"destination": "hook"}], "text": "For Jo", "reference": "order-1"});
    let rejected = tenant.submit(note).await;
    tenant.delivery_in("failed", &rejected).await;
    shop.awaiting("order-1").await;

    own("erase").await.exits(2).says("--address");
    own("erase --address jo").await.exits(2).says("address");
    let erase = format!("{rhythm} erase --reference order-1");
    shell.run_on_a_terminal(&erase, "n\n").await.exits(130).says(id).says("nothing was changed");
    own(&format!("show {rejected}")).await.exits(0).says("For Jo").says("rhythm resend");
    let erased = shell.run_on_a_terminal(&erase, "y\n").await.exits(7);
    erased.says("Erased 1 record.").says("It left 1 open obligation whole");
    let shown = own(&format!("show {rejected}")).await.exits(0).says("erased at");
    assert!(!shown.out.contains("For Jo") && !shown.err.contains("resend"), "{shown:?}");
    shell.run(&format!("rhythm show {id}/{rejected}")).await.exits(0).says("erased for good");

    tenant.mail_from("shop@example.com").await;
    tenant.post("/v1/destinations/mail/pause", json!({})).await.expect(200);
    tenant.mail_to("jo@example.org", "Hello").await;
    let begun = shell.json(&format!("{rhythm} erase --address jo@example.org --detach")).await;
    let followed = own(&format!("erasures show {} --follow", text(&begun["id"]))).await.exits(0);
    followed.says("Erased 1 record. Withdrew 1 delivery");
    own("erasures").await.exits(0).says("order-1").says(text(&begun["id"]));

    // The end of a workspace's erasure is over 30 s away, so this leaves it to the server.
    let leaving = stack.tenant_named("cli-leaving").await;
    let id = &leaving.id;
    let erase = format!("rhythm workspaces erase {id} --reason Left --detach");
    shell.run(&format!("{erase} --confirm {id}")).await.exits(5).says("suspend it");
    stack.set_status(&leaving, "suspended").await;
    shell.run(&format!("{erase} --yes")).await.exits(2).says("--confirm");
    shell.run(&format!("{erase} --confirm other")).await.exits(2).says("nothing was changed");
    shell.run_on_a_terminal(&format!("{erase} --yes"), "yes\n").await.exits(130);
    let read = format!("{} workspaces erasure {id}", acting_in_role(stack, "viewer"));
    shell.run(&read).await.exits(4);
    shell.run_on_a_terminal(&erase, &format!("{id}\n")).await.exits(0).says("Started erasure");
    shell.run(&read).await.exits(0).says("Left").says("It is still running");
    let listed = shell.json(&format!("rhythm workspaces --query {id}")).await;
    assert_eq!(listed["items"][0]["erasing"], true);
    for list in ["failing", "dead-letters"] {
        let ran = shell.run(&format!("rhythm {list} -w {id}")).await.exits(0);
        let advice = ran.says("is being erased, so it cannot be resumed").err;
        assert!(!advice.contains("workspaces resume"), "{advice}");
    }
}
