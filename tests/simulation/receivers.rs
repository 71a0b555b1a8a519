//! The ways in which a scenario's destinations answer.

use std::collections::VecDeque;
use std::time::Duration;

use rhythm::domain::sending::{Cause, Outcome, Report};

use super::scenario::SECOND;

pub fn refused() -> Report {
    Report::failed(Outcome::Transient, Cause::ConnectionRefused)
}

/// A 503.
pub fn unavailable() -> Report {
    Report::failed(Outcome::Transient, Cause::Unavailable)
}

/// A 500 or a 502.
pub fn broken() -> Report {
    Report::failed(Outcome::Unknown, Cause::ServerError)
}

pub fn hung() -> Report {
    Report { duration: SECOND * 15, ..Report::failed(Outcome::Unknown, Cause::Timeout) }
}

pub fn too_many(retry_after: Option<Duration>) -> Report {
    Report { retry_after, ..Report::failed(Outcome::Transient, Cause::RateLimited) }
}

pub fn unless(fails: bool, failure: Report) -> Report {
    if fails { failure } else { Report::DELIVERED }
}

/// The ways in which receivers count. Each takes `per_second` in the long run.
#[derive(Clone, Copy, Debug)]
pub enum Limiter {
    Bucket { burst: f64 },
    FixedWindow { seconds: u64 },
    SlidingWindow { seconds: u64 },
}

impl Limiter {
    pub fn taking(
        self,
        per_second: f64,
        says_when: bool,
    ) -> impl FnMut(Duration, &str) -> Report + Send {
        let (mut taken, mut owed_until) = (VecDeque::<Duration>::new(), 0.0_f64);
        move |now, _| {
            let seconds = now.as_secs_f64();
            let free_at = match self {
                Limiter::Bucket { burst } => owed_until - (burst - 1.0) / per_second,
                Limiter::FixedWindow { seconds: length }
                | Limiter::SlidingWindow { seconds: length } => {
                    let end = |of: &Duration| match self {
                        Limiter::FixedWindow { .. } => {
                            ((of.as_secs() / length + 1) * length) as f64
                        }
                        _ => of.as_secs_f64() + length as f64,
                    };
                    taken.retain(|earlier| seconds < end(earlier));
                    let is_full = taken.len() as f64 >= per_second * length as f64;
                    taken.front().filter(|_| is_full).map_or(0.0, end)
                }
            };
            if seconds < free_at {
                return too_many(says_when.then(|| SECOND * (free_at - seconds).ceil() as u32));
            }
            owed_until = owed_until.max(seconds) + 1.0 / per_second;
            taken.push_back(now);
            Report::DELIVERED
        }
    }
}
