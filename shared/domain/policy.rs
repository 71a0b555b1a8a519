//! The template's parameters, checked against each other, and the waits that follow from them.

use std::ops::RangeInclusive;
use std::time::Duration;

use super::limits::LONGEST_HOLD;
use super::senders::{MailPolicy, SenderName};
use super::time::DAY;

/// The queues' `maxReceiveCount`.
pub const MAX_RECEIVES: u32 = 8;

/// SQS refuses a visibility that ends over 12 hours after the receive, so stay well below that.
pub const LONGEST_WAIT: Duration = Duration::from_secs(11 * 60 * 60);

/// In an outage, the wait after each receive is its age, times this, times `BackoffFactor` − 1. By
/// default a lone message is thus tried after 15 s, 4 and 38 minutes, and 3, 10, 21 and 32 hours. The early
/// multiples are the largest because they cost the least time.
const OUTAGE_STRETCH: [f64; MAX_RECEIVES as usize - 1] = [3.0, 8.0, 4.0, 2.0, 1.0, 1.0, 1.0];
/// The end of a pause is certain to be noticed, so a long wait costs nothing there.
const PAUSE_STRETCH: f64 = 8.0;

/// The lease outlasts the function by up to this much, which is the clock skew that we tolerate.
const LEASE_MARGIN: Duration = Duration::from_secs(30);

/// Time that a consumer keeps back to record what it sent.
const RECORDING_RESERVE: Duration = Duration::from_secs(3);

/// As the template gives them, before they are checked.
#[derive(Clone, Debug, PartialEq)]
pub struct Parameters {
    pub backoff_base_seconds: u32,
    pub backoff_factor: f64,
    pub backoff_max_seconds: u32,
    pub hold_seconds: u32,
    pub send_timeout_seconds: u32,
    pub consumer_timeout_seconds: u32,
    pub visibility_timeout_seconds: u32,
    pub consumer_concurrency: u32,
    pub retention_days: u32,
    pub audit_retention_days: u32,
    pub allow_private_destinations: bool,
    pub sender_identity: String,
    /// Separated by commas.
    pub shared_senders: String,
}

impl Default for Parameters {
    fn default() -> Parameters {
        Parameters {
            backoff_base_seconds: 15,
            backoff_factor: 3.0,
            backoff_max_seconds: 39_600,
            hold_seconds: 259_200,
            send_timeout_seconds: 15,
            consumer_timeout_seconds: 30,
            visibility_timeout_seconds: 180,
            consumer_concurrency: 50,
            retention_days: 30,
            audit_retention_days: 400,
            allow_private_destinations: false,
            sender_identity: String::new(),
            shared_senders: String::new(),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    pub backoff_base: Duration,
    pub backoff_factor: f64,
    pub backoff_max: Duration,
    /// For a destination that sets none.
    pub hold: Duration,
    pub send_timeout: Duration,
    pub consumer_timeout: Duration,
    pub visibility_timeout: Duration,
    pub consumer_concurrency: u32,
    pub retention: Duration,
    pub audit_retention: Duration,
    pub allow_private_destinations: bool,
    pub mail: MailPolicy,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum PolicyError {
    #[error("{name} must be from {least} to {most}, not {found}")]
    OutOfRange { name: &'static str, least: f64, most: f64, found: f64 },
    #[error("{0} ({1}) must be less than {2} ({3})")]
    NotLess(&'static str, u32, &'static str, u32),
    #[error("BackoffBaseSeconds ({0}) must not exceed BackoffMaxSeconds ({1})")]
    BaseAboveMax(u32, u32),
    #[error("SharedSenders must list domains and addresses, and {0:?} is neither")]
    NotASender(String),
}

impl Policy {
    pub fn new(given: &Parameters) -> Result<Policy, PolicyError> {
        let base = within("BackoffBaseSeconds", given.backoff_base_seconds, 1..=3600)?;
        let max = within("BackoffMaxSeconds", given.backoff_max_seconds, 1..=43_200)?;
        let send = within("SendTimeoutSeconds", given.send_timeout_seconds, 1..=840)?;
        let consumer = within("ConsumerTimeoutSeconds", given.consumer_timeout_seconds, 2..=900)?;
        let visibility =
            within("VisibilityTimeoutSeconds", given.visibility_timeout_seconds, 3..=43_200)?;
        if base > max {
            return Err(PolicyError::BaseAboveMax(base, max));
        }
        ordered(("SendTimeoutSeconds", send), ("ConsumerTimeoutSeconds", consumer))?;
        ordered(("ConsumerTimeoutSeconds", consumer), ("VisibilityTimeoutSeconds", visibility))?;

        let shared = given.shared_senders.split(',').filter(|it| !it.trim().is_empty());
        let shared = shared
            .map(|it| SenderName::parse(it).ok_or_else(|| PolicyError::NotASender(it.to_owned())));
        let mail = MailPolicy {
            identity: given.sender_identity.clone(),
            shared: shared.collect::<Result<_, _>>()?,
        };

        let seconds = |count: u32| Duration::from_secs(count.into());
        Ok(Policy {
            backoff_base: seconds(base),
            backoff_factor: within("BackoffFactor", given.backoff_factor, 1.0..=10.0)?,
            backoff_max: seconds(max).min(LONGEST_WAIT),
            hold: seconds(within(
                "HoldSeconds",
                given.hold_seconds,
                1..=LONGEST_HOLD.as_secs() as u32,
            )?),
            send_timeout: seconds(send),
            consumer_timeout: seconds(consumer),
            visibility_timeout: seconds(visibility),
            consumer_concurrency: within(
                "ConsumerConcurrency",
                given.consumer_concurrency,
                2..=1000,
            )?,
            retention: DAY * within("RetentionDays", given.retention_days, 1..=3650)?,
            audit_retention: DAY
                * within("AuditRetentionDays", given.audit_retention_days, 1..=3650)?,
            allow_private_destinations: given.allow_private_destinations,
            mail,
        })
    }

    /// How long a claim holds: longer than its function can run, and within the visibility.
    pub fn lease(&self) -> Duration {
        (self.consumer_timeout + LEASE_MARGIN).min(self.visibility_timeout)
    }

    fn recording_reserve(&self) -> Duration {
        RECORDING_RESERVE.min((self.consumer_timeout - self.send_timeout) / 2)
    }

    /// What an invocation must have left for a send to get its whole timeout.
    pub fn time_for_a_send(&self) -> Duration {
        self.send_timeout + self.recording_reserve()
    }

    /// How long a send may take when the invocation has `left` to run; `None` if too short to try.
    pub fn send_budget(&self, left: Duration) -> Option<Duration> {
        let budget = left.saturating_sub(self.recording_reserve()).min(self.send_timeout);
        // A send that is cut short by us would mark the record as possibly delivered for nothing.
        (budget >= self.send_timeout / 4).then_some(budget)
    }

    /// The backoff after `receive`, scaled by `jitter` and capped.
    pub fn backoff(&self, receive: u32, jitter: f64) -> Duration {
        let exponent = f64::from(receive.clamp(1, MAX_RECEIVES) - 1);
        self.backoff_base.mul_f64(self.backoff_factor.powf(exponent) * jitter).min(self.backoff_max)
    }

    /// The least that a message waits after `receive`, once nothing has been accepted for `age`.
    pub fn wait_in_outage(&self, receive: u32, age: Duration) -> Duration {
        self.stretched(age, OUTAGE_STRETCH[receive.clamp(1, MAX_RECEIVES - 1) as usize - 1])
    }

    pub fn wait_in_pause(&self, age: Duration) -> Duration {
        self.stretched(age, PAUSE_STRETCH)
    }

    fn stretched(&self, age: Duration, stretch: f64) -> Duration {
        age.mul_f64(stretch * (self.backoff_factor - 1.0)).min(self.backoff_max)
    }

    /// How long a record can be silent while the queue may still hold its message: one wait of the
    /// longest kind, then every receive either failing before it can write, or timing out.
    pub fn silence_bound(&self) -> Duration {
        let backoffs: Duration = (1..MAX_RECEIVES).map(|receive| self.backoff(receive, 1.2)).sum();
        self.backoff_max + backoffs + self.visibility_timeout * MAX_RECEIVES
    }
}

fn within<N: Copy + PartialOrd + Into<f64>>(
    name: &'static str,
    value: N,
    range: RangeInclusive<N>,
) -> Result<N, PolicyError> {
    if range.contains(&value) {
        return Ok(value);
    }
    let (least, most) = range.into_inner();
    Err(PolicyError::OutOfRange {
        name,
        least: least.into(),
        most: most.into(),
        found: value.into(),
    })
}

fn ordered(less: (&'static str, u32), more: (&'static str, u32)) -> Result<(), PolicyError> {
    if less.1 < more.1 { Ok(()) } else { Err(PolicyError::NotLess(less.0, less.1, more.0, more.1)) }
}
