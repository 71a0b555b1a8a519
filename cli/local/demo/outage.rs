//! The demo's chapter in which a busy destination goes down, and nobody has to retry anything.

use anyhow::{Result, ensure};
use rhythm::contract::{Destination, HealthFilter};
use rhythm::domain::delivery::DeliveryState;
use rhythm::domain::lane::condition::HealthState;

use super::{Story, expect};
use crate::local::sample::outage;
use crate::local::sample::receiver::Outage;
use crate::local::sample::tenant::eventually;

/// Long enough that eight attempts outlast the outage on a slow machine.
const OUTAGE: Outage = Outage { retry_after_seconds: 5 };
const SENT_WHILE_DOWN: usize = 20;
/// Their interval doubles, so this many take longer than the outage can.
const MOST_PROBES: usize = 5;

impl Story<'_> {
    pub(super) async fn ride_out_an_outage(&self) -> Result<()> {
        let first = outage::bring_down(&self.tenant, OUTAGE).await?;
        eventually("HQ to list it as down", async || {
            Ok(self.troubled().await?.into_iter().find(|it| it.health.state == HealthState::Down))
        })
        .await?;
        expect("dead letters", self.dead_letters().await?.len(), 0)?;
        self.held(format!(
            "{} notifications in a row fail. HQ sees that it is down, before any is a dead letter.",
            first.len()
        ))?;

        let later = outage::fill_lane(&self.tenant, SENT_WHILE_DOWN).await?;
        let held: u64 = self.troubled().await?.iter().map(|it| it.health.held).sum();
        let probes = outage::tried(&self.tenant, &later);
        ensure!(held > 0 && probes <= MOST_PROBES, "{held} are held, and {probes} were tried");
        self.held(format!(
            "{SENT_WHILE_DOWN} more are accepted. HQ sees {held} held, and only probes are sent: {probes} so far."
        ))?;

        self.tenant.receiver.settings().crm_outage = None;
        let (all, mut requests) = ([first, later].concat(), 0);
        for id in &all {
            let sent = self.tenant.delivery_reaches(id, DeliveryState::Sent).await?;
            let answers = self.answers(id);
            expect("times accepted", answers.iter().filter(|status| **status == 200).count(), 1)?;
            expect("the round", sent.history.generation, 1)?;
            requests += answers.len();
        }
        self.held(format!(
            "It comes back. All {} arrive once, in {requests} requests, and nobody retried anything.",
            all.len()
        ))?;

        eventually("HQ's list to empty", async || {
            Ok(self.troubled().await?.is_empty().then_some(()))
        })
        .await?;
        expect("dead letters", self.dead_letters().await?.len(), 0)?;
        self.held("It leaves HQ's list by itself, and there is no dead letter.")
    }

    async fn troubled(&self) -> Result<Vec<Destination>> {
        let workspace = Some(self.tenant.id.clone());
        self.hq_list("/v1/hq/destinations", HealthFilter { workspace, ..Default::default() }).await
    }
}
