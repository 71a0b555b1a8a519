//! `--csv` opens in a spreadsheet as the console's export does.

use serde_json::json;

use super::send_file::sender;
use super::{acting_as, untidy_reference};
use crate::support::Stack;

#[tokio::test]
async fn csv_has_the_consoles_byte_order_mark_line_ends_and_guard_against_formulas() {
    let stack = Stack::shared().await;
    let (tenant, _receiver, shell, _) = sender(&stack).await;
    let to = json!([{"destination": "hook"}]);
    tenant.submit(json!({"to": to, "text": "Hi", "reference": "Café \"7\""})).await;
    untidy_reference(&stack, &tenant, "\u{feff}=1+1").await;
    let ran = shell.run(&format!("{} deliveries --csv", acting_as(&tenant))).await.exits(0);
    assert!(ran.out.starts_with("\u{feff}\"delivery\","), "{:?}", ran.out);
    let rows = Vec::from_iter(ran.out.split_inclusive('\n'));
    assert!(rows.len() == 3 && rows.iter().all(|row| row.ends_with("\"\r\n")), "{rows:?}");
    ran.says(r#","Café ""7""","#).says(",\"'\u{feff}=1+1\",");
}
