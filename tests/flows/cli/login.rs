//! `rhythm login`, with the test in the part of the browser.

use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::Json;
use axum::http::StatusCode;
use serde_json::json;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;
use tokio::sync::Mutex;
use url::Url;

use super::{Ran, Shell};
use crate::support::{Receiver, Stack, http_client, text};

/// The callback's port is fixed, so sign-ins take turns.
static CALLBACK_PORT: Mutex<()> = Mutex::const_new(());

/// Returns the waiting command, the page that it asks for, and that page's query.
async fn begin(shell: &Shell, api: &str) -> (Child, Url, HashMap<String, String>) {
    let mut login = shell.spawn(&format!("rhythm login --no-browser --url {api}"));
    let mut lines = BufReader::new(login.stderr.as_mut().unwrap()).lines();
    assert_eq!(lines.next_line().await.unwrap().as_deref(), Some("Sign in at:"));
    let page: Url = lines.next_line().await.unwrap().unwrap().parse().unwrap();
    let query = page.query_pairs().into_owned().collect();
    (login, page, query)
}

/// The command may end as soon as it has the request, before its answer is read.
async fn come_back_to(url: &str) {
    let _ = http_client().get(url).send().await;
}

#[tokio::test]
async fn a_sign_in_is_saved_privately_and_used_until_it_is_forgotten() {
    let (stack, _turn) = (Stack::shared().await, CALLBACK_PORT.lock().await);
    let shell = Shell::beside(&stack);
    let config = stack.caller(None).get("/console/config.json").await.expect(200);
    assert!(config["revocation_url"].is_null(), "a sign-out would leave this machine: {config}");
    let (login, page, mut form) = begin(&shell, text(&stack.info()["api_url"])).await;

    let stray = format!("{}?state=other&code=other", form["redirect_uri"]);
    assert_eq!(http_client().get(stray).send().await.unwrap().status(), 400);
    for field in ["username", "password"] {
        form.insert(field.into(), text(&stack.info()["users"]["viewer"][field]).into());
    }
    let signed_in =
        http_client().post(page.join("/login").unwrap()).form(&form).send().await.unwrap();
    come_back_to(signed_in.headers()["location"].to_str().unwrap()).await;
    Ran::of(login).await.exits(0).says("hq-viewer");

    let file = shell.folder.path().join("rhythm/sign-in.json");
    assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(shell.json("rhythm whoami").await["actor"], "viewer");

    shell.run("rhythm logout").await.exits(0).says("was not revoked");
    assert_eq!(shell.json("rhythm whoami").await["actor"], "operator");
}

/// An API and its OpenID provider in one. Its tokens lapse at once, and it renews them only once.
async fn outside_provider() -> Receiver {
    let provider = Receiver::answering(404).await;
    let url = provider.url.clone();
    provider.behave(move |request| {
        let tokens = |n| json!({"access_token": format!("eyJ.{n}"), "refresh_token": format!("r{n}"), "expires_in": 0});
        let (status, body) = match request.uri.path() {
            "/console/config.json" => (200, json!({"client_id": "hq", "scopes": "openid hq", "issuer": url})),
            "/.well-known/openid-configuration" => {
                let (authorize, token) = (format!("{url}/authorize?realm=staff"), format!("{url}/token"));
                (200, json!({"issuer": url, "authorization_endpoint": authorize, "token_endpoint": token}))
            }
            "/token" if request.body.contains("code=granted") => (200, tokens(1)),
            "/token" if request.body.contains("refresh_token=r1") => (200, tokens(2)),
            "/v1/hq/me" => (200, json!({"actor": request.header("authorization")})),
            _ => (400, json!({"error": "invalid_grant"})),
        };
        std::future::ready((StatusCode::from_u16(status).unwrap(), Json(body)))
    });
    provider
}

#[tokio::test]
async fn an_outside_provider_is_found_by_discovery_and_renews_the_sign_in_until_it_refuses() {
    let (provider, _turn) = (outside_provider().await, CALLBACK_PORT.lock().await);
    let shell = Shell::new();
    for (answer, status, words) in
        [("error=access_denied", 3, "access_denied"), ("code=granted", 0, "eyJ.1")]
    {
        assert!(!shell.folder.path().join("rhythm").exists());
        let (login, page, query) = begin(&shell, &provider.url).await;
        assert_eq!(
            (page.path(), &*query["realm"], &*query["scope"]),
            ("/authorize", "staff", "openid hq")
        );
        come_back_to(&format!("{}?state={}&{answer}", query["redirect_uri"], query["state"])).await;
        Ran::of(login).await.exits(status).says(words);
    }
    shell.run("rhythm whoami").await.exits(0).says("eyJ.2");
    shell.run("rhythm whoami").await.exits(3).says("has expired").says("invalid_grant");
    let signed_out = shell.run("rhythm logout --json").await.exits(0).says("was not revoked");
    assert_eq!(signed_out.json(), json!({"signed_out": true, "revoked": false}));
}

/// An API and its provider in one. A token is good for one page of a list of three, and the
/// provider fails its first renewal with an outage.
async fn provider_of_brief_tokens() -> Receiver {
    let (provider, renewals) = (Receiver::answering(404).await, AtomicUsize::new(0));
    provider.behave(move |request| {
        let query = request.uri.query().unwrap_or_default();
        let page = (1..3).find(|page| query.contains(&format!("cursor={page}"))).unwrap_or(0);
        let (status, body) = match request.uri.path() {
            "/token" => match renewals.fetch_add(1, Ordering::Relaxed) {
                0 => (503, json!({})),
                n if request.body.contains(&format!("refresh_token=r{}", n - 1)) => (
                    200,
                    json!({"access_token": format!("eyJ.{n}"), "refresh_token": format!("r{n}")}),
                ),
                _ => (400, json!({"error": "invalid_grant"})),
            },
            "/console/config.json" => (404, json!({})),
            _ if request.header("authorization") == format!("Bearer eyJ.{page}") => {
                let next = (page < 2).then(|| (page + 1).to_string());
                (200, json!({"items": [{"id": page.to_string()}], "next_cursor": next}))
            }
            _ => (401, json!({"message": "Unauthorized"})),
        };
        let status = StatusCode::from_u16(status).unwrap();
        std::future::ready((status, [("retry-after", "0")], Json(body)))
    });
    provider
}

#[tokio::test]
async fn a_command_outlives_the_tokens_of_a_sign_in_that_the_first_release_saved() {
    let (provider, shell) = (provider_of_brief_tokens().await, Shell::new());
    let file = shell.folder.path().join("rhythm/sign-in.json");
    let saved = json!({
        "url": provider.url, "client_id": "hq", "token_url": format!("{}/token", provider.url),
        "access_token": "eyJ.0", "refresh_token": "r0", "expires_at": 99_999_999_999_i64,
    });
    std::fs::create_dir(file.parent().unwrap()).unwrap();
    std::fs::write(&file, saved.to_string()).unwrap();

    assert_eq!(shell.count("rhythm dead-letters").await, 3);
    assert!(std::fs::read_to_string(&file).unwrap().contains(r#""refresh_token":"r2""#));

    // The first page now refuses every token, and one renewal is enough to learn that.
    let renewals = || provider.requests().iter().filter(|it| it.uri.path() == "/token").count();
    let before = renewals();
    shell.run("rhythm dead-letters").await.exits(3).says("rhythm login");
    assert_eq!(renewals(), before + 1);
}

#[tokio::test]
async fn a_provider_that_gives_another_issuer_is_refused() {
    let (provider, _turn) = (Receiver::answering(404).await, CALLBACK_PORT.lock().await);
    let url = &provider.url;
    for issuer in [json!(format!("{url}/other")), json!(format!("{url}/")), json!(null)] {
        let config = json!({"client_id": "hq", "scopes": "openid", "issuer": url});
        let metadata =
            json!({"issuer": issuer, "authorization_endpoint": url, "token_endpoint": url});
        provider.behave(move |request| {
            let is_config = request.uri.path() == "/console/config.json";
            std::future::ready(Json(if is_config { config.clone() } else { metadata.clone() }))
        });
        let shell = Shell::new();
        let mut login = shell.spawn(&format!("rhythm login --no-browser --url {url}"));
        let mut lines = BufReader::new(login.stderr.as_mut().unwrap()).lines();
        let said = lines.next_line().await.unwrap().unwrap();
        assert!(said.contains("JwtIssuer") && said.contains(url), "{said}");
        Ran::of(login).await.exits(1);
    }
}

#[tokio::test]
async fn signing_out_revokes_where_the_stack_says_but_only_with_the_tokens_own_provider() {
    let provider = Receiver::answering(404).await;
    let url = &provider.url;
    let config = json!({
        "client_id": "hq", "scopes": "openid", "authorize_url": url,
        "token_url": format!("{url}/token"), "revocation_url": format!("{url}/revoke"),
    });
    provider.behave(move |_| std::future::ready(Json(config.clone())));
    for (token_path, refresh_token, is_revoked) in [("token", "r1", true), ("former", "r2", false)]
    {
        let shell = Shell::new();
        let saved = json!({
            "url": url, "client_id": "hq", "token_url": format!("{url}/{token_path}"),
            "scopes": "openid", "access_token": "eyJ.0", "refresh_token": refresh_token,
            "expires_at": 0,
        });
        let file = shell.folder.path().join("rhythm/sign-in.json");
        std::fs::create_dir(file.parent().unwrap()).unwrap();
        std::fs::write(&file, saved.to_string()).unwrap();

        let ran = shell.run("rhythm logout").await.exits(0);
        let told = provider.requests().into_iter().find(|it| it.body.contains(refresh_token));
        assert_eq!(told.is_some_and(|it| it.uri.path() == "/revoke"), is_revoked);
        assert_eq!(ran.err.contains("was not revoked"), !is_revoked, "{ran:?}");
        assert!(!file.exists());
    }
}
