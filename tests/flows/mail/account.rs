//! What is wrong with HQ's own SES account or stack is never blamed on a tenant, and loses no mail.

use serde_json::json;

use crate::support::proxy::{Fault, Proxy};
use crate::support::{Stack, until};

#[tokio::test]
async fn mail_waits_out_a_fault_of_our_account_under_its_own_cause_and_an_alarm() {
    const SANDBOX: &str = "Email address is not verified. The following identities failed the check in region US-EAST-1: jo@example.org";
    let (proxy, stack) = Proxy::with_stack(&[]).await;
    let tenant = stack.tenant().await;
    tenant.mail_from("shop@example.com").await;
    let alarms = || stack.logs().matches(r#""MailBlocked":"#).count();
    for (refusal, cause) in [
        (Fault::Refuse(400, "AccountSuspendedException", "Sending suspended"), "sending_paused"),
        (Fault::Refuse(400, "MessageRejected", SANDBOX), "ses_sandbox"),
        (
            Fault::Refuse(429, "TooManyRequestsException", "Daily message quota exceeded."),
            "ses_quota",
        ),
        (
            Fault::Refuse(404, "NotFoundException", "Configuration set <ours> does not exist."),
            "ses_setup",
        ),
        (Fault::Refuse(403, "AccessDeniedException", "Not authorized"), "ses_setup"),
    ] {
        let (mut first_only, alarms_before) = (Some(refusal), alarms());
        proxy.inject(move |operation, _| {
            first_only.take_if(|_| operation.ends_with("outbound-emails"))
        });
        let id = tenant.mail_to("jo@example.org", "Hello").await;
        let attempt = tenant.first_attempt(&id).await;
        assert_eq!((&attempt["outcome"], &attempt["cause"]), (&json!("transient"), &json!(cause)));
        tenant.delivery_in("sent", &id).await;
        until("the alarm's metric", async || alarms() > alarms_before).await;
    }
}

#[tokio::test]
async fn a_sender_that_the_stack_cannot_use_is_refused_with_the_parameters_name() {
    for identity in ["SenderIdentity=", "SenderIdentity=example.org"] {
        let stack = Stack::start(&[identity]).await;
        let settings = json!({"channel": "email", "from": "shop@example.com"});
        let refused = stack.tenant().await.put("/v1/destinations/mail", settings).await;
        assert!(refused.problem(422, "invalid_field").contains("SenderIdentity"));
    }
}

#[tokio::test]
async fn an_attempt_has_the_whole_id_that_ses_gave() {
    const ID: &str = "0100018c7f0a1b2c-3d4e5f60-7182-93a4-b5c6-d7e8f90a1b2c-000000";
    let (proxy, stack) = Proxy::with_stack(&[]).await;
    let tenant = stack.tenant().await;
    tenant.mail_from("shop@example.com").await;
    proxy
        .inject(|operation, _| operation.ends_with("outbound-emails").then_some(Fault::Accept(ID)));
    assert_eq!(
        tenant.first_attempt(&tenant.mail_to("jo@example.org", "Hello").await).await["reply"],
        ID
    );
}
