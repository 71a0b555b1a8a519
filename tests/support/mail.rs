//! Sending mail through the stand-in's SES, and reporting on it as SES does.

use rhythm::domain::destination::Destination;
use serde_json::{Value, json};

use super::{Stack, Tenant, list, text};

impl Tenant {
    /// Makes the email destination `mail`.
    pub async fn mail_from(&self, from: &str) -> Value {
        self.destination("mail", json!({"channel": "email", "from": from})).await
    }

    pub async fn mail_to(&self, address: &str, text: &str) -> String {
        self.submit(json!({"to": [{"destination": "mail", "address": address}], "text": text}))
            .await
    }
}

impl Stack {
    /// Stores an email destination as one in format 2 is, whose sender nobody has vetted.
    pub async fn inherit_mail(&self, tenant: &Tenant, name: &str, from: &str) {
        let webhook =
            self.seeder.destination(&self.seeder.workspace(&tenant.id), "http://127.0.0.1:9").await;
        let (name, from) = (name.parse().unwrap(), Some(from.to_owned()));
        let mail = Destination {
            name,
            channel: "email".into(),
            from,
            secrets: Default::default(),
            ..webhook
        };
        self.seeder.store(&[mail.into()]).await;
    }

    /// How many mails with this text SES has taken.
    pub async fn mails_saying(&self, words: &str) -> usize {
        let sent = self.standin("GET", "ses", "/_ministack/ses/messages", &Value::Null).await;
        let accounts = sent["messages"].as_object().unwrap().values();
        accounts.flat_map(list).filter(|mail| text(&mail["BodyText"]).contains(words)).count()
    }

    /// Has the function record this event, and returns once it has.
    pub async fn report(&self, event: &Value) {
        let batch = json!({"Records": [{"messageId": "1", "body": event.to_string()}]});
        assert_eq!(
            self.invoke("RecordBouncesFunction", batch).await["batchItemFailures"],
            json!([])
        );
    }
}

/// The event in `events/record-bounces{variant}.json`, as if it were about this mail.
pub fn ses_event(variant: &str, workspace: &str, delivery: &str, address: &str) -> Value {
    let path = format!("{}/events/record-bounces{variant}.json", env!("CARGO_MANIFEST_DIR"));
    let sample: Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    let body = text(&sample["Records"][0]["body"]).replace("support@example.com", address);
    let mut event: Value = serde_json::from_str(&body).unwrap();
    event["mail"]["tags"]["rhythm_workspace"] = json!([workspace]);
    event["mail"]["tags"]["rhythm_delivery"] = json!([delivery]);
    event
}
