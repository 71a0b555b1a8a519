//! Puts a destination's health into words.

use jiff::Timestamp;
use rhythm::contract::{Health, Pace, Pause};
use rhythm::domain::lane::condition::{HealthState, PaceReason};
use rhythm::domain::lane::pause::Party;

use crate::time;

/// Who paused it, how fast it goes, or when it is next tried.
pub fn detail(health: &Health) -> Option<String> {
    if let Some(pause) = &health.pause {
        return Some(of_pause(pause));
    }
    if awaits_probe(health) {
        return Some(of_probe(health, Timestamp::now()));
    }
    health.pace.as_ref().map(of_pace)
}

/// Whether only a probe goes to it until one arrives. That can be so before it is shown as `down`.
pub fn awaits_probe(health: &Health) -> bool {
    health.state == HealthState::Down || health.next_probe_at.is_some()
}

pub fn backlog(held: u64, retrying: u64) -> String {
    format!("about {held} held and {retrying} retrying")
}

fn of_probe(health: &Health, now: Timestamp) -> String {
    match health.next_probe_at.map(Timestamp::from) {
        None => "only its retries are trying it".to_owned(),
        Some(at) if at <= now && health.held == 0 => "the next new message is its probe".to_owned(),
        Some(at) => format!("the next probe is no sooner than {}", time::exact(at)),
    }
}

pub fn of_pause(pause: &Pause) -> String {
    let until = time::exact(pause.until.into());
    format!("paused by {} until {until}{}", who_paused(pause), why_paused(pause))
}

pub fn lifted(pause: &Pause) -> String {
    format!("Lifted the pause by {}{}", who_paused(pause), why_paused(pause))
}

fn who_paused(Pause { by, actor, .. }: &Pause) -> String {
    match by.known() {
        Some(Party::Hq) => format!("HQ ({actor})"),
        Some(Party::Workspace) => format!("its workspace ({actor})"),
        None => format!("{by} ({actor})"),
    }
}

fn why_paused(pause: &Pause) -> String {
    pause.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default()
}

fn of_pace(Pace { reason, per_minute }: &Pace) -> String {
    let why = match reason.known() {
        Some(PaceReason::Limit) => "it has a limit",
        Some(PaceReason::RateLimited) => "it asked for less",
        Some(PaceReason::Slow) => "it answers slowly",
        Some(PaceReason::Draining) => "it is working off what was held",
        None => &reason.to_string(),
    };
    format!("{per_minute} a minute: {why}")
}

/// What happens to the work of a destination in this state, and whether anyone need act.
pub fn meaning(state: HealthState) -> &'static str {
    match state {
        HealthState::Ok => "Work goes at once.",
        HealthState::Failing => "Some or all of its sends fail, and are retried by themselves.",
        HealthState::Paced => "Work goes by itself, at the destination's pace.",
        HealthState::Recovering => "It accepts work again, and what waited is going by itself.",
        HealthState::Down => {
            "New work is held, and goes by itself once a probe succeeds. \
             What outlasts the destination's hold becomes a dead letter."
        }
        HealthState::Refusing => {
            "Its last sends were refused for good, so its workspace may have to correct it."
        }
        HealthState::Paused => "Its work waits until the pause ends, or someone resumes it.",
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_probe_is_promised_only_when_there_is_one_to_send() {
        let (past, future) = (Some("2020-01-01T00:00:00Z"), Some("2999-01-01T00:00:00Z"));
        for (next_probe_at, held, words) in [
            (None, 5, "only its retries"),
            (past, 0, "the next new message"),
            (past, 5, "no sooner than"),
            (future, 0, "no sooner than"),
        ] {
            let health = json!({"state": "down", "held": held, "next_probe_at": next_probe_at});
            let detail = detail(&serde_json::from_value(health).unwrap()).unwrap();
            assert!(detail.contains(words), "{detail}");
        }
    }
}
