//! Files as people, Windows and spreadsheets save them.

use serde_json::{Value, json};

use super::acting_as;
use super::send_file::{arrived, save, sender};
use crate::support::{Stack, column};

const CAFE: &str = r#"{"to":[{"destination":"hook"}],"text":"Café"}"#;
const TEA: &str = r#"{"to":[{"destination":"hook"}],"text":"Tea"}"#;

fn utf16(text: &str, bytes_of: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(bytes_of).collect()
}

fn windows_1252(text: &str) -> Vec<u8> {
    text.chars().map(|it| u8::try_from(it).unwrap()).collect()
}

#[tokio::test]
async fn a_blank_cell_is_an_absent_field_and_a_whole_number_is_its_digits() {
    let (tenant, receiver, shell, send) = sender(&Stack::shared().await).await;
    let rows = [
        r#"{"type":null,"to":[{"destination":"hook","address":null}],"text":"A","link":null,"data":null,"reference":8812}"#,
        r#"{"type":"order.paid","to":null,"text":null,"link":null,"data":null,"reference":8813.0}"#,
        r#"{"type":"","to":[{"destination":"hook","address":""}],"text":"B","link":" ","send_by":"","reference":"","idempotency_key":""}"#,
        r#"{"type":"order.paid","to":"","link":"","data":{"note":"","gift":null},"reference":12345678901234567890123,"idempotency_key":7}"#,
        r#"{"to":[{"destination":"hook"}],"text":"Rounded","reference":1.2345678901234568e22}"#,
    ];
    save(&shell, "m.jsonl", rows.join("\n"));
    let ran = shell.run(&format!("{send} m.jsonl")).await.exits(7);
    ran.says("Accepted 4 lines").says("line 5: reference");

    let references = column(&tenant.all("/v1/deliveries").await, "reference");
    let references: Vec<Value> = serde_json::from_value(references).unwrap();
    for expected in [json!("8812"), json!("8813"), json!("12345678901234567890123"), json!(null)] {
        assert!(references.contains(&expected), "{expected} is not in {references:?}");
    }
    let requests = receiver.until_count(4).await;
    assert!(requests.iter().any(|it| it.body.contains(r#"{"note":"","gift":null}"#)));
}

#[tokio::test]
async fn utf16_and_any_line_ends_are_read_from_a_file_or_a_pipe() {
    let (tenant, receiver, shell, send) = sender(&Stack::shared().await).await;
    let marked = format!("\u{feff}{CAFE}\r\n{TEA}\r\n");
    for (source, bytes) in [
        ("m.jsonl", utf16(&marked, u16::to_le_bytes)),
        ("- < m.jsonl", utf16(&marked, u16::to_be_bytes)),
        ("m.jsonl", format!("{CAFE}\r{TEA}\r").into_bytes()),
    ] {
        save(&shell, "m.jsonl", bytes);
        shell.run(&format!("{send} {source}")).await.exits(0).says("Accepted 2 lines");
    }
    assert_eq!(arrived(&tenant, &receiver).await, [["Café"; 3], ["Tea"; 3]].concat());
}

#[tokio::test]
async fn every_option_that_reads_a_file_reads_utf16() {
    let (tenant, receiver, shell, _) = sender(&Stack::shared().await).await;
    let send = format!("{} send - --to hook --data @data.json < text.txt", acting_as(&tenant));
    save(&shell, "data.json", utf16("\u{feff}{\"size\":\"½\"}\r\n", u16::to_le_bytes));
    save(&shell, "text.txt", utf16("\u{feff}Café\r\n", u16::to_le_bytes));
    shell.run(&send).await.exits(0);
    for unreadable in [utf16("Tea", u16::to_le_bytes), windows_1252("\u{ef}\u{bb}\u{bf}Café")] {
        save(&shell, "text.txt", unreadable);
        shell.run(&send).await.exits(2).says("save it as UTF-8");
    }
    assert_eq!(arrived(&tenant, &receiver).await, ["Café"]);
    assert!(receiver.requests()[0].body.contains(r#"{"size":"½"}"#));
}

#[tokio::test]
async fn a_file_in_another_form_gets_one_message_that_names_it_and_nothing_is_sent() {
    let (tenant, _receiver, shell, send) = sender(&Stack::shared().await).await;
    let pretty = format!("{:#}\n", serde_json::from_str::<Value>(TEA).unwrap());
    let late_accent = format!("{}{CAFE}\n", format!("{TEA}\n").repeat(150));
    let forms: [(&str, Vec<u8>); _] = [
        ("a JSON array", format!("[\n{TEA},\n{TEA}\n]\n").into()),
        ("a JSON array", format!("[{}{TEA}]", format!("{TEA},").repeat(20_000)).into()),
        ("commas between", format!("{TEA},\n{TEA}\n").into()),
        ("pretty-printed JSON", pretty.repeat(2).into()),
        ("pretty-printed JSON", format!("{TEA}\n{pretty}").into()),
        ("CSV", "to,text\r\nhook,Tea\r\n".into()),
        ("CSV", windows_1252("to;text\r\nhook;Café\r\n")),
        ("CSV", utf16("\u{feff}to\ttext\r\nhook\tTea\r\n", u16::to_le_bytes)),
        (".xlsx", b"PK\x03\x04\x14\0\x06\0\n\xff[Content_Types].xml\n".into()),
        ("Windows-1252 (see line 151)", windows_1252(&late_accent)),
        ("UTF-16 without", utf16(&format!("{TEA}\n{TEA}\n"), u16::to_le_bytes)),
        ("not JSON lines", "{'text': 'Tea'}\n{'text': 'Tea'}\n".into()),
    ];
    for (form, bytes) in forms {
        save(&shell, "m.jsonl", bytes);
        for source in ["m.jsonl", "- < m.jsonl"] {
            let ran = shell.run(&format!("{send} {source}")).await.says(form).exits(2);
            assert_eq!(ran.says("nothing was sent").err.lines().count(), 1, "{form}");
        }
    }
    assert_eq!(tenant.all("/v1/deliveries").await.len(), 0);
}
