//! Finds out how to sign in to an API: from the stack's own settings, and for an outside provider
//! by OpenID Connect discovery.

use anyhow::{Context, Result, ensure};
use oauth2::ClientId;
use serde_json::Value;

use crate::api::{self, text};
use crate::oauth::Provider;

const OFFLINE_ACCESS: &str = "offline_access";

pub struct Discovered {
    pub provider: Provider,
    pub authorize_url: String,
    pub audience: Option<String>,
}

pub async fn discover(api_url: &str) -> Result<Discovered> {
    let config = fetch(&format!("{api_url}/console/config.json")).await?;
    let issuer = text(&config, "issuer");
    let metadata = if config["authorize_url"].is_string() && config["token_url"].is_string() {
        Value::Null
    } else {
        metadata_of(issuer).await?
    };
    let optional = |configured: &str, discovered: &str| {
        config[configured].as_str().or(metadata[discovered].as_str()).map(str::to_owned)
    };
    let endpoint = |configured: &str, discovered: &str| {
        optional(configured, discovered).with_context(|| format!("{issuer} names no {discovered}"))
    };
    Ok(Discovered {
        authorize_url: endpoint("authorize_url", "authorization_endpoint")?,
        audience: config["audience"].as_str().map(str::to_owned),
        provider: Provider {
            client_id: ClientId::new(text(&config, "client_id").to_owned()),
            token_url: endpoint("token_url", "token_endpoint")?,
            scopes: Some(scopes(text(&config, "scopes"), issuer, &metadata)),
            revocation_url: optional("revocation_url", "revocation_endpoint"),
        },
    })
}

/// The stack's present settings for a provider, if it still uses that one. A refresh token may be
/// shown only to the provider that gave it.
pub async fn present_settings(api_url: &str, saved: &Provider) -> Option<Provider> {
    let present = discover(api_url).await.ok()?.provider;
    let is_the_same = present.token_url == saved.token_url && present.client_id == saved.client_id;
    is_the_same.then_some(present)
}

/// OpenID Connect Discovery, section 4.3, forbids using a document whose issuer differs at all.
async fn metadata_of(issuer: &str) -> Result<Value> {
    let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
    let metadata = fetch(&url).await?;
    ensure!(
        metadata["issuer"] == issuer,
        "{url} gives the issuer {}, but the stack's JwtIssuer is \"{issuer}\": they must be exactly the same",
        metadata["issuer"]
    );
    Ok(metadata)
}

/// Most providers renew a sign-in only with `offline_access`. Keycloak, whose issuers are realms,
/// renews without it, and with it gives a token that outlives the person's session.
fn scopes(configured: &str, issuer: &str, metadata: &Value) -> String {
    let mut scopes: Vec<_> = configured.split_whitespace().collect();
    let supported = metadata["scopes_supported"].as_array();
    let is_offered = supported.is_some_and(|all| all.contains(&OFFLINE_ACCESS.into()));
    if is_offered && !issuer.contains("/realms/") && !scopes.contains(&OFFLINE_ACCESS) {
        scopes.push(OFFLINE_ACCESS);
    }
    scopes.join(" ")
}

async fn fetch(url: &str) -> Result<Value> {
    let request = api::http_client(url)?.get(url);
    api::send_repeatable(request).await.with_context(|| format!("cannot read {url}"))
}
