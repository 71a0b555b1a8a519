//! Puts a destination's health into words.

use rhythm::contract::{Health, Pace, Pause};
use rhythm::domain::lane::condition::{HealthState, PaceReason};
use rhythm::domain::lane::pause::Party;

use crate::time;

/// Who paused it, how fast it goes, or when it is next tried.
pub fn detail(health: &Health) -> Option<String> {
    if let Some(pause) = &health.pause {
        return Some(of_pause(pause));
    }
    if let Some(at) = health.next_probe_at {
        return Some(format!("the next probe is no sooner than {}", time::exact(at.into())));
    }
    health.pace.as_ref().map(of_pace)
}

fn of_pause(Pause { by, actor, reason, until }: &Pause) -> String {
    let party = match by.known() {
        Some(Party::Hq) => "HQ".to_owned(),
        Some(Party::Workspace) => "its workspace".to_owned(),
        None => by.to_string(),
    };
    let pause = format!("paused by {party} ({actor}) until {}", time::exact((*until).into()));
    match reason {
        Some(reason) => format!("{pause}: {reason}"),
        None => pause,
    }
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
        HealthState::Failing => "Its latest sends failed. New work still goes at once.",
        HealthState::Paced => "Work goes by itself, at the destination's pace.",
        HealthState::Recovering => "It accepts work again, and what waited is going by itself.",
        HealthState::Down => {
            "New work is held, and goes by itself once a probe succeeds. \
             What outlasts the destination's hold becomes a dead letter."
        }
        HealthState::Refusing => {
            "Its last sends were refused for good, so its workspace may have to correct it."
        }
        HealthState::Paused => "New work is held until the pause ends, or someone resumes it.",
    }
}
