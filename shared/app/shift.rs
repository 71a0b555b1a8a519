//! What recoveries and erasures share as [jobs](super::jobs): how a worker is called, and how it takes steps.

use std::time::Duration;

use super::patience::Patience;
use super::ports::Workers;
use super::{Core, Error};
use crate::domain::time::Time;
use crate::domain::work::Job;
use crate::store::key::Key;

/// A recovery leaves a longer wait to the schedule.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(10);
/// How long one step is tried again through an outage.
const PATIENCE: Duration = Duration::from_secs(20);

/// Asks a worker to begin at once.
pub(super) async fn nudge(workers: &dyn Workers, job: &Job) {
    if let Err(error) = workers.nudge(job).await {
        tracing::warn!(%error, job = %Key::job(job), "the job waits for the schedule");
    }
}

/// One worker's time on one job.
pub(super) struct Shift<'a> {
    pub core: &'a Core,
    pub key: Key,
    /// Tells this worker from every other.
    pub token: String,
    pub stop_at: Time,
}

pub(super) enum Then {
    GoOn,
    Leave(Left),
}

pub(super) enum Left {
    Finished,
    Unfinished,
}

impl Shift<'_> {
    pub async fn take_steps<Step: Future<Output = Result<Then, Error>>>(
        &self,
        step: impl Fn() -> Step,
    ) -> Result<Left, Error> {
        let mut patience = self.patience();
        while self.core.host.now() < self.stop_at {
            match step().await {
                Ok(Then::GoOn) => patience = self.patience(),
                Ok(Then::Leave(left)) => return Ok(left),
                Err(Error::Outage(outage)) => patience.wait_out(outage, &*self.core.host).await?,
                Err(error) => return Err(error),
            }
        }
        Ok(Left::Unfinished)
    }

    /// For a step of many reads. If one failure began it again, it might never end under throttling.
    pub fn patient_core(&self) -> Core {
        self.core.patient(self.patience())
    }

    pub fn patience(&self) -> Patience {
        Patience::until(self.stop_at.min(self.core.host.now() + PATIENCE))
    }
}
