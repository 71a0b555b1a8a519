//! Puts a delivery, an obligation or a finding into words.

use rhythm::contract::{
    Attempt, Bounce, Delivery, Failure, History, Obligation, Open, Timestamp, Waiting, causes,
};
use rhythm::domain::delivery::DeliveryState;
use rhythm::domain::delivery::bounce::BounceKind;
use rhythm::domain::finding::FindingKind;
use rhythm::domain::ids::{DestinationName, WorkspaceId};
use rhythm::domain::obligation::ObligationState;
use rhythm::domain::sending::{Cause, Outcome, Reason};
use rhythm::domain::work::Kind;

use super::waiting;
use crate::output::cell::field;
use crate::output::{Cell, count};
use crate::time;

/// What people are shown for the kind of finding that the API calls `exhausted`.
pub const UNDELIVERED: &str = "undelivered";

/// Said wherever a reference finds nothing, since people tend to give a part of one.
pub const REFERENCES_MATCH_WHOLE: &str =
    "References match whole, so 8812 does not find order-8812.";
/// Said of a delivery that is `truncated`.
pub const CUT_OFF: &str =
    "the end of its text or title was cut off, since its channel takes no more";

pub fn finding_kind(kind: &Open<FindingKind>) -> Cell {
    match kind.known() {
        Some(FindingKind::Exhausted) => {
            Cell::Worded { words: UNDELIVERED.to_owned(), api: kind.to_string() }
        }
        _ => field(kind),
    }
}

/// What happened and what to do about it, unless only a later release knows this cause.
pub fn advice(cause: &Open<Cause>) -> Option<String> {
    let words = causes::words(cause.known()?);
    Some(format!("{} {}", words.meaning, words.advice))
}

/// Only what happened.
pub fn meaning(cause: &Open<Cause>) -> Option<String> {
    Some(causes::words(cause.known()?).meaning.into_owned())
}

/// What became of a mail after its provider had accepted it.
fn comeback(Bounce { kind, at, .. }: &Bounce) -> String {
    let at = time::exact((*at).into());
    match kind.known() {
        Some(BounceKind::Complaint) => format!("its recipient reported it as spam at {at}"),
        Some(BounceKind::Soft | BounceKind::Hard) | None => format!("it bounced ({kind}) at {at}"),
    }
}

/// Either kind of record.
pub enum Record {
    Delivery(Box<Delivery>),
    Obligation(Box<Obligation>),
}

impl Record {
    pub fn story(&self) -> Story<'_> {
        match self {
            Self::Delivery(delivery) => Story::of_delivery(delivery),
            Self::Obligation(obligation) => Story::of_obligation(obligation),
        }
    }
}

/// How far a record has come, whichever kind it is.
#[derive(Clone, Copy)]
enum Stage {
    OnItsWay,
    Sent,
    Awaiting,
    Failed,
    /// The name of its state says all that we know.
    Other,
}

/// What deliveries and obligations have in common.
pub struct Story<'a> {
    pub workspace: &'a WorkspaceId,
    pub id: &'a str,
    pub reference: Option<&'a str>,
    pub destination: &'a DestinationName,
    pub created_at: Timestamp,
    pub history: &'a History,
    pub waiting: Option<&'a Waiting>,
    failure: Option<&'a Failure>,
    bounce: Option<&'a Bounce>,
    state: String,
    stage: Stage,
    kind: Kind,
    dismissed: bool,
    is_truncated: bool,
}

impl<'a> Story<'a> {
    pub fn of_delivery(delivery: &'a Delivery) -> Self {
        let stage = match delivery.state.known() {
            Some(DeliveryState::Queued | DeliveryState::Sending) => Stage::OnItsWay,
            Some(DeliveryState::Sent) => Stage::Sent,
            Some(DeliveryState::Failed) => Stage::Failed,
            None => Stage::Other,
        };
        Story {
            workspace: &delivery.workspace,
            id: delivery.id.as_ref(),
            reference: delivery.reference.as_deref(),
            destination: &delivery.destination,
            created_at: delivery.created_at,
            history: &delivery.history,
            waiting: delivery.waiting.as_ref(),
            failure: delivery.failure.as_ref(),
            bounce: delivery.bounce.as_ref(),
            state: delivery.state.to_string(),
            stage,
            kind: Kind::Delivery,
            dismissed: delivery.dismissed,
            is_truncated: delivery.truncated,
        }
    }

    pub fn of_obligation(obligation: &'a Obligation) -> Self {
        let stage = match obligation.state.known() {
            Some(ObligationState::Queued | ObligationState::Sending) => Stage::OnItsWay,
            Some(ObligationState::Awaiting) => Stage::Awaiting,
            Some(ObligationState::Failed) => Stage::Failed,
            Some(ObligationState::Fulfilled | ObligationState::Cancelled) | None => Stage::Other,
        };
        Story {
            workspace: &obligation.workspace,
            id: obligation.id.as_ref(),
            reference: Some(&obligation.reference),
            destination: &obligation.destination,
            created_at: obligation.created_at,
            history: &obligation.history,
            waiting: obligation.waiting.as_ref(),
            failure: obligation.failure.as_ref(),
            bounce: None,
            state: obligation.state.to_string(),
            stage,
            kind: Kind::Obligation,
            dismissed: false,
            is_truncated: false,
        }
    }

    /// As the commands take it.
    pub fn target(&self) -> String {
        format!("{}/{}", self.workspace, self.id)
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn is_erased(&self) -> bool {
        self.history.erased_at.is_some()
    }

    fn is_exhausted(&self) -> bool {
        self.failure.is_some_and(|failure| failure.reason == Reason::Exhausted)
    }

    pub fn is_dead_letter(&self) -> bool {
        self.kind == Kind::Delivery && self.is_exhausted()
    }

    /// A delivery that failed or bounced in a way that only its workspace can take up.
    pub fn is_resendable(&self) -> bool {
        let is_final =
            |it: &Failure| it.reason == Reason::Exhausted || it.reason == Reason::Withdrawn;
        let has_bounced = self.bounce.is_some_and(|it| it.kind != BounceKind::Complaint);
        self.kind == Kind::Delivery
            && !self.is_erased()
            && (has_bounced || self.failure.is_some_and(|it| !is_final(it)))
    }

    fn state(&self) -> String {
        match self.kind {
            _ if self.is_truncated => format!("{} (truncated)", self.state),
            _ if !self.is_exhausted() => self.state_in_the_api(),
            Kind::Delivery if self.dismissed => "dead letter (dismissed)".to_owned(),
            Kind::Delivery => "dead letter".to_owned(),
            Kind::Obligation => "failed (undelivered)".to_owned(),
        }
    }

    fn state_in_the_api(&self) -> String {
        let state = &self.state;
        match self.failure {
            Some(failure) if self.dismissed => format!("{state} ({}, dismissed)", failure.reason),
            Some(failure) => format!("{state} ({})", failure.reason),
            None => state.clone(),
        }
    }

    pub fn state_cell(&self) -> Cell {
        Cell::Worded { words: self.state(), api: self.state_in_the_api() }
    }

    /// The latest attempt since the record was last retried or re-authorized.
    pub fn current_attempt(&self) -> Option<&'a Attempt> {
        let History { attempts, generation, .. } = self.history;
        attempts.iter().rfind(|attempt| attempt.generation == *generation)
    }

    /// Why the record failed, or why it has not arrived yet.
    pub fn cause(&self) -> Option<&'a Open<Cause>> {
        match self.stage {
            Stage::Failed => Some(&self.failure?.cause),
            Stage::OnItsWay => self.current_attempt()?.cause.as_ref(),
            Stage::Sent | Stage::Awaiting | Stage::Other => None,
        }
    }

    /// The answer to "did it arrive?", in one line.
    pub fn outcome(&self) -> String {
        match self.bounce {
            Some(bounce) => format!("{}; {}", self.outcome_of_sending(), comeback(bounce)),
            None => self.outcome_of_sending(),
        }
    }

    fn outcome_of_sending(&self) -> String {
        let History { attempts, attempts_dropped, generation, possibly_delivered, .. } =
            self.history;
        let tries = count(attempts.len() + *attempts_dropped as usize, "attempt");
        let delivered = attempts.iter().rfind(|attempt| attempt.outcome == Outcome::Delivered);
        match (self.stage, self.failure) {
            (Stage::Sent, _) => {
                let at = delivered.map_or("?".to_owned(), |attempt| time::exact(attempt.at.into()));
                let twice =
                    if *possibly_delivered { ", and may have arrived more than once" } else { "" };
                let cut = if self.is_truncated { format!("; {CUT_OFF}") } else { String::new() };
                format!("accepted by the destination at {at}{twice}{cut}")
            }
            (Stage::Failed, Some(Failure { cause, at, .. })) => {
                let arrival = match (delivered, possibly_delivered) {
                    (Some(_), _) => "it was received",
                    (None, true) => "it may have arrived",
                    (None, false) => "it did not arrive",
                };
                let (state, at) = (self.state(), time::exact((*at).into()));
                let since = if self.is_dead_letter() { "since" } else { "at" };
                // A retry can end in its lane, and the earlier attempts say nothing about that.
                let untried = match self.current_attempt() {
                    None if !attempts.is_empty() => format!(", none in round {generation}"),
                    _ => String::new(),
                };
                format!("{state} {since} {at} after {tries}{untried}: {cause}; {arrival}")
            }
            (Stage::OnItsWay, _) => match (self.cause(), self.waiting.map(waiting::words)) {
                (Some(cause), Some(why)) => {
                    format!("still being tried, {tries} so far: {cause}; {why}")
                }
                (Some(cause), None) => format!("still being tried, {tries} so far: {cause}"),
                (None, Some(why)) => format!("waiting: {why}"),
                (None, None) => "on its way".to_owned(),
            },
            (Stage::Awaiting, _) => "received by the application, and not fulfilled yet".to_owned(),
            (Stage::Failed, None) | (Stage::Other, _) => self.state.clone(),
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    const AT: &str = "2026-03-01T14:00:00Z";

    fn tried_once() -> Delivery {
        let attempt = json!({
            "at": AT, "generation": 1, "receive": 1, "outcome": "transient", "cause": "unavailable",
            "duration_ms": 5,
        });
        let delivery = json!({
            "id": "dlv_1", "workspace": "acme", "notification_id": "ntf_1", "destination": "alerts",
            "channel": "webhook", "state": "queued", "dismissed": false, "created_at": AT,
            "generation": 1, "possibly_delivered": false, "attempts": [attempt], "attempts_dropped": 0,
        });
        serde_json::from_value(delivery).unwrap()
    }

    fn outcome(delivery: &Delivery) -> String {
        Story::of_delivery(delivery).outcome()
    }

    #[test]
    fn a_failure_says_whether_it_may_have_arrived() {
        let (reason, cause) = (Reason::Exhausted.into(), Cause::Timeout.into());
        let failure = Some(Failure { reason, cause, at: AT.parse().unwrap() });
        let mut delivery =
            Delivery { state: DeliveryState::Failed.into(), failure, ..tried_once() };
        delivery.history.attempts_dropped = 7;
        let story = format!("dead letter since {AT} after 8 attempts: timeout");
        assert_eq!(outcome(&delivery), format!("{story}; it did not arrive"));
        delivery.history.possibly_delivered = true;
        assert_eq!(outcome(&delivery), format!("{story}; it may have arrived"));
    }

    #[test]
    fn a_retried_delivery_is_not_blamed_for_its_earlier_round() {
        let mut delivery = tried_once();
        assert_eq!(outcome(&delivery), "still being tried, 1 attempt so far: unavailable");
        delivery.history.generation = 2;
        assert_eq!(outcome(&delivery), "on its way");

        let (reason, cause) = (Reason::Exhausted.into(), Cause::Timeout.into());
        delivery.failure = Some(Failure { reason, cause, at: AT.parse().unwrap() });
        delivery.state = DeliveryState::Failed.into();
        assert!(outcome(&delivery).contains("after 1 attempt, none in round 2: timeout"));
    }
}
