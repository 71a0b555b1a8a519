//! Reads the template's parameters, from a function's environment or from the command line.

use anyhow::anyhow;
use heck::ToUpperCamelCase;
use serde::Deserialize;

use crate::domain::policy::{Parameters, Policy};

#[derive(Deserialize)]
#[serde(remote = "Parameters", default = "Parameters::default", rename_all = "PascalCase")]
struct Given {
    backoff_base_seconds: u32,
    backoff_factor: f64,
    backoff_max_seconds: u32,
    hold_seconds: u32,
    send_timeout_seconds: u32,
    consumer_timeout_seconds: u32,
    visibility_timeout_seconds: u32,
    consumer_concurrency: u32,
    retention_days: u32,
    audit_retention_days: u32,
    allow_private_destinations: bool,
    sender_identity: String,
    shared_senders: String,
}

/// Takes each by its name in the template. A missing one has its default, and others are ignored.
pub fn policy(
    given: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<str>)>,
) -> anyhow::Result<Policy> {
    let trimmed = given.into_iter().map(|(name, value)| (name, value.as_ref().trim().to_owned()));
    let form = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(trimmed).finish();
    let fields = serde_urlencoded::Deserializer::new(url::form_urlencoded::parse(form.as_bytes()));

    let mut track = serde_path_to_error::Track::new();
    let parameters = Given::deserialize(serde_path_to_error::Deserializer::new(fields, &mut track));
    let parameters = parameters
        .map_err(|error| anyhow!(error).context(format!("{} is not valid", track.path())))?;
    Ok(Policy::new(&parameters)?)
}

/// `SendTimeoutSeconds` reaches a function as `SEND_TIMEOUT_SECONDS`, and is empty if it is unset.
pub fn policy_from_environment() -> anyhow::Result<Policy> {
    let set = std::env::vars().filter(|(_, value)| !value.is_empty());
    policy(set.map(|(name, value)| (name.to_upper_camel_case(), value)))
}
