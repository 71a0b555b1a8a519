//! What the template's gateway, roles and user pool let through.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::support::{Answer, Stack, text};

/// The senders that SES takes mail from, when `SenderIdentity` is `allowed`.
async fn let_through<'a>(allowed: &str, verified: &[&str], senders: &[&'a str]) -> Vec<&'a str> {
    let stack = Stack::start(&[&format!("SenderIdentity={allowed}")]).await;
    for identity in verified {
        let identity = json!({"EmailIdentity": identity});
        stack.standin("POST", "ses", "/v2/email/identities", &identity).await;
    }
    let tenant = stack.tenant().await;
    let mut taken = Vec::new();
    for (number, sender) in senders.iter().enumerate() {
        let name = format!("mail-{number}");
        // The API would refuse most of these, and this is about what the role allows.
        stack.inherit_mail(&tenant, &name, sender).await;
        let to = json!([{"destination": name, "address": "reader@example.org"}]);
        let id = tenant.submit(json!({"to": to, "text": "Hello"})).await;
        let attempt = tenant.first_attempt(&id).await;
        if attempt["cause"].is_null() {
            taken.push(*sender);
        } else {
            assert_eq!(attempt["status"], 403, "{sender}: {attempt}");
        }
    }
    taken
}

#[tokio::test]
async fn a_domain_allows_its_addresses_even_if_they_are_verified_too_and_no_others() {
    let ours = ["plain@example.com", "verified@example.com", "plain@mail.example.com"];
    let theirs = ["a@not-example.com", "a@example.com.example.net", "a@team.example.com"];
    let verified = [ours[1], theirs[0], "example.com.example.net", "team.example.com"];
    assert_eq!(let_through("example.com", &verified, &[ours, theirs].concat()).await, ours);
}

#[tokio::test]
async fn an_address_allows_only_itself_even_if_only_its_domain_is_verified() {
    let senders = ["alerts@example.com", "other@example.com", "not-alerts@example.com"];
    assert_eq!(let_through(senders[0], &[senders[2]], &senders).await, senders[..1]);
}

#[tokio::test]
async fn only_a_preflight_gets_past_the_authorizer_on_an_hq_path() {
    let origin = "https://hq.example.com";
    let stack = Stack::start(&[&format!("AllowedOrigins={origin}"), "RequireTotp=true"]).await;
    let nobody = stack.caller(None);
    for path in ["/v1/hq/me", "/v1/hq/dead-letters", "/v1/hq/absent", "/v1/hq/"] {
        for method in ["GET", "POST", "PATCH"] {
            let answer = Answer::to(nobody.request(method, path)).await;
            assert_eq!(answer.status, 401, "{method} {path}");
        }
        let preflight = nobody.request("OPTIONS", path).header("origin", origin);
        let answer = Answer::to(preflight.header("access-control-request-method", "GET")).await;
        assert_eq!(answer.status, 204, "{path}");
        assert_eq!(answer.headers["access-control-allow-origin"], origin);
    }
    stack.staff("viewer").get("/v1/hq/absent").await.problem(404, "not_found");

    // As on AWS, a preflight meets the authorizer unless a route lets it by.
    let path = format!("/v2/apis/{}/routes", stack.resource("Api"));
    let routes = stack.standin("GET", "apigateway", &path, &Value::Null).await;
    let mut routes = routes["items"].as_array().unwrap().iter();
    let open = routes.find(|route| text(&route["routeKey"]).starts_with("OPTIONS")).unwrap();
    let path = format!("{path}/{}", text(&open["routeId"]));
    stack.standin("PATCH", "apigateway", &path, &json!({"routeKey": "OPTIONS /elsewhere"})).await;
    let preflight = nobody.request("OPTIONS", "/v1/hq/me").header("origin", origin);
    assert_eq!(Answer::to(preflight).await.status, 401);
}

#[tokio::test]
async fn the_local_tokens_last_a_day() {
    let stack = Stack::shared().await;
    let payload = text(&stack.info()["tokens"]["admin"]).split('.').nth(1).unwrap();
    let claims: Value =
        serde_json::from_slice(&BASE64_URL_SAFE_NO_PAD.decode(payload).unwrap()).unwrap();
    assert_eq!(claims["exp"].as_u64().unwrap() - claims["iat"].as_u64().unwrap(), 24 * 3600);
}
