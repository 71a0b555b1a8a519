//! Checks a destination's settings against its channel when it is saved, not eight attempts later.

use secrecy::{ExposeSecret, SecretString};

use super::{CHANNELS, Channel, named};
use crate::adapters::guard::Guard;
use crate::app::destinations::Settings;
use crate::contract::NewDestination;
use crate::domain::address::{NamedAddress, mailbox};
use crate::domain::destination::{Destination, FlowChange, Needs, Terms};
use crate::domain::event::Pattern;
use crate::domain::headers::Headers;
use crate::domain::limits::{TOKEN_BYTES, URL_BYTES, check_label, check_length, check_text};
use crate::domain::refusal::Refusal;
use crate::domain::typed::tidy;

/// The settings that a channel takes.
#[derive(Clone, Copy, Debug)]
pub struct Fields {
    pub url: UrlUse,
    /// Requires `token` and `channel_id`.
    pub bot: bool,
    /// Requires `from`, and an address for each recipient.
    pub sender: bool,
    /// Gets a signing secret, takes headers, and can carry obligations.
    pub signed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UrlUse {
    Required,
    Optional,
    Unused,
}

impl Fields {
    pub const URL: Fields =
        Fields { url: UrlUse::Required, bot: false, sender: false, signed: false };
}

pub fn channel_named(name: &str) -> Result<&'static dyn Channel, Refusal> {
    named(name).ok_or_else(|| {
        let names: Vec<_> = CHANNELS.iter().map(|channel| channel.name()).collect();
        Refusal::invalid("channel", format!("must be one of {}", names.join(", ")))
    })
}

impl NewDestination {
    /// The settings that these changes make of `present`'s.
    pub fn check(self, present: Option<&Destination>, guard: Guard) -> Result<Settings, Refusal> {
        let name = self.channel.as_ref().or(present.map(|it| &it.channel));
        let name = name.ok_or_else(|| Refusal::invalid("channel", "is required"))?.clone();
        let kept = present.filter(|it| it.channel == name);
        let channel_id = match &self.channel_id {
            Some(given) => given.as_deref().map(tidy),
            None => kept.and_then(|it| it.channel_id.clone()),
        };
        let fields = channel_named(&name)?.fields(self.token.is_some() || channel_id.is_some());
        let has_sender =
            self.from.as_ref().map_or(kept.is_some_and(|it| it.from.is_some()), Option::is_some);
        self.check_presence(&name, fields, channel_id.is_some(), has_sender)?;
        let terms = self.terms_over(kept, fields);
        let from = match &self.from {
            Some(given) => {
                given.as_deref().map(|it| NamedAddress::parse("from", it)).transpose()?
            }
            None => kept.and_then(Destination::sender),
        };

        let url = self.url.map(|url| {
            let url = guard
                .vet(&tidy(url.expose_secret()))
                .map_err(|why| Refusal::invalid("url", why))?;
            check_length("url", url.as_str(), URL_BYTES).map(|()| url)
        });
        let url = url.transpose()?;
        channel_id.as_deref().map_or(Ok(()), |id| check_label("channel_id", id))?;
        Ok(Settings {
            channel: name,
            origin: url.as_ref().map(|url| url.origin().ascii_serialization()),
            url: url.map(|url| url.as_str().into()),
            token: self.token.as_ref().map(token).transpose()?,
            channel_id,
            from,
            reply_to: self
                .reply_to
                .map(|it| it.map(|it| NamedAddress::parse("reply_to", &it)).transpose())
                .transpose()?,
            terms,
            flow: FlowChange {
                max_per_minute: self.max_per_minute,
                hold_seconds: self.hold_seconds,
            },
            secret: self.secret,
            event_types: self
                .event_types
                .map(|it| Pattern::list(&it.unwrap_or_default()))
                .transpose()?,
            event_address: self
                .event_address
                .map(|it| it.map(|it| mailbox("event_address", &it)).transpose())
                .transpose()?,
            headers: self
                .headers
                .map(|it| Headers::check(&it.unwrap_or_default().0))
                .transpose()?,
            needs: Needs {
                url: fields.url == UrlUse::Required,
                token: fields.bot,
                signing: fields.signed,
            },
        })
    }

    fn terms_over(&self, kept: Option<&Destination>, fields: Fields) -> Terms {
        let max_open_seconds =
            self.max_open_seconds.unwrap_or_else(|| kept?.terms.max_open_seconds);
        let ack_timeout_seconds = match (self.ack_timeout_seconds, kept) {
            (Some(Some(given)), _) => Some(given),
            (None, Some(kept)) => kept.terms.ack_timeout_seconds,
            (Some(None), _) | (None, None) => {
                fields.signed.then(|| Terms::default_ack_timeout_seconds(max_open_seconds))
            }
        };
        Terms { ack_timeout_seconds, max_open_seconds }
    }

    /// A missing secret is not refused here, since the stored destination may have it.
    fn check_presence(
        &self,
        channel: &str,
        fields: Fields,
        has_channel_id: bool,
        has_sender: bool,
    ) -> Result<(), Refusal> {
        for (field, given, taken, required) in [
            ("url", self.url.is_some(), fields.url != UrlUse::Unused, false),
            ("token", self.token.is_some(), fields.bot, false),
            ("channel_id", has_channel_id, fields.bot, fields.bot),
            ("from", has_sender, fields.sender, fields.sender),
            (
                "ack_timeout_seconds",
                self.ack_timeout_seconds.flatten().is_some(),
                fields.signed,
                false,
            ),
            ("max_open_seconds", self.max_open_seconds.flatten().is_some(), fields.signed, false),
            ("secret", self.secret.is_some(), fields.signed, false),
            (
                "headers",
                matches!(&self.headers, Some(Some(it)) if !it.0.is_empty()),
                fields.signed,
                false,
            ),
            ("reply_to", matches!(self.reply_to, Some(Some(_))), fields.sender, false),
            ("event_address", matches!(self.event_address, Some(Some(_))), fields.sender, false),
        ] {
            if given && !taken {
                return Err(Refusal::invalid(field, format!("has no meaning for {channel}")));
            }
            if required && !given {
                return Err(Refusal::invalid(field, format!("is required for {channel}")));
            }
        }
        Ok(())
    }
}

/// It goes into a header, and is often pasted with a line break.
fn token(given: &SecretString) -> Result<SecretString, Refusal> {
    let token = tidy(given.expose_secret());
    check_text("token", &token, TOKEN_BYTES)?;
    if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Err(Refusal::invalid("token", "must be printable ASCII without spaces"));
    }
    Ok(token.into())
}
