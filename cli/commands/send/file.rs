//! `rhythm send --file`: a file of JSON lines, through the batch routes.
//!
//! An interruption leaves some lines sent. Their idempotency keys make it safe to run the command again.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::StatusCode;
use rhythm::contract::{Batch, BatchResult, BatchResults, Problem};
use rhythm::domain::limits::{BATCH_BYTES, BATCH_ITEMS};
use serde::Serialize;

use super::lines::{Item, Line, Lines};
use crate::answer::NOT_UNDERSTOOD;
use crate::api::Api;
use crate::exit::Exit;
use crate::input::STANDARD_INPUT;
use crate::output::cell::{Cell, field, optional};
use crate::output::{self, Column, Output};

/// A batch goes once it has this much, which leaves room for its last line and for the keys.
const FULL_BYTES: usize = BATCH_BYTES / 2;
/// How often a line is offered to a server that answers the batch, but is too busy for that line.
const OFFERS: u64 = 4;
const SAFE_TO_REPEAT: &str = "for 24 hours, the same command sends only what has not been accepted";

const RESULT: &[Column<LineResult>] = &[
    ("LINE", |it| field(it.line)),
    ("STATUS", |it| field(it.result.status)),
    ("ID", |it| optional(&it.result.id)),
    ("PROBLEM", |it| it.problem().map_or(Cell::Empty, |it| Cell::Whole(it.detail.clone()))),
];

#[derive(Serialize)]
struct LineResult {
    line: u64,
    #[serde(flatten)]
    result: BatchResult,
}

impl LineResult {
    fn problem(&self) -> Option<&Problem> {
        self.result.problem.as_ref()
    }
}

#[derive(Default, Serialize)]
struct Report {
    accepted: usize,
    /// Accepted by an earlier run, or by a request of this one whose answer was lost.
    repeated: usize,
    refused: usize,
    /// Kept only for `--json` and `--csv`.
    items: Vec<LineResult>,
}

impl Report {
    fn print(&mut self, output: Output) -> Result<()> {
        self.items.sort_by_key(|it| it.line);
        output.rows(self, RESULT, &self.items)?;
        output.remark(format!("Accepted {}.", output::count(self.accepted, "line")));
        if self.repeated > 0 {
            let lines = output::count(self.repeated, "line");
            output.remark(format!("{lines} had been accepted already, and will go only once."));
        }
        Ok(())
    }
}

/// The lines that wait to go to one route together, each with its number.
struct Pending {
    path: &'static str,
    lines: Vec<(u64, Item)>,
}

impl Pending {
    fn is_full(&self) -> bool {
        self.lines.len() == BATCH_ITEMS
            || self.lines.iter().map(|(_, item)| item.bytes).sum::<usize>() >= FULL_BYTES
    }
}

struct Sending<'a> {
    api: &'a Api,
    output: Output,
    progress: ProgressBar,
    report: Report,
}

pub async fn run(path: &Path, run: Option<String>, api: &Api, output: Output) -> Result<()> {
    let (source, progress) = open(path)?;
    let mut sending = Sending { api, output, progress, report: Report::default() };
    let sent = sending.send_all(Lines::new(source, run), path).await;
    let Sending { progress, mut report, .. } = sending;
    progress.finish_and_clear();

    if report.accepted + report.repeated + report.refused == 0 {
        return sent.and(Err(Exit::Invalid.because(format!("{} holds no lines", path.display()))));
    }
    report.print(output)?;
    sent.with_context(|| format!("stopped before the end ({SAFE_TO_REPEAT})"))?;
    if report.refused > 0 {
        let lines = output::count(report.refused, "line");
        return Err(Exit::NeedsAttention.because(format!("{lines} failed; {SAFE_TO_REPEAT}")));
    }
    Ok(())
}

/// The lines, and a bar that follows how far they have been read.
fn open(path: &Path) -> Result<(Box<dyn BufRead>, ProgressBar)> {
    if path == STANDARD_INPUT {
        let progress = ProgressBar::new_spinner().with_finish(ProgressFinish::AndClear);
        return Ok((Box::new(io::stdin().lock()), progress));
    }
    let file = File::open(path).map_err(|error| cannot_read(path, error))?;
    let bytes = file.metadata().map_err(|error| cannot_read(path, error))?.len();
    let style = ProgressStyle::with_template("{bar:40} {percent}% {msg}")?;
    let progress = ProgressBar::new(bytes).with_style(style).with_finish(ProgressFinish::AndClear);
    Ok((Box::new(BufReader::new(progress.wrap_read(file))), progress))
}

fn cannot_read(path: &Path, error: io::Error) -> anyhow::Error {
    Exit::Invalid.caused_by(error, format!("cannot read {}", path.display()))
}

impl Sending<'_> {
    async fn send_all(&mut self, mut lines: Lines<impl BufRead>, path: &Path) -> Result<()> {
        let mut notifications = Pending { path: "/v1/notifications/batch", lines: Vec::new() };
        let mut events = Pending { path: "/v1/events/batch", lines: Vec::new() };
        while let Some(Line { number, item }) = lines.read().map_err(|it| cannot_read(path, it))? {
            match item {
                Err(refusal) => self.note(number, Problem::from(refusal).into()),
                Ok(item) => {
                    let pending = if item.is_event { &mut events } else { &mut notifications };
                    pending.lines.push((number, item));
                    if pending.is_full() {
                        self.send(pending).await?;
                    }
                }
            }
        }
        self.send(&mut notifications).await?;
        self.send(&mut events).await
    }

    /// Leaves nothing pending. What the server was too busy to take is offered again.
    async fn send(&mut self, pending: &mut Pending) -> Result<()> {
        for tried in 0..OFFERS {
            if pending.lines.is_empty() {
                break;
            }
            tokio::time::sleep(Duration::from_secs(tried)).await;
            let lines = std::mem::take(&mut pending.lines);
            let batch = Batch { items: lines.iter().map(|(_, item)| &item.fields).collect() };
            let results: BatchResults = self.api.post_repeatable(pending.path, batch).await?;
            ensure!(results.items.len() == lines.len(), NOT_UNDERSTOOD);
            for ((number, item), result) in lines.into_iter().zip(results.items) {
                if result.status == StatusCode::SERVICE_UNAVAILABLE && tried + 1 < OFFERS {
                    pending.lines.push((number, item));
                } else {
                    self.note(number, result);
                }
            }
        }
        Ok(())
    }

    fn note(&mut self, line: u64, result: BatchResult) {
        let report = &mut self.report;
        match &result.problem {
            None if result.repeated == Some(true) => report.repeated += 1,
            None => report.accepted += 1,
            Some(Problem { detail, code, .. }) => {
                report.refused += 1;
                let remark = format!("line {line}: {detail} ({code})");
                self.progress.suspend(|| self.output.remark(remark));
            }
        }
        self.progress.set_message(format!("{} accepted", report.accepted + report.repeated));
        if !self.output.is_for_people() {
            report.items.push(LineResult { line, result });
        }
    }
}
