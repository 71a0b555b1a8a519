//! `rhythm login`: OAuth's authorization code flow with PKCE, through the browser and back to a
//! listener on this machine. The command never sees a password.

use std::collections::HashMap;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow};
use axum::extract::Query;
use axum::http::StatusCode;
use oauth2::{AuthorizationCode, CsrfToken, RefreshToken};
use serde::Serialize;
use tokio::net::TcpListener;
use url::Url;

use super::{Context, whoami};
use crate::api::Api;
use crate::discovery::{self, Discovered};
use crate::exit::{self, Exit};
use crate::oauth::Provider;
use crate::output::Cell::Empty;
use crate::output::cell::yes_or_no;
use crate::output::{self, Column};
use crate::sign_in::{Lock, SignIn};

/// Identity providers accept only redirects that were registered, so the port is fixed.
const CALLBACK_ADDRESS: &str = "127.0.0.1:8976";
const REDIRECT_URI: &str = "http://localhost:8976/callback";
const TIME_TO_SIGN_IN: Duration = Duration::from_secs(300);

#[derive(clap::Args)]
pub struct Args {
    /// Only print the address to open
    #[arg(long)]
    no_browser: bool,
}

pub async fn run(args: Args, context: &Context) -> Result<()> {
    let url = context.connection.url()?;
    let Discovered { provider, authorize_url, audience } = discovery::discover(&url).await?;
    let listener = TcpListener::bind(CALLBACK_ADDRESS).await.with_context(|| {
        format!("cannot listen on {CALLBACK_ADDRESS}: is another `rhythm login` waiting?")
    })?;

    let begun = provider.authorize(&authorize_url, audience.as_deref(), REDIRECT_URI)?;
    output::note("Sign in at:");
    output::note(&begun.page);
    if !args.no_browser {
        open_browser(&begun.page);
    }
    let code = tokio::time::timeout(TIME_TO_SIGN_IN, receive_code(listener, begun.state.clone()))
        .await
        .map_err(|_| Exit::Denied.because("nobody signed in within five minutes"))??;

    let tokens =
        provider.redeem(begun, code).await.context("the identity provider gave no token")?;
    let identity = whoami::staff(&Api::new(&url, tokens.access_token.secret())?).await.context(
        "the API did not accept the provider's token (docs/sign-in.md has each provider's settings)",
    )?;
    if tokens.refresh_token.is_none() {
        output::note("The provider gave no refresh token, so this sign-in cannot be renewed.");
    }
    SignIn::new(url, provider, tokens).save(&Lock::take().await?)?;
    context.output.record(whoami::STAFF, &identity)
}

#[derive(Serialize)]
struct SignedOut {
    signed_out: bool,
    /// Absent if there was no refresh token to revoke.
    #[serde(skip_serializing_if = "Option::is_none")]
    revoked: Option<bool>,
}

const SIGNED_OUT: &[Column<SignedOut>] = &[
    ("signed_out", |it| yes_or_no(it.signed_out)),
    ("revoked", |it| it.revoked.map_or(Empty, yes_or_no)),
];

pub async fn logout(context: &Context) -> Result<()> {
    if !SignIn::is_saved() {
        return context.output.record(SIGNED_OUT, &SignedOut { signed_out: false, revoked: None });
    }
    let lock = Lock::take().await?;
    let saved = SignIn::load();
    SignIn::forget(&lock)?;
    let revocation = match saved {
        Ok(Some(SignIn { url, provider, refresh_token: Some(token), .. })) => {
            Some(revoke(&token, provider, &url).await)
        }
        Ok(_) => None,
        Err(_) => Some(Err(anyhow!("the saved sign-in could not be read"))),
    };
    if let Some(Err(error)) = &revocation {
        output::warn(format!(
            "The refresh token was not revoked, so a copy of it works until it expires: {}",
            exit::describe(error)
        ));
    }
    let revoked = revocation.map(|it| it.is_ok());
    context.output.record(SIGNED_OUT, &SignedOut { signed_out: true, revoked })
}

async fn revoke(token: &RefreshToken, mut provider: Provider, api_url: &str) -> Result<()> {
    // The stack may have learnt where to revoke since this sign-in was saved.
    if provider.revocation_url.is_none()
        && let Some(present) = discovery::present_settings(api_url, &provider).await
    {
        provider = present;
    }
    provider.revoke(token).await
}

/// Best effort: the address is on the screen too. An opener would also run other schemes.
fn open_browser(page: &Url) {
    if matches!(page.scheme(), "http" | "https") {
        let opener = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };
        let mut command = tokio::process::Command::new(opener);
        let _ = command.arg(page.as_str()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
    }
}

/// Waits for the browser to come back. A request without our `state` is not ours, and is ignored.
async fn receive_code(listener: TcpListener, state: CsrfToken) -> Result<AuthorizationCode> {
    let (sender, mut receiver) = tokio::sync::mpsc::channel(1);
    let callback = move |Query(query): Query<HashMap<String, String>>| async move {
        if query.get("state") != Some(state.secret()) {
            return (
                StatusCode::BAD_REQUEST,
                "This is not the sign-in that rhythm is waiting for.",
            );
        }
        let _ = sender.try_send(query);
        (StatusCode::OK, "You can close this tab and go back to the terminal.")
    };
    let router = axum::Router::new().route("/callback", axum::routing::get(callback));
    tokio::spawn(axum::serve(listener, router).into_future());

    let mut query = receiver.recv().await.context("the listener stopped")?;
    query.remove("code").map(AuthorizationCode::new).ok_or_else(|| {
        let code = query.remove("error").unwrap_or_else(|| "no reason given".into());
        let why = match query.remove("error_description") {
            Some(description) => format!("{description} ({code})"),
            None => code,
        };
        Exit::Denied.because(format!("the identity provider refused the sign-in: {why}"))
    })
}
