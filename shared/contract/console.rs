//! `/console/config.json`: what the console needs before its first request. `rhythm login` reads
//! it too.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::causes::{self, Words};

/// Without the URLs, a client finds them by OpenID discovery on the issuer.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SignInSettings {
    pub client_id: Option<String>,
    pub scopes: Option<String>,
    /// The API to ask a token for. Without it, Auth0 gives one that the gateway cannot read.
    pub audience: Option<String>,
    pub authorize_url: Option<String>,
    pub token_url: Option<String>,
    pub logout_url: Option<String>,
    pub revocation_url: Option<String>,
    pub issuer: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ConsoleConfig {
    #[serde(flatten)]
    pub sign_in: SignInSettings,
    /// By the name that each cause has in answers.
    #[serde(default)]
    pub causes: BTreeMap<String, Words>,
}

impl ConsoleConfig {
    pub fn new(sign_in: SignInSettings) -> ConsoleConfig {
        let causes = causes::all().map(|(cause, words)| (cause.to_string(), words)).collect();
        ConsoleConfig { sign_in, causes }
    }
}
