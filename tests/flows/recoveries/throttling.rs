//! A recovery on a table that refuses most of its reads.

use serde_json::json;

use super::{Outage, once_each};
use crate::support::proxy::{Fault, Proxy};

/// The list has 16 shards, and at these odds they almost never all answer in one go.
#[tokio::test]
async fn a_recovery_finds_its_records_though_most_queries_are_throttled() {
    let (proxy, stack) = Proxy::with_stack(&[]).await;
    let outage = Outage::across(stack, "throttled", 3, 6).await;
    let mut rng = fastrand::Rng::with_seed(1);
    proxy.inject(move |operation, request| {
        let is_of_the_list = operation == "Query" && request["IndexName"] == "Feed";
        (is_of_the_list && rng.f64() < 0.7).then_some(Fault::Throttle)
    });

    let path = outage.start(json!({"filter": {}, "resend_possibly_delivered": true})).await;
    outage.until_done(&path).await;
    assert_eq!(outage.arrivals(), once_each(0..6));
    assert!(proxy.take_calls().iter().filter(|call| call.fault.is_some()).count() >= 16);
}
