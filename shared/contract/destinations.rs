//! Where a workspace sends things.

use std::collections::BTreeMap;

use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use utoipa::openapi::{RefOr, Schema};
use utoipa::{PartialSchema, ToSchema};

use super::{Health, Pause, Timestamp};
use crate::domain::destination;
use crate::domain::ids::{DestinationName, WorkspaceId};
use crate::domain::lane::condition::Condition;

/// An omitted field is kept, and `null` clears one. `url`, `token` and `secret` can only be replaced.
#[derive(Clone, Debug, Default, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewDestination {
    /// Required for a new destination. Another channel keeps none of the settings that belong to the present one.
    #[schema(nullable = false)]
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<String>,
    /// Stored encrypted, and never shown again.
    #[schema(value_type = Option<String>)]
    #[serde(serialize_with = "exposed", skip_serializing_if = "Option::is_none")]
    pub url: Option<SecretString>,
    /// A Slack bot token. Stored encrypted, and never shown again.
    #[schema(value_type = Option<String>)]
    #[serde(serialize_with = "exposed", skip_serializing_if = "Option::is_none")]
    pub token: Option<SecretString>,
    #[schema(value_type = Option<String>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub channel_id: Option<Option<String>>,
    /// The sender of email, bare or as `Name <address>`. It must be bound to the workspace, or shared.
    #[schema(value_type = Option<String>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub from: Option<Option<String>>,
    /// For email: where replies go, bare or as `Name <address>`.
    #[schema(value_type = Option<String>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub reply_to: Option<Option<String>>,
    /// 48 hours by default.
    #[schema(value_type = Option<u64>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub ack_timeout_seconds: Option<Option<u64>>,
    #[schema(value_type = Option<u64>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub max_open_seconds: Option<Option<u64>>,
    /// The most that it is sent. The rest waits in its lane.
    #[schema(value_type = Option<u64>, minimum = 1, maximum = 60_000)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub max_per_minute: Option<Option<u64>>,
    /// How long work waits while it is down. By default, as long as eight attempts take.
    #[schema(value_type = Option<u64>, minimum = 1, maximum = 604_800)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub hold_seconds: Option<Option<u64>>,
    /// The events that it gets: exact types, prefixes such as `order.*`, or `*`. Outcome events are
    /// under `rhythm.*`, which `*` does not match.
    #[schema(value_type = Option<Vec<String>>, max_items = 50)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub event_types: Option<Option<Vec<String>>>,
    /// For email: the address to which those events go.
    #[schema(value_type = Option<String>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub event_address: Option<Option<String>>,
    /// For a webhook: all the headers to add. Stored encrypted. Give them again, or `null`, with a `url`
    /// on another origin, and with any `url` from a portal link.
    #[schema(value_type = Option<BTreeMap<String, String>>)]
    #[serde(default, deserialize_with = "given", skip_serializing_if = "Option::is_none")]
    pub headers: Option<Option<HeaderValues>>,
    /// For a webhook: a signing secret to bring along, as `whsec_` and 24 to 64 random bytes in base64.
    /// One that it replaces goes on signing for a day.
    #[schema(value_type = Option<String>)]
    #[serde(serialize_with = "exposed", skip_serializing_if = "Option::is_none")]
    pub secret: Option<SecretString>,
}

/// The body of a `PATCH`, which is that of a `PUT` under the name that generated clients know.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub struct DestinationChanges(pub NewDestination);

impl PartialSchema for DestinationChanges {
    fn schema() -> RefOr<Schema> {
        let mut schema = NewDestination::schema();
        if let RefOr::T(Schema::Object(body)) = &mut schema {
            body.properties.insert("channel".into(), utoipa::schema!(Option<String>).into());
        }
        schema
    }
}

impl ToSchema for DestinationChanges {}

/// By name. The values are secrets.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct HeaderValues(pub BTreeMap<String, SecretString>);

impl Serialize for HeaderValues {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value.expose_secret())))
    }
}

/// Tells a field that is `null` from one that is absent.
fn given<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    deserializer: D,
) -> Result<Option<Option<T>>, D::Error> {
    Option::deserialize(deserializer).map(Some)
}

/// A client has to send the secret. It stays out of `Debug` output.
fn exposed<S: Serializer>(secret: &Option<SecretString>, serializer: S) -> Result<S::Ok, S::Error> {
    secret.as_ref().map(ExposeSecret::expose_secret).serialize(serializer)
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct Destination {
    pub workspace: WorkspaceId,
    pub name: DestinationName,
    pub channel: String,
    /// The scheme, host and port of its URL. The rest is a secret.
    pub origin: Option<String>,
    pub channel_id: Option<String>,
    pub from: Option<String>,
    pub reply_to: Option<String>,
    pub ack_timeout_seconds: Option<u64>,
    pub max_open_seconds: Option<u64>,
    /// Null unless it is set, or its channel has a limit of its own.
    pub max_per_minute: Option<u64>,
    /// Null unless it is set.
    pub hold_seconds: Option<u64>,
    #[serde(default)]
    #[schema(required = true)]
    pub event_types: Vec<String>,
    pub event_address: Option<String>,
    /// The names of the headers that it adds.
    #[serde(default)]
    #[schema(required = true)]
    pub headers: Vec<String>,
    pub health: Health,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    /// A new webhook's signing secret, this once, unless you brought your own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub secret: Option<String>,
    /// Only in the answer to a resume: the pauses that it has ended, HQ's first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub lifted: Option<Vec<Pause>>,
}

impl Destination {
    pub fn of(stored: destination::Destination, condition: Condition) -> Destination {
        Destination {
            from: stored.sender().map(|it| it.to_string()),
            reply_to: stored.letterhead.reply_to.as_ref().map(ToString::to_string),
            max_per_minute: stored.max_per_minute(),
            hold_seconds: stored.flow.hold_seconds,
            health: condition.into(),
            ack_timeout_seconds: stored.signs().then(|| stored.terms.ack_timeout().as_secs()),
            max_open_seconds: stored.terms.max_open_seconds,
            event_types: stored.subscription.event_types.into_iter().map(String::from).collect(),
            event_address: stored.subscription.address,
            headers: stored.secrets.headers.map(|it| it.names).unwrap_or_default(),
            workspace: stored.workspace,
            name: stored.name,
            channel: stored.channel,
            origin: stored.origin,
            channel_id: stored.channel_id,

            created_at: Timestamp(stored.created_at),
            updated_at: Timestamp(stored.updated_at),
            secret: None,
            lifted: None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rotation {
    /// How long the old secret goes on signing beside the new one. A day by default.
    #[schema(maximum = 2_592_000)]
    pub overlap_seconds: Option<u64>,
    /// The new secret, if you choose it: `whsec_` and 24 to 64 random bytes in base64. A lost answer
    /// then loses nothing, and asking again changes nothing.
    #[schema(value_type = Option<String>)]
    #[serde(serialize_with = "exposed", skip_serializing_if = "Option::is_none")]
    pub secret: Option<SecretString>,
}

#[derive(Clone, Serialize, Deserialize, ToSchema)]
pub struct NewSecret {
    pub secret: String,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TestSend {
    /// Required for an email destination.
    pub address: Option<String>,
}
