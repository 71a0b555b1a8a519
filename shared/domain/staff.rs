//! Members of staff: who a token says that they are, and which role it gives them.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use super::audit::{KEY_ACTOR, PORTAL_ACTOR};
use super::limits::{LABEL_BYTES, cut};
use super::refusal::{Code, Refusal};

/// Each role includes the ones before it.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantNames,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Role {
    HqViewer,
    HqOperator,
    HqAdmin,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Staff {
    pub actor: String,
    pub subject: String,
    pub role: Role,
}

/// The two names of a member of staff.
#[derive(Clone, Copy, Debug)]
pub struct Member<'a> {
    /// For the audit trail, and so readable. Some providers let a person change it.
    pub actor: &'a str,
    /// What a grant names. Its provider never gives it to anyone else.
    pub subject: &'a str,
}

impl Staff {
    pub fn member(&self) -> Member<'_> {
        Member { actor: &self.actor, subject: &self.subject }
    }

    pub fn require(&self, needed: Role) -> Result<(), Refusal> {
        if self.role >= needed { Ok(()) } else { Err(lacks(needed)) }
    }
}

fn lacks(role: Role) -> Refusal {
    Refusal::new(Code::Forbidden, format!("this needs the {role} role"))
}

/// Where an identity provider's tokens keep names and groups, and which group gives which role.
#[derive(Clone, Debug)]
pub struct Directory {
    pub roles_claim: String,
    pub actor_claim: Option<String>,
    pub groups: [(Role, String); 3],
}

const READABLE_NAME_CLAIMS: [&str; 5] = ["username", "preferred_username", "upn", "email", "sub"];

impl Directory {
    /// Admits the bearer of `claims`, which the gateway has verified, if their role is enough.
    pub fn admit(&self, claims: &HashMap<String, String>, needed: Role) -> Result<Staff, Refusal> {
        let unknown = |detail| Refusal::new(Code::Unauthenticated, detail);
        if is_an_id_token(claims) {
            return Err(unknown("this is not an access token, which would carry a scope"));
        }
        let named = |claim: &str| claims.get(claim).filter(|name| !name.is_empty());
        let actor = match &self.actor_claim {
            Some(claim) => named(claim),
            None => READABLE_NAME_CLAIMS.into_iter().find_map(named),
        };
        let actor = actor.ok_or_else(|| unknown("the request has no verified identity"))?;

        // Only Cognito says `token_use`, and its user names cannot be changed.
        let subject = named("token_use").and(named("username")).or(named("sub"));
        let subject = subject.cloned().unwrap_or_default();

        // A person may be able to choose their name, and must not pass for a workspace's key in the audit trail.
        let is_reserved = [KEY_ACTOR, PORTAL_ACTOR].iter().any(|it| actor.starts_with(it));
        let actor = if is_reserved { &format!("staff:{actor}") } else { actor };

        let listed = claim_at(&self.roles_claim, &|name| claims.get(name).cloned());
        let groups = listed.as_deref().map(groups).unwrap_or_default();
        let held = self.groups.iter().filter(|(_, group)| groups.contains(group));
        match held.map(|(role, _)| *role).max() {
            Some(role) if role >= needed => {
                Ok(Staff { actor: cut(actor, LABEL_BYTES), subject, role })
            }
            _ => Err(lacks(needed)),
        }
    }
}

/// An ID token says who signed in, and is passed around more freely than one that gives access. The
/// gateway takes either if the audience fits. Cognito and Keycloak say which a token is. With other
/// providers an access token has a scope, or from Entra ID says how its application signed in.
fn is_an_id_token(claims: &HashMap<String, String>) -> bool {
    const ONLY_IN_ACCESS_TOKENS: [&str; 4] = ["scope", "scp", "azpacr", "appidacr"];
    if let Some(usage) = claims.get("token_use") {
        return usage != "access";
    }
    let gives_access = ONLY_IN_ACCESS_TOKENS.iter().any(|name| claims.contains_key(*name));
    claims.get("typ").is_some_and(|kind| kind == "ID")
        || (claims.contains_key("aud") && !gives_access)
}

/// The claim that `path` names, such as `realm_access.roles`. A name may itself hold dots, as a URL
/// does, so the whole path is tried first and then each dot in turn.
fn claim_at(path: &str, member: &dyn Fn(&str) -> Option<String>) -> Option<String> {
    member(path).or_else(|| {
        path.match_indices('.').find_map(|(dot, _)| {
            let object = member(&path[..dot])?;
            claim_at(&path[dot + 1..], &|name| member_of(&object, name))
        })
    })
}

/// API Gateway writes an object as Go prints a map, `map[roles:[a b]]`. Local tools keep its JSON.
fn member_of(object: &str, name: &str) -> Option<String> {
    if let Ok(serde_json::Value::Object(members)) = serde_json::from_str(object) {
        let value = members.get(name)?;
        return Some(value.as_str().map_or_else(|| value.to_string(), str::to_owned));
    }
    let mut entries: Vec<String> = Vec::new();
    let mut depth = 0_usize;
    for word in object.strip_prefix("map[")?.strip_suffix(']')?.split(' ') {
        match entries.last_mut() {
            Some(entry) if depth > 0 || !word.contains(':') => entry.extend([" ", word]),
            _ => entries.push(word.to_owned()),
        }
        depth = (depth + word.matches('[').count()).checked_sub(word.matches(']').count())?;
    }
    entries.iter().find_map(|entry| Some(entry.strip_prefix(name)?.strip_prefix(':')?.to_owned()))
}

/// API Gateway flattens an array claim to `[a b]`. A claim that was a string is one group.
fn groups(claim: &str) -> Vec<String> {
    if let Ok(groups) = serde_json::from_str(claim) {
        return groups;
    }
    match claim.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) {
        Some(list) => list.split(' ').map(str::to_owned).collect(),
        None => vec![claim.to_owned()],
    }
}
