//! Finds the recovery that an interrupted run of the same command left stopped.
//!
//! Missing it is harmless: a new recovery has the same choices, and takes what is still there.

use std::collections::BTreeSet;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use rhythm::contract::{Caller, Recovery, RecoveryListFilter, Staff};
use rhythm::domain::limits::PAGE_RESULTS;
use rhythm::domain::recovery::State;
use serde_json::{Value, json};

use super::{COLLECTION, Request, records};
use crate::answer;
use crate::api::{Api, Query};

const RECENTLY: SignedDuration = SignedDuration::from_hours(1);
/// From reading a duration to the start of its recovery, with the difference between two clocks.
const TIME_TO_START: SignedDuration = SignedDuration::from_mins(1);
/// The same, for a person who is asked first.
const TIME_TO_ANSWER: SignedDuration = SignedDuration::from_mins(10);

/// `asks` is whether a person will be shown it, and asked before it goes on.
pub async fn stopped_run(request: &Request, asks: bool, api: &Api) -> Result<Option<Recovery>> {
    let query = Query::of(RecoveryListFilter { workspace: None, state: Some(State::Stopped) });
    let latest = api.list::<Recovery>(&api.route(COLLECTION), &query, Some(PAGE_RESULTS)).await?;
    let rerun = Rerun {
        wanted: request.to_json()?,
        sliding: &request.sliding,
        asks,
        now: Timestamp::now(),
    };
    let mut alike = answer::read_all(&latest.items)?;
    alike.retain(|earlier| rerun.repeats(earlier));
    if alike.is_empty() {
        return Ok(None);
    }
    let me = match api.is_staff() {
        true => api.get::<Staff>("/v1/hq/me").await?.actor,
        false => api.get::<Caller>("/v1/me").await?.actor,
    };
    for earlier in alike.into_iter().filter(|earlier| earlier.actor == me) {
        let Some(named) = &request.body.only else { return Ok(Some(earlier)) };
        let covered = records(api, &earlier.id, None).await?;
        let covered: BTreeSet<_> = covered.iter().map(|it| (Some(&it.workspace), &it.id)).collect();
        let own = earlier.workspace.as_ref();
        if covered == named.iter().map(|it| (it.workspace.as_ref().or(own), &it.id)).collect() {
            return Ok(Some(earlier));
        }
    }
    Ok(None)
}

struct Rerun<'a> {
    /// The request that this run would make.
    wanted: Value,
    sliding: &'a [&'a str],
    asks: bool,
    now: Timestamp,
}

impl Rerun<'_> {
    fn repeats(&self, earlier: &Recovery) -> bool {
        let stopped_at = earlier.steers.last().map(|steer| Timestamp::from(steer.at));
        if stopped_at.is_none_or(|at| self.now.duration_since(at) > RECENTLY) {
            return false;
        }
        let (wanted, had) = (&self.wanted, json!(earlier));
        let is_same = |field: &str| self.is_same(field, &wanted[field], &had[field], earlier);

        // A person's answers narrow a recovery to what they were shown, and can allow resending.
        let was_narrowed = self.asks
            && wanted["filter"]["until"].is_null()
            && time_in(&had["filter"]["until"]).is_some_and(|until| {
                Timestamp::from(earlier.created_at).duration_since(until).abs() <= TIME_TO_ANSWER
            });
        let resends = wanted["resend_possibly_delivered"] == true;
        let has_same_consent =
            earlier.resend_possibly_delivered == resends || self.asks && !resends;
        let has_same_limit = is_same("limit") || self.asks && wanted["limit"].is_null();
        let has_same_picks = earlier.picked != wanted["only"].is_null()
            || self.asks && earlier.picked && !wanted["limit"].is_null();

        let filters = [&wanted["filter"], &had["filter"]];
        let mut fields = filters.into_iter().filter_map(Value::as_object).flat_map(|it| it.keys());
        let has_same_filter = fields.all(|field| {
            // A workspace's own recovery names it, whether or not the command did.
            let is_own_workspace = earlier.workspace.is_some() && field == "workspace";
            // The server narrows a resend to the rejected, unless the command says otherwise.
            let is_default_reason =
                field == "reason" && filters[0][field].is_null() && filters[1][field] == "rejected";
            (was_narrowed && field == "until")
                || is_own_workspace
                || is_default_reason
                || self.is_same(field, &filters[0][field], &filters[1][field], earlier)
        });
        ["action", "reason", "canary", "dismiss_created_until"].into_iter().all(is_same)
            && has_same_filter
            && has_same_consent
            && has_same_limit
            && has_same_picks
    }

    /// A duration is the same if its time has moved on as far as the clock has.
    fn is_same(&self, field: &str, wanted: &Value, had: &Value, earlier: &Recovery) -> bool {
        match (time_in(wanted), time_in(had)) {
            (Some(wanted), Some(had)) if self.sliding.contains(&field) => {
                let elapsed = self.now.duration_since(earlier.created_at.into());
                let slack = if self.asks { TIME_TO_ANSWER } else { TIME_TO_START };
                (wanted.duration_since(had) - elapsed).abs() <= slack
            }
            _ => wanted == had,
        }
    }
}

fn time_in(value: &Value) -> Option<Timestamp> {
    value.as_str()?.parse().ok()
}

#[cfg(test)]
mod tests {
    use rhythm::contract::RecoveryCounts;

    use super::*;

    fn at(time: &str) -> String {
        format!("2026-03-01T{time}:00.000Z")
    }

    fn changed(mut whole: Value, changes: Value) -> Value {
        whole.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        whole
    }

    /// Started at noon with `--dismiss-created-until 2h`, and stopped five minutes later.
    fn earlier(changes: Value) -> Recovery {
        let recovery = json!({
            "id": "rec_1", "action": "retry", "filter": {"workspace": "acme"}, "picked": false,
            "actor": "ann", "reason": "Mended", "dismiss_created_until": at("10:00"),
            "resend_possibly_delivered": false, "per_second": 1, "dry_run": false,
            "skips_trial": false, "state": "stopped",
            "stage": "acting", "created_at": at("12:00"), "counts": RecoveryCounts::default(),
            "passed": [], "causes": [], "trial": [],
            "steers": [{"at": at("12:05"), "actor": "ann", "state": "stopped"}],
        });
        serde_json::from_value(changed(recovery, changes)).unwrap()
    }

    /// The same command, half an hour later.
    fn rerun(changes: Value) -> Rerun<'static> {
        let wanted = json!({
            "action": "retry", "filter": {"workspace": "acme"}, "reason": "Mended",
            "dismiss_created_until": at("10:30"), "per_second": 100,
        });
        let (wanted, now) = (changed(wanted, changes), at("12:30").parse().unwrap());
        Rerun { wanted, sliding: &["dismiss_created_until"], asks: false, now }
    }

    #[test]
    fn only_the_same_choices_repeat_a_recovery() {
        assert!(rerun(json!({})).repeats(&earlier(json!({}))));
        for other in [
            json!({"action": "dismiss"}),
            json!({"reason": "Another"}),
            json!({"filter": {}}),
            json!({"filter": {"workspace": "acme", "cause": "timeout"}}),
            json!({"dismiss_created_until": at("10:15")}),
            json!({"dismiss_created_until": null}),
            json!({"resend_possibly_delivered": true}),
            json!({"canary": 2}),
            json!({"limit": 10}),
            json!({"only": []}),
        ] {
            assert!(!rerun(other.clone()).repeats(&earlier(json!({}))), "{other}");
        }
    }

    #[test]
    fn a_time_that_was_typed_out_must_be_the_same_time() {
        let typed =
            |time| Rerun { sliding: &[], ..rerun(json!({"dismiss_created_until": at(time)})) };
        assert!(typed("10:00").repeats(&earlier(json!({}))));
        assert!(!typed("10:30").repeats(&earlier(json!({}))));
    }

    #[test]
    fn one_that_was_stopped_over_an_hour_ago_is_left() {
        let later = rerun(json!({"dismiss_created_until": at("11:06")}));
        assert!(!Rerun { now: at("13:06").parse().unwrap(), ..later }.repeats(&earlier(json!({}))));
    }

    #[test]
    fn what_a_person_agreed_to_goes_on_only_for_a_person() {
        let agreed = earlier(json!({
            "filter": {"workspace": "acme", "until": at("11:59")}, "limit": 65,
            "resend_possibly_delivered": true,
        }));
        assert!(Rerun { asks: true, ..rerun(json!({})) }.repeats(&agreed));
        assert!(!rerun(json!({})).repeats(&agreed));
    }
}
