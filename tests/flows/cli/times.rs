//! Times that name their zone.

use serde_json::json;

use super::acting_as;
use super::send_file::{save, sender};
use crate::support::{Stack, time};

#[tokio::test]
async fn a_time_is_read_in_the_zone_that_it_names() {
    let (tenant, _receiver, shell, send) = sender(&Stack::shared().await).await;
    let (rhythm, nine) = (acting_as(&tenant), "2035-01-31T09:00[America/New_York]");
    shell.run(&format!("{rhythm} send Hi --to hook --send-by '{nine}'")).await.exits(0);
    let deliveries = tenant.all("/v1/deliveries").await;
    assert_eq!(time(&deliveries[0]["send_by"]).to_string(), "2035-01-31T14:00:00Z");

    let line = json!({"to": [{"destination": "hook"}], "text": "Hi", "send_by": nine});
    save(&shell, "m.jsonl", line.to_string());
    shell.run(&format!("{send} m.jsonl")).await.exits(0);
    let deliveries = tenant.all("/v1/deliveries").await;
    assert_eq!(deliveries[0]["send_by"], deliveries[1]["send_by"]);

    // Read as UTC, this would be nine hours ahead.
    let in_tokyo = jiff::Timestamp::now() - jiff::SignedDuration::from_hours(1);
    let in_tokyo = in_tokyo.in_tz("Asia/Tokyo").unwrap().datetime();
    assert_eq!(
        shell.count(&format!("{rhythm} deliveries --since '{in_tokyo}[Asia/Tokyo]'")).await,
        2
    );
}

#[tokio::test]
async fn a_time_that_names_no_single_moment_is_refused_by_every_option() {
    let shell = super::Shell::new();
    for option in ["send Hi --send-by", "deliveries --until", "dead-letters --since"] {
        for (time, cause) in [
            ("2035-11-04T01:30[America/New_York]", "comes twice"),
            ("2035-03-11T02:30[America/New_York]", "does not exist"),
            ("2035-01-31T09:00[America/New_Yrok]", "America/New_Yrok is not a known time zone"),
            ("2035-01-31T09:00+01:00[America/New_York]", "offset"),
        ] {
            shell.run(&format!("rhythm {option} '{time}'")).await.exits(2).says(cause);
        }
    }
    shell.run("rhythm send Hi --send-by '2h ago'").await.exits(2).says("in the past");
    shell
        .run("rhythm send Hi --send-by $(date -u +%F)")
        .await
        .exits(2)
        .says("its start, which has passed");
}
