//! Tells the finishing of an unfinished run from a new run of the same lines.
//!
//! A run's name goes into its lines' idempotency keys, so the API accepts each line once in a run.
//! A note of the name is on disk from before the first line is sent until the last is accepted. So a
//! crash or a refusal leaves the note, and the next command that brings those lines takes the name over.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use rhythm::contract::Caller;
use rhythm::domain::ids::fingerprint;
use rhythm::domain::time::DAY;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

use super::source::Source;
use crate::api::{Api, fresh_key};
use crate::output::{self, Output};
use crate::time;

/// The API forgets a key after a day. A note is kept longer, to warn whoever comes back later.
const NOTE_DAYS: u32 = 7;
const NOTE_EXTENSION: &str = "json";

#[derive(Serialize, Deserialize)]
struct Note {
    run: String,
    started: Timestamp,
    source: String,
    length: u64,
    /// The fingerprints of the lines that may have been accepted.
    lines: BTreeSet<String>,
}

impl Note {
    /// The same file need only have a line in common, since any of its lines may have been mended.
    /// Another, or a pipe, must look like a mended copy: it has all that may have been accepted, and is no shorter.
    fn is_continued_by(&self, source: &Source) -> bool {
        let shared = source.fingerprints.values().filter(|it| self.lines.contains(*it)).count();
        let is_copy = shared == self.lines.len() && source.length >= self.length;
        shared > 0 && ((source.name == self.source && !source.is_piped) || is_copy)
    }
}

pub struct Run {
    note: Note,
    folder: PathBuf,
    /// The note's file, locked so that a run that is still going is not taken for an interrupted one.
    held: Option<File>,
}

impl Run {
    pub async fn begin(source: &Source, api: &Api, output: Output) -> Result<Run> {
        // Not the key, since a run that stopped at a revoked key is finished with another.
        let caller: Caller = api.get("/v1/me").await?;
        let workspace = fingerprint(&format!("{} {}", api.url, caller.workspace.id));
        let begun = state_folder().and_then(|state| {
            let folder = state.join("rhythm/unfinished-runs").join(workspace);
            Run::begin_in(&folder, source, output)
                .with_context(|| format!("cannot write to {}", folder.display()))
        });
        begun.context(
            "nothing was sent, since an interruption could not be made good \
             (set XDG_STATE_HOME to a folder, or name the run with --idempotency-key)",
        )
    }

    fn begin_in(folder: &Path, source: &Source, output: Output) -> Result<Run> {
        fs::create_dir_all(folder)?;
        let (mut note, held) = match unfinished(folder, source)? {
            Some((note, held)) => {
                announce(&note, output);
                (note, Some(held))
            }
            None => {
                let (run, started, lines) = (fresh_key()?, Timestamp::now(), BTreeSet::new());
                (Note { run, started, source: String::new(), length: 0, lines }, None)
            }
        };
        (note.source, note.length) = (source.name.clone(), source.length);
        note.lines.extend(source.fingerprints.values().cloned());
        let mut run = Run { note, folder: folder.to_owned(), held };
        run.save()?;
        Ok(run)
    }

    pub fn name(&self) -> &str {
        &self.note.run
    }

    /// From now on, the same lines are new messages.
    pub fn complete(self) -> Result<()> {
        let path = self.path();
        fs::remove_file(&path).with_context(|| format!("cannot remove {}", path.display()))
    }

    /// A mended copy of the source will not have the lines that were `refused`.
    pub fn leave_unfinished<'a>(mut self, refused: impl Iterator<Item = &'a String>) -> Result<()> {
        for line in refused {
            self.note.lines.remove(line);
        }
        self.save().with_context(|| format!("cannot write {}", self.path().display()))
    }

    fn path(&self) -> PathBuf {
        self.folder.join(&self.note.run).with_extension(NOTE_EXTENSION)
    }

    fn save(&mut self) -> Result<()> {
        let draft = NamedTempFile::new_in(&self.folder)?;
        fs::write(&draft, serde_json::to_vec(&self.note)?)?;
        draft.as_file().sync_all()?;
        claim(draft.as_file());
        self.held = Some(draft.persist(self.path())?);
        Ok(())
    }
}

/// The run that `source` continues, if any. One of the same source comes first, and then the latest.
fn unfinished(folder: &Path, source: &Source) -> Result<Option<(Note, File)>> {
    let mut found = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        // Another command may be completing its run at this moment.
        let Ok(file) = File::open(&path) else { continue };
        if file.metadata()?.modified()?.elapsed().is_ok_and(|age| age > DAY * NOTE_DAYS) {
            let _ = fs::remove_file(&path);
        } else if path.extension().is_some_and(|it| it == NOTE_EXTENSION) {
            let note: Note = serde_json::from_reader(BufReader::new(&file))
                .with_context(|| format!("{} is damaged: remove it", path.display()))?;
            if note.is_continued_by(source) && claim(&file) && path.exists() {
                found.push((note, file));
            }
        }
    }
    Ok(found.into_iter().max_by_key(|(note, _)| (note.source == source.name, note.started)))
}

/// False if a running command has the note. A file system that has no locks stops nobody.
fn claim(note: &File) -> bool {
    !matches!(note.try_lock(), Err(TryLockError::WouldBlock))
}

fn announce(Note { source, started, .. }: &Note, output: Output) {
    output.remark(format!("Finishing the run of {source} from {}.", time::exact(*started)));
    if *started + DAY < Timestamp::now() {
        output::warn("Lines that were accepted over 24 hours ago are forgotten, and go again.");
    }
}

fn state_folder() -> Result<PathBuf> {
    let configured = std::env::var_os("XDG_STATE_HOME").filter(|folder| !folder.is_empty());
    let usual = || Some(std::env::home_dir()?.join(".local/state"));
    configured.map(PathBuf::from).or_else(usual).context("there is no home folder")
}
