//! Where a workspace sends things. Its secrets are held only as ciphertext.

mod flow;
mod signing;
mod terms;

use serde::{Deserialize, Serialize};

pub use self::flow::{Flow, FlowChange, RateLimit};
pub use self::signing::{Rotation, signing_secret};
pub use self::terms::{LONGEST_TERM, Terms};
use super::address::{Letterhead, NamedAddress, mailbox};
use super::event::{EventType, Subscription};
use super::ids::fingerprint;
use super::ids::{DestinationName, WorkspaceId};
use super::refusal::{Code, Refusal};
use super::time::Time;
use super::work::LaneId;

/// A secret, encrypted for one destination of one workspace, in base64.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Sealed(pub String);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Secrets {
    pub url: Option<Sealed>,
    pub token: Option<Sealed>,
    pub signing: Option<Sealed>,
    /// Set if the workspace chose the signing secret, so that choosing it again changes nothing.
    pub chosen_fingerprint: Option<String>,
    pub retiring: Option<Retiring>,
    pub headers: Option<SealedHeaders>,
    pub hints: Hints,
}

/// A few bits of a hash of each secret that says where messages go. A secret is encrypted afresh whenever
/// it is given, and these tell that it is the same one again. They are too few to check guesses against.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Hints {
    pub url: Option<String>,
    pub token: Option<String>,
    pub headers: Option<String>,
}

impl Hints {
    /// A change goes unnoticed once in a million times, which only leaves an outage to its next probe.
    const CHARACTERS: usize = 4;

    pub fn of(secret: &str, workspace: &WorkspaceId, name: &DestinationName) -> String {
        fingerprint(&format!("{workspace} {name} {secret}"))[..Hints::CHARACTERS].to_owned()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct SealedHeaders {
    pub names: Vec<String>,
    pub lines: Sealed,
}

/// The secrets that a channel cannot send without.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Needs {
    pub url: bool,
    pub token: bool,
    pub signing: bool,
}

/// The signing secret before the last rotation, which still signs until the overlap ends.
#[derive(Clone, Debug, PartialEq)]
pub struct Retiring {
    pub secret: Sealed,
    pub until: Time,
}

/// Tells apart the destinations that have had one name. Saving a destination keeps its identity and
/// deleting it ends that, so a successor inherits neither its records nor its keys.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Identity(u32);

impl Identity {
    pub const FIRST: Identity = Identity(0);

    /// The identity of the destination that has a name now, or else of the next one to take it.
    pub fn current(live: Option<&Destination>, deleted: Option<&DeletedDestination>) -> Identity {
        match (live, deleted) {
            (Some(live), _) => live.identity,
            (None, Some(deleted)) => Identity(deleted.identity.0.saturating_add(1)),
            (None, None) => Identity::FIRST,
        }
    }
}

/// Where a record is bound: one destination, as it was when the record was made.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    pub workspace: WorkspaceId,
    pub destination: DestinationName,
    pub destination_identity: Identity,
    pub channel: String,
}

/// A subscribed destination, as its workspace lists it. Every request and every send reads the
/// workspace anyway, so finding who wants an event costs no further read.
#[derive(Clone, Debug, PartialEq)]
pub struct Subscriber {
    pub destination: DestinationName,
    pub identity: Identity,
    pub channel: String,
    pub subscription: Subscription,
}

impl Subscriber {
    pub fn wants(&self, event: &EventType) -> bool {
        self.subscription.event_types.iter().any(|pattern| pattern.matches(event))
    }

    pub fn route(&self, workspace: &WorkspaceId) -> Route {
        Route {
            workspace: workspace.clone(),
            destination: self.destination.clone(),
            destination_identity: self.identity,
            channel: self.channel.clone(),
        }
    }
}

/// All that is left of a destination, so that its identity is never given out again.
#[derive(Clone, Debug, PartialEq)]
pub struct DeletedDestination {
    pub workspace: WorkspaceId,
    pub name: DestinationName,
    pub identity: Identity,
    pub deleted_at: Time,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Destination {
    pub workspace: WorkspaceId,
    pub name: DestinationName,
    pub identity: Identity,
    pub channel: String,
    /// The URL's scheme, host and port: all of it that is safe to show.
    pub origin: Option<String>,
    pub channel_id: Option<String>,
    /// The bare address.
    pub from: Option<String>,
    pub letterhead: Letterhead,
    /// Whether `from` was bound to its workspace or shared when it was saved. It must then stay so.
    pub has_vetted_sender: bool,
    pub terms: Terms,
    pub flow: Flow,
    pub subscription: Subscription,
    pub secrets: Secrets,
    pub created_at: Time,
    pub updated_at: Time,
}

impl Destination {
    /// This destination as a replacement for `existing`, whose secrets fill the gaps in its own.
    /// A signing secret that we made is used only if there was none. One that the workspace brought
    /// replaces the old as a rotation does. `clears_headers` tells no headers from omitted ones.
    pub fn replacing(
        &self,
        existing: Option<&Destination>,
        needs: Needs,
        editor: Editor,
        clears_headers: bool,
    ) -> Result<Self, Refusal> {
        let mut next = self.clone();
        next.created_at = existing.map_or(self.created_at, |old| old.created_at);
        // Under another channel a secret means something else: a token could reach the wrong host.
        let same_kind = |old: &&Destination| {
            old.channel == self.channel && old.channel_id.is_some() == self.channel_id.is_some()
        };
        if let Some(old) = existing.filter(same_kind).cloned() {
            let old_headers = old.secrets.headers.clone().filter(|_| !clears_headers);
            let secrets_may_follow = editor.may_lead_secrets(self, &old);
            if !secrets_may_follow && old_headers.is_some() && next.secrets.headers.is_none() {
                let problem = "must be given again with this url, or be null to send none; stored ones do not follow it";
                return Err(Refusal::invalid("headers", problem));
            }
            next.origin = next.origin.or(old.origin);
            next.secrets = Secrets {
                url: next.secrets.url.or(old.secrets.url),
                token: next.secrets.token.or(old.secrets.token.filter(|_| secrets_may_follow)),
                signing: old.secrets.signing.or(next.secrets.signing),
                chosen_fingerprint: old.secrets.chosen_fingerprint,
                retiring: old.secrets.retiring,
                headers: next.secrets.headers.or(old_headers),
                hints: Hints {
                    url: next.secrets.hints.url.or(old.secrets.hints.url),
                    token: next.secrets.hints.token.or(old.secrets.hints.token),
                    headers: next.secrets.hints.headers.or(old.secrets.hints.headers),
                },
            };
        }
        if let (Some(brought), Some(fingerprint)) =
            (&self.secrets.signing, &self.secrets.chosen_fingerprint)
            && next.secrets.chosen_fingerprint.as_ref() != Some(fingerprint)
            && let Rotation::To(rotated) =
                next.rotated(brought.clone(), Some(fingerprint.clone()), None, self.updated_at)?
        {
            next = *rotated;
        }
        let missing = |field| Refusal::invalid(field, format!("is required for {}", self.channel));
        if needs.url && next.secrets.url.is_none() {
            return Err(missing("url"));
        }
        if needs.token && next.secrets.token.is_none() {
            return Err(Refusal::invalid(
                "token",
                "is required for a new bot or a new url; to make a bot a webhook, set channel_id to null",
            ));
        }
        next.letterhead.reply_to.take_if(|_| next.from.is_none());
        let subscription = &mut next.subscription;
        subscription.address.take_if(|_| next.from.is_none());
        if next.from.is_some()
            && !subscription.event_types.is_empty()
            && subscription.address.is_none()
        {
            return Err(Refusal::invalid(
                "event_address",
                "is required for email that has event_types",
            ));
        }
        Ok(next)
    }

    /// Its entry in its workspace's list, if it wants any events.
    pub fn subscriber(&self) -> Option<Subscriber> {
        (!self.subscription.event_types.is_empty()).then(|| Subscriber {
            destination: self.name.clone(),
            identity: self.identity,
            channel: self.channel.clone(),
            subscription: self.subscription.clone(),
        })
    }

    pub fn sender(&self) -> Option<NamedAddress> {
        Some(NamedAddress { name: self.letterhead.name.clone(), address: self.from.clone()? })
    }

    pub fn route(&self) -> Route {
        Route {
            workspace: self.workspace.clone(),
            destination: self.name.clone(),
            destination_identity: self.identity,
            channel: self.channel.clone(),
        }
    }

    pub fn lane(&self) -> LaneId {
        LaneId { workspace: self.workspace.clone(), destination: self.name.clone() }
    }

    /// Whether the same messages reach the same readers as with `before`, under the same signature.
    pub fn differs_only_in_timing_from(&self, before: &Destination) -> bool {
        let Destination { terms, flow, has_vetted_sender, updated_at, .. } = *before;
        Destination { terms, flow, has_vetted_sender, updated_at, ..self.clone() } == *before
    }

    /// Whether what one of them has answered says anything about the other.
    pub fn leads_where(&self, other: &Destination) -> bool {
        fn is_same<T: PartialEq>(sealed: [&Option<T>; 2], hints: [&Option<String>; 2]) -> bool {
            let is_given_again =
                sealed.iter().all(|it| it.is_some()) && hints[0].is_some() && hints[0] == hints[1];
            sealed[0] == sealed[1] || is_given_again
        }
        let (ours, theirs) = (&self.secrets, &other.secrets);
        (self.identity, &self.channel, &self.origin, &self.channel_id, &self.from)
            == (other.identity, &other.channel, &other.origin, &other.channel_id, &other.from)
            && is_same([&ours.url, &theirs.url], [&ours.hints.url, &theirs.hints.url])
            && is_same([&ours.token, &theirs.token], [&ours.hints.token, &theirs.hints.token])
            && is_same(
                [&ours.headers, &theirs.headers],
                [&ours.hints.headers, &theirs.hints.headers],
            )
    }

    /// Whether it is a chat's incoming webhook, which a provider removes as a whole and for good.
    pub fn is_chat_hook(&self) -> bool {
        !self.signs() && self.from.is_none() && self.channel_id.is_none()
    }

    pub fn deleted(&self, now: Time) -> DeletedDestination {
        DeletedDestination {
            workspace: self.workspace.clone(),
            name: self.name.clone(),
            identity: self.identity,
            deleted_at: now,
        }
    }

    /// Only a signed webhook can carry an obligation.
    pub fn signs(&self) -> bool {
        self.secrets.signing.is_some()
    }

    pub fn require_signing(&self, code: Code, field: &str) -> Result<(), Refusal> {
        if self.signs() {
            return Ok(());
        }
        let problem = format!("{} is a {} destination, not a webhook", self.name, self.channel);
        Err(Refusal::about(code, field, problem))
    }

    /// A destination with a sender needs a recipient's address, and no other takes one.
    pub fn check_address(&self, field: &str, address: Option<&str>) -> Result<(), Refusal> {
        match (&self.from, address) {
            (Some(_), Some(address)) => mailbox(field, address).map(drop),
            (None, None) => Ok(()),
            (Some(_), None) => Err(Refusal::invalid(field, "is required for an email destination")),
            (None, Some(_)) => {
                Err(Refusal::invalid(field, format!("has no meaning for {}", self.channel)))
            }
        }
    }
}

/// Who is changing a destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Editor {
    Key,
    PortalLink,
}

impl Editor {
    /// A token or a header is write-only, so it must not be led to a URL where its editor could read
    /// it. Many hosts give each of their users a path, and a link is trusted less than a key.
    fn may_lead_secrets(self, to: &Destination, from: &Destination) -> bool {
        to.secrets.url.is_none() || (self == Editor::Key && to.origin == from.origin)
    }
}
