//! What a destination's answers say about its health. Only news counts.

use std::time::Duration;

use super::Lane;
use super::breaker::News;
use super::handling::{Handling, Observation};
use super::health::Gate;
use super::pacer::TooManyRequests;
use super::retry::Retry;
use super::setback::Suspicion;
use super::share::SLOW;
use crate::domain::context::RuleContext;
use crate::domain::destination::Destination;
use crate::domain::sending::{Cause, Outcome};
use crate::domain::time::Time;

/// With this many retrying, a run of bad records closes the lane as an outage does. SQS has room for
/// about 120,000 in flight, for all tenants.
const MOST_RETRYING_TO_FORGIVE: u64 = 5000;

impl Lane<'_> {
    /// Takes in one batch, which was admitted by the lane as it was `then`. Returns the retry to keep
    /// for each message that has been set back.
    pub fn observe(
        &mut self,
        then: &Lane,
        batch: &[Handling],
        context: &RuleContext,
    ) -> Vec<Option<Retry>> {
        let now = context.now;
        let suspicions: Vec<_> = batch.iter().map(|it| self.suspicion(then, it)).collect();
        let still_leads_there =
            |to: &&Destination| self.destination.is_some_and(|it| it.leads_where(to));
        if let Some(to) = then.destination.filter(still_leads_there) {
            self.health.pacer.allow_for_unheard_successes(&then.health.pacer);
            let accepted = self.hear_answers(to, batch, &suspicions, context);
            (0..accepted).for_each(|_| self.hear_success(then, now));
        }
        let mut retries = Vec::new();
        for (handling, suspicion) in batch.iter().zip(suspicions) {
            if handling.earlier.is_some() && handling.setback.is_none() {
                self.health.retries.remove(Some(now), now);
            }
            retries.push(self.set_back(handling, suspicion, context));
        }
        self.have_a_pace(now);
        retries
    }

    /// Returns how many were accepted, which the breaker is to hear last.
    fn hear_answers(
        &mut self,
        to: &Destination,
        batch: &[Handling],
        suspicions: &[Suspicion],
        context: &RuleContext,
    ) -> usize {
        let now = context.now;
        let sends: Vec<_> = batch.iter().filter_map(|it| it.sent.as_ref()).collect();
        self.observe_speed(to, &sends, context);
        let accepted = sends.iter().filter(|it| it.report.outcome == Outcome::Delivered).count();
        for (handling, suspicion) in batch.iter().zip(suspicions) {
            let Some(send) = &handling.sent else { continue };
            if send.report.outcome == Outcome::Delivered {
                self.health.pacer.accepted(send.left_at, now);
                continue;
            }
            if suspicion.was_called_back {
                self.health.retries.hear_failure();
            }
            if suspicion.is_blamed {
                continue;
            }
            // A receiver at its limit takes one and refuses the next, so a success does not outdate a 429.
            if send.report.cause == Some(Cause::RateLimited) {
                self.hear_429(to, send, accepted, context);
            }
            if !suspicion.is_overtaken {
                self.hear_failure(to, send, suspicion.is_first_in_spell, context);
            }
        }
        let has_setbacks = batch
            .iter()
            .zip(suspicions)
            .any(|(it, suspicion)| it.setback.is_some() && !suspicion.is_blamed);
        if accepted > 0 && has_setbacks {
            self.health.breaker.note_setback();
        }
        accepted
    }

    fn hear_429(
        &mut self,
        to: &Destination,
        send: &Observation,
        accepted_beside: usize,
        context: &RuleContext,
    ) {
        let (asked, limit) = (
            send.report.retry_after.unwrap_or_default().min(context.policy.backoff_max),
            self.limit(),
        );
        let refusal = TooManyRequests {
            left_at: send.left_at,
            asked,
            is_from_a_provider: to.kind().is_a_provider(),
            accepted_beside,
        };
        self.health.pacer.refused(limit, refusal, context.now);
    }

    fn hear_failure(
        &mut self,
        to: &Destination,
        send: &Observation,
        is_another_record: bool,
        context: &RuleContext,
    ) {
        let (Observation { left_at, report, failure_is_news }, now) = (send, context.now);
        let cause = match report.cause {
            None | Some(Cause::BadRequest | Cause::ConsumerLost | Cause::DestinationChanged) => {
                return;
            }
            Some(cause) => cause,
        };
        if report.outcome == Outcome::Permanent {
            self.health.breaker.refuse(
                cause,
                report.says_hook_is_gone && to.kind().can_be_gone(),
                now,
            );
            if self.is_watched && *failure_is_news {
                self.health.breaker.announce_if_gone();
            }
            return;
        }

        // Failed outcome events alone announce nothing. Otherwise subscribers that keep going down and
        // coming back could feed each other news of it for ever.
        let is_worth_telling = *failure_is_news && !cause.is_our_own_fault();
        let news = News { cause, left_at: *left_at, is_another_record, is_worth_telling };
        let forgives = self.health.retries.count() < MOST_RETRYING_TO_FORGIVE;
        self.health.breaker.fail(news, forgives, context);
    }

    fn hear_success(&mut self, then: &Lane, now: Time) {
        let health = &mut self.health;
        let ended = health.breaker.accept(&then.health.breaker, health.window.waiting(), now);
        let was_down = ended.is_some_and(|outage| outage.probes.is_some());
        health.retries.hear_success(now);
        if was_down && ended.is_some_and(|it| health.breaker.may_be_frail_after(&it)) {
            health.pacer.start_gently(now);
        }
        if was_down || health.retries.is_in_first_pass() {
            health.recovering_since.get_or_insert(now);
        }
        if was_down {
            health.window.note_movement(now);
        }
    }

    /// Draws the conclusions that take time. Returns the cause if the destination has just gone down.
    pub fn review(&mut self, now: Time) -> Option<Cause> {
        match self.gate() {
            Gate::Suspended { .. } | Gate::Deleted | Gate::Paused { .. } | Gate::Gone { .. } => {
                None
            }
            Gate::Down(..) | Gate::Open => {
                let went_down = self.health.breaker.review(self.health.pauses.ended_at(), now);
                if self.is_watched {
                    self.health.breaker.announce();
                }
                went_down
            }
        }
    }

    fn observe_speed(&mut self, to: &Destination, sends: &[&Observation], context: &RuleContext) {
        let spent: Duration = sends.iter().map(|send| send.report.duration).sum();
        let Some(typical) = spent.checked_div(sends.len() as u32) else { return };
        if typical >= SLOW {
            self.share.charge(to, spent, typical, context);
            if self.share.is_exceeded(context.now) {
                self.health.pacer.find_slow_until(self.share.exceeded_until);
            }
        } else if self.is_sidelined(context.now) {
            self.share.acquit(to);
            self.health.pacer.find_slow_until(Time::NEVER);
        }
    }
}
