//! Releases the next few seconds' worth of one lane, under a lease.
//!
//! A crash midway leaves the lane open, and the rest of its rows in it. The lease then runs out, and
//! the schedule goes on.

use std::time::Duration;

use super::{Dispatched, Dispatcher};
use crate::app::patience::Patience;
use crate::app::ports::{Metric, Outage};
use crate::app::{Error, lanes};
use crate::domain::lane::release::{Left, Next, Outcome, Pick, Plan};
use crate::domain::work::{Dispatch, HeldWork, LaneId, Wake};
use crate::domain::workspace::Workspace;
use crate::store::key::Key;
use crate::store::list::{Query, Row};
use crate::store::snapshot::Snapshot;
use crate::store::work::Publication;

/// How far it reads past rows that this build cannot read.
const FURTHER_READS: usize = 5;
const ROWS_PER_FURTHER_READ: usize = 100;

/// A lease that is not given back can stop its lane until the next scheduled run, which is worth a few tries.
const PATIENCE: Duration = Duration::from_secs(3);

impl Dispatcher {
    pub(super) async fn attend(
        &self,
        id: &LaneId,
        wakes: &[Wake],
        mut known: Snapshot,
    ) -> Result<Dispatched, Error> {
        let workspace = known.get::<Workspace>(&Key::workspace(&id.workspace))?;
        let Some(&Workspace { created_at, is_being_erased: false, .. }) = workspace else {
            self.core.tables.remove_wakes(wakes).await?;
            return Ok(Dispatched::default());
        };
        let news: Vec<_> = wakes.iter().filter(|wake| !wake.is_from_before(created_at)).collect();
        // A wake can be read before its row. Counted then, it would be removed, and a run that found
        // the lane empty would close it on that row.
        let rows: Vec<_> =
            news.iter().filter_map(|wake| wake.row()).map(|row| Key::held_work(&row)).collect();
        self.core.patient(self.patience()).read_once_committed(&rows).await?;

        let token = self.core.context().token();
        let mut planned = None;
        let begun = self.core.decide_on(&mut known, self.patience(), |read, context| {
            lanes::change(read, id, context, |lane| {
                // Otherwise our own write applied, and its reply was lost.
                if !lane.has_run(&token) {
                    news.iter().for_each(|wake| lane.hear(wake, context.now));
                    planned = lane.begin_run(&token, context);
                }
                Ok((planned, Next::Rest))
            })
        });
        let plan = begun.await?;
        if !wakes.is_empty()
            && let Err(error) = self.core.tables.remove_wakes(wakes).await
        {
            tracing::warn!(%error, "wakes remain, and will be counted again");
        }
        let Some(plan) = plan else { return Ok(Dispatched::default()) };

        let (done, left) = self.carry_out(id, &plan).await;
        let outcome = Outcome { published: done.published, left };
        let ended = self.core.decide_on(&mut known, self.patience(), |read, context| {
            lanes::change(read, id, context, |lane| {
                Ok(((), lane.end_run(&token, &plan, outcome, context)))
            })
        });
        ended.await?;
        Ok(done)
    }

    fn patience(&self) -> Patience {
        Patience::until(self.core.host.now() + PATIENCE)
    }

    async fn carry_out(&self, id: &LaneId, plan: &Plan) -> (Dispatched, Left) {
        let rows = match self.rows(id, plan).await {
            Ok(rows) => rows,
            Err(error) => {
                tracing::error!(%error, "the lane was not read");
                return (self.counted(Metric::Released, 0, 1), Left::Unknown);
            }
        };
        let now = self.core.host.now();
        let message = |(position, row): (usize, &HeldWork)| {
            Publication::released(row.dispatch.clone(), plan.turn(position).since(now))
        };
        let messages: Vec<_> = rows.iter().enumerate().map(message).collect();
        let remove = async |accepted: &[Dispatch]| {
            let released = rows.iter().filter(|row| accepted.contains(&row.dispatch));
            self.core.tables.remove_held(&released.map(Key::held_work).collect::<Vec<_>>()).await
        };
        let published = self.send_and_remove(&messages, remove).await;
        let done = self.counted(Metric::Released, published, rows.len() as u64 - published);
        (done, self.what_is_left(id).await)
    }

    /// It reads no more rows than it releases, unless some cannot be read.
    async fn rows(&self, id: &LaneId, plan: &Plan) -> Result<Vec<HeldWork>, Outage> {
        let wanted = plan.count as usize;
        let (mut query, mut rows) = (Query::lane(id, plan.pick, wanted), Vec::new());
        for _ in 0..=FURTHER_READS {
            let page = self.core.query(&query).await?;
            rows.extend(page.rows.iter().filter_map(held_work));
            match page.rows.last() {
                Some(last) if page.more && rows.len() < wanted => {
                    query = Query { limit: ROWS_PER_FURTHER_READ, ..query.beyond(last) };
                }
                _ => break,
            }
        }
        rows.truncate(wanted);
        Ok(rows)
    }

    async fn what_is_left(&self, id: &LaneId) -> Left {
        let Ok(page) = self.core.query(&Query::lane(id, Pick::Oldest, 1)).await else {
            return Left::Unknown;
        };
        match page.rows.first() {
            Some(row) => held_work(row).map_or(Left::Unknown, |row| Left::RowsFrom(row.since)),
            None => Left::Nothing,
        }
    }
}

fn held_work(row: &Row) -> Option<HeldWork> {
    match row.stored.as_ref()? {
        Ok(stored) => stored.value().cloned(),
        Err(error) => {
            tracing::error!(%error, "the held row is left in place");
            None
        }
    }
}
