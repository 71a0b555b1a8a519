//! One tenant's slow recoveries keep nobody else's job waiting.

use serde_json::json;

use super::Outage;
use crate::support::{Stack, text, until};

#[tokio::test]
async fn a_dry_run_and_an_erasure_pass_more_paced_recoveries_than_there_are_workers() {
    const PACED: usize = 12;
    // Each has work for a minute, and the schedule is off.
    let outage = Outage::across(Stack::start(&[]).await, "slow", PACED, PACED * 60).await;
    let (hq, tenant) = (&outage.operator, outage.stack.tenant().await);
    let start = async |request| {
        format!(
            "/v1/hq/recoveries/{}",
            text(&hq.post("/v1/hq/recoveries", request).await.expect(202)["id"])
        )
    };
    let mut paced = Vec::new();
    for letter in &outage.letters[..PACED] {
        let filter = json!({"workspace": letter.workspace});
        paced.push(
            start(json!({"action": "dismiss", "filter": filter, "per_second": 1, "reason": "Old"}))
                .await,
        );
    }
    let stage = async |path: &String| hq.get(path).await.expect(200)["stage"].take();
    until("the first to be at work", async || stage(&paced[0]).await == "acting").await;

    let dry_run =
        start(json!({"action": "retry", "filter": {"workspace": "slow"}, "dry_run": true})).await;
    let erasure = tenant.post("/v1/erasures", json!({"reference": "order-1"})).await.expect(202);
    hq.until(&dry_run, |it| it["state"] == "done").await;
    tenant
        .until(&format!("/v1/erasures/{}", text(&erasure["id"])), |it| it["state"] == "done")
        .await;
    for path in &paced {
        assert_eq!(stage(path).await, "acting");
    }
}
