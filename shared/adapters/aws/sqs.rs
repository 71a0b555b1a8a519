//! The queues, on SQS.

use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_sqs::Client;
use aws_sdk_sqs::types::SendMessageBatchRequestEntry;
use aws_types::SdkConfig;

use super::outage;
use crate::app::ports::{Outage, Queue, Workers};
use crate::domain::work::{Dispatch, Job, Kind, LaneId, Track};
use crate::store::work::{Message, Nudge, Publication};

/// SQS refuses a longer one.
const LONGEST_DELAY_SECONDS: u64 = 900;

pub type QueueUrls = BTreeMap<(Kind, Track), String>;

pub struct Sqs {
    config: SdkConfig,
    /// Built on first use: a consumer whose sends succeed never calls SQS.
    client: OnceLock<Client>,
    urls: QueueUrls,
}

impl Sqs {
    pub fn new(config: &SdkConfig, urls: QueueUrls) -> Sqs {
        Sqs { config: config.clone(), client: OnceLock::new(), urls }
    }

    fn client(&self) -> &Client {
        self.client.get_or_init(|| Client::new(&self.config))
    }

    async fn hide_in(&self, url: &str, handle: &str, seconds: u32) -> Result<(), Outage> {
        let request = self.client().change_message_visibility().queue_url(url);
        let request = request.receipt_handle(handle).visibility_timeout(seconds.cast_signed());
        request.send().await.map(drop).map_err(|error| outage("SQS ChangeMessageVisibility", error))
    }

    fn url(&self, kind: Kind, track: Track) -> Result<&String, Outage> {
        self.urls.get(&(kind, track)).ok_or_else(|| Outage::lasting("the queue's URL is not set"))
    }
}

#[async_trait]
impl Queue for Sqs {
    async fn publish(&self, batch: &[Publication]) -> Result<Vec<Dispatch>, Outage> {
        let Some(first) = batch.first() else { return Ok(Vec::new()) };
        let url = self.url(first.dispatch.kind, first.track)?;
        let mut request = self.client().send_message_batch().queue_url(url);
        for (position, message) in batch.iter().enumerate() {
            let delay = message.delay.as_secs().min(LONGEST_DELAY_SECONDS) as i32;
            let entry = SendMessageBatchRequestEntry::builder()
                .id(position.to_string())
                .message_body(message.body())
                .set_delay_seconds((delay > 0).then_some(delay))
                // On a standard queue this orders nothing: it turns on fairness between tenants.
                .message_group_id(message.dispatch.workspace.as_ref());
            request = request.entries(entry.build()?);
        }
        let reply = request.send().await.map_err(|error| outage("SQS SendMessageBatch", error))?;
        let accepted = reply
            .successful()
            .iter()
            .filter_map(|entry| batch.get(entry.id().parse::<usize>().ok()?));
        Ok(accepted.map(|message| message.dispatch.clone()).collect())
    }

    async fn set_alarm(&self, lane: &LaneId, delay: Duration) -> Result<(), Outage> {
        let request =
            self.client().send_message().queue_url(self.url(Kind::Delivery, Track::Released)?);
        let request = request
            .message_body(Message::alarm_body(lane))
            .delay_seconds(delay.as_secs_f64().ceil() as i32)
            .message_group_id(lane.workspace.as_ref());
        request.send().await.map(drop).map_err(|error| outage("SQS SendMessage", error))
    }

    async fn hide(
        &self,
        kind: Kind,
        track: Track,
        handle: &str,
        seconds: u32,
    ) -> Result<(), Outage> {
        self.hide_in(self.url(kind, track)?, handle, seconds).await
    }
}

/// The queue whose messages start the function that carries out recoveries and erasures.
pub struct RecoveryQueue {
    sqs: Sqs,
    url: String,
}

impl RecoveryQueue {
    pub fn new(config: &SdkConfig, url: String) -> RecoveryQueue {
        RecoveryQueue { sqs: Sqs::new(config, QueueUrls::new()), url }
    }

    /// Has a received message come back after `wait`, and not before.
    pub async fn hide(&self, handle: &str, wait: Duration) -> Result<(), Outage> {
        self.sqs.hide_in(&self.url, handle, wait.as_secs_f64().ceil() as u32).await
    }
}

#[async_trait]
impl Workers for RecoveryQueue {
    async fn nudge(&self, job: &Job) -> Result<(), Outage> {
        let request = self.sqs.client().send_message().queue_url(&self.url);
        let sent = request.message_body(Nudge::body(job)).send().await;
        sent.map(drop).map_err(|error| outage("SQS SendMessage", error))
    }
}
