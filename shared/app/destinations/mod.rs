//! Saves destinations. A secret is encrypted before it is stored, and is never read back here.

mod signing;

use secrecy::{ExposeSecret, SecretString};

pub use self::signing::rotate_secret;
use self::signing::{Chosen, new_signing_secret};
use super::access::{CanManage, Tenant};
use super::grants::GrantCheck;
use super::health::Status;
use super::lookup::Lookup;
use super::ports::{Outage, Vault};
use super::{Core, Decision, Error, lanes, senders};
use crate::domain::address::{Letterhead, NamedAddress};
use crate::domain::audit::{Action, Audit};
use crate::domain::binding::SenderRight;
use crate::domain::change::{Change, Effect};
use crate::domain::context::RuleContext;
use crate::domain::destination::{
    Destination, FlowChange, Hints, Needs, SealedHeaders, Secrets, Subscriber, Terms,
};
use crate::domain::event::{Pattern, Subscription};
use crate::domain::headers::Headers;
use crate::domain::ids::{DestinationName, WorkspaceId};
use crate::domain::refusal::Refusal;
use crate::domain::work::LaneId;
use crate::domain::workspace::Workspace;
use crate::store::commit::Write;
use crate::store::item::Storable;
use crate::store::key::Key;
use crate::store::snapshot::Snapshot;

/// Each round that is lost means that another change has been saved.
const AMENDMENT_ROUNDS: usize = 8;

/// What staff need a grant for, in the words of a refusal.
const REROUTING: &str = "change where its messages go";

/// Settings that their channel has accepted.
#[derive(Clone, Debug)]
pub struct Settings {
    pub channel: String,
    pub url: Option<SecretString>,
    pub origin: Option<String>,
    pub token: Option<SecretString>,
    pub channel_id: Option<String>,
    pub from: Option<NamedAddress>,
    pub terms: Terms,
    pub flow: FlowChange,
    pub needs: Needs,
    /// A signing secret that the workspace brings along.
    pub secret: Option<SecretString>,
    /// Each of these is kept if it is `None`.
    pub event_types: Option<Vec<Pattern>>,
    pub event_address: Option<Option<String>>,
    pub reply_to: Option<Option<NamedAddress>>,
    pub headers: Option<Option<Headers>>,
}

/// The destination, and its signing secret if we have just made that.
type Saved = (Status, Option<SecretString>);

/// Saves the settings that `settings_over` makes of the present ones, if there are any, and starts
/// again if those change meanwhile. So two changes of different fields both take effect.
pub async fn save(
    core: &Core,
    vault: &dyn Vault,
    tenant: &Tenant<CanManage>,
    name: &DestinationName,
    settings_over: impl Fn(Option<&Destination>) -> Result<Settings, Refusal>,
) -> Result<Saved, Error> {
    let keys = [Key::destination(tenant.id(), name)];
    for _ in 0..AMENDMENT_ROUNDS {
        let read = core.read(&keys).await?;
        let present = read.get(&keys[0])?;
        match save_over(core, vault, tenant, name, settings_over(present)?, present).await {
            Err(Error::Contended) => {}
            saved => return saved,
        }
    }
    Err(Error::Contended)
}

/// What [`Settings`] may have taken over from the destination as it was read.
fn taken_over(it: &Destination) -> impl PartialEq {
    (it.identity, &it.channel, &it.channel_id, it.sender(), it.terms)
}

async fn save_over(
    core: &Core,
    vault: &dyn Vault,
    tenant: &Tenant<CanManage>,
    name: &DestinationName,
    settings: Settings,
    expected: Option<&Destination>,
) -> Result<Saved, Error> {
    settings.terms.check()?;
    settings.flow.check()?;
    let brought =
        settings.secret.as_ref().map(|it| Chosen::check(it, tenant.id(), name)).transpose()?;
    let made = (settings.needs.signing && brought.is_none()).then(|| new_signing_secret(core));
    let signing = brought.as_ref().map(|it| &it.secret).or(made.as_ref());
    let secrets = Secrets {
        chosen_fingerprint: brought.as_ref().map(|it| it.fingerprint.clone()),
        ..seal(vault, tenant.id(), name, &settings, signing).await?
    };

    let id = LaneId { workspace: tenant.id().clone(), destination: name.clone() };
    let (key, mut keys) = (Key::destination(tenant.id(), name), lanes::keys(&id).to_vec());
    let from = settings.from.as_ref().map(|from| from.address.as_str());
    keys.extend(from.into_iter().flat_map(senders::keys));
    let grant_check = GrantCheck::of(core, tenant.id(), tenant.credential.staff()).await?;

    let saved = core.decide(&keys, |read, context| {
        let existing: Option<&Destination> = read.get(&key)?;
        if expected.map(taken_over) != existing.map(taken_over) {
            return Err(Error::Contended);
        }
        let right = from
            .map(|from| require_sender(from, existing, tenant.id(), read, context))
            .transpose()?;
        let subscribed = existing.map(|it| it.subscription.clone()).unwrap_or_default();
        let proposed = Destination {
            workspace: tenant.id().clone(),
            name: name.clone(),
            identity: read.current_identity(&key)?,
            channel: settings.channel.clone(),
            origin: settings.origin.clone(),
            channel_id: settings.channel_id.clone(),
            from: from.map(str::to_owned),
            letterhead: Letterhead {
                name: settings.from.as_ref().and_then(|from| from.name.clone()),
                reply_to: settings
                    .reply_to
                    .clone()
                    .unwrap_or_else(|| existing?.letterhead.reply_to.clone()),
            },
            has_vetted_sender: right == Some(SenderRight::Given),
            terms: settings.terms,
            flow: settings.flow.applied_to(existing.map(|it| it.flow).unwrap_or_default()),
            subscription: Subscription {
                event_types: settings.event_types.clone().unwrap_or(subscribed.event_types),
                address: settings.event_address.clone().unwrap_or(subscribed.address),
            },
            secrets: secrets.clone(),
            created_at: context.now,
            updated_at: context.now,
        };
        let clears_headers = matches!(settings.headers, Some(None));
        let next = proposed.replacing(
            existing,
            settings.needs,
            tenant.credential.editor(),
            clears_headers,
        )?;
        let is_harmless = existing.is_some_and(|it| next.differs_only_in_timing_from(it));
        let under_grant = if is_harmless {
            None
        } else {
            grant_check.require(REROUTING, name.as_ref(), read, context)?
        };
        let listing = list_subscriber(read, &id, existing, next.subscriber())?;
        let lane = lanes::change(read, &id, context, |lane| {
            lane.save_destination(&next, context.now);
            let status =
                Status { destination: next.clone(), condition: lane.condition(context.now) };
            Ok((status, lane.wake_if_ready(context)))
        })?;
        Ok(audited(next, Action::DestinationSaved, tenant, name, context)
            .and(listing)
            .and(under_grant)
            .then(lane))
    });
    let saved = saved.await?;
    let is_new = saved.destination.secrets.signing == secrets.signing;
    Ok((saved, made.filter(|_| is_new)))
}

/// A destination that keeps its address keeps whatever right it had to that.
fn require_sender(
    from: &str,
    existing: Option<&Destination>,
    id: &WorkspaceId,
    read: &Snapshot,
    context: &RuleContext,
) -> Result<SenderRight, Error> {
    let (workspace, policy) =
        (read.require::<Workspace>(&Key::workspace(id))?, &context.policy.mail);
    let has_it =
        |it: &&Destination| it.from.as_deref().is_some_and(|had| had.eq_ignore_ascii_case(from));
    let keeping = existing.filter(has_it);
    if keeping.is_none() {
        policy.require_identity_for(from)?;
    }
    let right = senders::right_to(from, id, read, policy)?;
    right.require(keeping.is_some_and(|it| workspace.lets_inherit_sender(it)))?;
    Ok(right)
}

async fn seal(
    vault: &dyn Vault,
    workspace: &WorkspaceId,
    name: &DestinationName,
    settings: &Settings,
    signing: Option<&SecretString>,
) -> Result<Secrets, Outage> {
    let seal = |secret: Option<SecretString>| async move {
        match secret {
            Some(secret) => vault.seal(workspace, name, &secret).await.map(Some),
            None => Ok(None),
        }
    };
    let (names, lines) = settings.headers.clone().flatten().map(|it| (it.names, it.lines)).unzip();
    let hint = |secret: &Option<SecretString>| {
        Some(Hints::of(secret.as_ref()?.expose_secret(), workspace, name))
    };
    let hints =
        Hints { url: hint(&settings.url), token: hint(&settings.token), headers: hint(&lines) };
    let (url, token, signing, lines) = futures::try_join!(
        seal(settings.url.clone()),
        seal(settings.token.clone()),
        seal(signing.cloned()),
        seal(lines)
    )?;
    let headers = names.zip(lines).map(|(names, lines)| SealedHeaders { names, lines });
    Ok(Secrets { url, token, signing, headers, hints, ..Secrets::default() })
}

/// The write that keeps the workspace's list of subscribers true, if it needs one.
fn list_subscriber(
    read: &Snapshot,
    id: &LaneId,
    before: Option<&Destination>,
    subscriber: Option<Subscriber>,
) -> Result<Option<Write>, Error> {
    let key = Key::workspace(&id.workspace);
    let workspace = read.require::<Workspace>(&key)?;
    let is_a_change = before.and_then(Destination::subscriber) != subscriber;
    let next = workspace.with_subscriber(&id.destination, subscriber)?;
    if next != *workspace {
        return Ok(Some(Write::Save(next.into())));
    }
    // A list that has the change already was read from before the destination's latest save.
    Ok(is_a_change.then_some(Write::Check(key)))
}

/// Its settings and secrets go. What stays says only that its identity has ended.
pub async fn delete(
    core: &Core,
    tenant: &Tenant<CanManage>,
    name: &DestinationName,
) -> Result<(), Error> {
    let id = LaneId { workspace: tenant.id().clone(), destination: name.clone() };
    let grant_check = GrantCheck::of(core, tenant.id(), tenant.credential.staff()).await?;
    core.decide(&lanes::keys(&id), |read, context| {
        let destination: &Destination = read.require(&Key::destination(tenant.id(), name))?;
        let lane = lanes::change(read, &id, context, |lane| {
            lane.delete_destination(context.now);
            Ok(((), lane.wake_if_ready(context)))
        })?;
        let deleted = destination.deleted(context.now);
        let listing = list_subscriber(read, &id, Some(destination), None)?;
        let under_grant = grant_check.require(REROUTING, name.as_ref(), read, context)?;
        Ok(audited(deleted, Action::DestinationDeleted, tenant, name, context)
            .and(listing)
            .and(under_grant)
            .then(lane))
    })
    .await
}

fn audited<T: Storable>(
    next: T,
    action: Action,
    tenant: &Tenant<CanManage>,
    name: &DestinationName,
    context: &RuleContext,
) -> Decision<T> {
    let audit = Audit::of(action, &tenant.actor(), tenant.id(), name, context);
    Decision::save(Change { next, also: vec![Effect::Audit(audit)] })
}
