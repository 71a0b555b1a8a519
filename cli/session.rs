//! Keeps a saved sign-in alive for as long as a command runs.
//!
//! A provider that rotates refresh tokens takes each only once, and may end the sign-in when it
//! sees one again. So requests and commands take turns, and each first looks whether another has
//! already renewed. A crash between such a provider's answer and the save costs a new sign-in.

use anyhow::Result;
use async_trait::async_trait;
use tokio::sync::Mutex;

use crate::api::Renewable;
use crate::discovery;
use crate::exit::{self, Exit};
use crate::sign_in::{Lock, SignIn};

/// A token with less than this left is not worth trying.
const RENEW_WITHIN_SECONDS: i64 = 30;

pub struct Session(Mutex<SignIn>);

impl Session {
    pub async fn resume(mut sign_in: SignIn) -> Result<Self> {
        if sign_in.seconds_left() < RENEW_WITHIN_SECONDS {
            match renewed(&sign_in).await {
                Ok(renewed) => sign_in = renewed,
                Err(_) if sign_in.seconds_left() > 0 => {}
                Err(error) => return Err(error),
            }
        }
        Ok(Self(Mutex::new(sign_in)))
    }
}

#[async_trait]
impl Renewable for Session {
    async fn token(&self) -> String {
        self.0.lock().await.access_token.secret().clone()
    }

    async fn replace(&self, refused: &str) -> Result<String> {
        let mut sign_in = self.0.lock().await;
        if sign_in.access_token.secret() == refused {
            *sign_in = renewed(&sign_in).await?;
        }
        Ok(sign_in.access_token.secret().clone())
    }
}

async fn renewed(stale: &SignIn) -> Result<SignIn> {
    let lock = Lock::take().await?;
    let Some(saved) = SignIn::load()? else {
        return Err(expired(stale, " and `rhythm logout` has removed it"));
    };
    if saved.url != stale.url {
        // The file now belongs to a sign-in to another API.
        return ask_provider(stale).await;
    }
    let is_newer = saved.access_token.secret() != stale.access_token.secret();
    if is_newer && saved.seconds_left() >= RENEW_WITHIN_SECONDS {
        return Ok(saved);
    }
    let renewed = ask_provider(&saved).await?;
    renewed.save(&lock)?;
    Ok(renewed)
}

async fn ask_provider(sign_in: &SignIn) -> Result<SignIn> {
    let Some(refresh_token) = &sign_in.refresh_token else { return Err(expired(sign_in, "")) };
    let mut provider = sign_in.provider.clone();
    if provider.scopes.is_none()
        && let Some(present) = discovery::present_settings(&sign_in.url, &provider).await
    {
        provider = present;
    }
    match provider.renew(refresh_token).await {
        Ok(mut tokens) => {
            // A provider that does not rotate refresh tokens sends none back.
            tokens.refresh_token.get_or_insert_with(|| refresh_token.clone());
            Ok(SignIn::new(sign_in.url.clone(), provider, tokens))
        }
        Err(error) if Exit::of(&error) == Exit::Unavailable => {
            Err(error.context("the identity provider cannot renew the sign-in just now"))
        }
        Err(error) => {
            Err(expired(sign_in, &format!(" and was not renewed ({})", exit::describe(&error))))
        }
    }
}

fn expired(sign_in: &SignIn, why: &str) -> anyhow::Error {
    Exit::Denied.because(format!("the sign-in to {} has expired{why}: `rhythm login`", sign_in.url))
}
