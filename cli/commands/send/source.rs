//! Takes in the whole of a file or a pipe, and looks it over before any of it is sent.
//!
//! It is kept in a temporary file with no name, so it costs no memory, cannot change between the two
//! readings, and is gone however the command ends.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufReader, BufWriter, Read, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result};

use super::form::Evidence;
use super::lines::Lines;
use crate::exit::Exit;
use crate::input::{self, STANDARD_INPUT};

pub struct Source {
    /// The file's full path, or "standard input".
    pub name: String,
    pub is_piped: bool,
    /// How many lines are not blank.
    pub length: u64,
    /// By line number, what tells apart the lines that have no idempotency key of their own.
    pub fingerprints: BTreeMap<u64, String>,
    text: File,
}

impl Source {
    pub fn read(path: &Path) -> Result<Source> {
        let is_piped = path == STANDARD_INPUT;
        let shown = if is_piped { "standard input".into() } else { path.to_string_lossy() };
        let cannot_read = |error| Exit::Invalid.caused_by(error, format!("cannot read {shown}"));
        let (name, bytes): (_, Box<dyn Read>) = if is_piped {
            (shown.to_string(), Box::new(io::stdin()))
        } else {
            let name = std::path::absolute(path).map_err(cannot_read)?.display().to_string();
            (name, Box::new(File::open(path).map_err(cannot_read)?))
        };
        let text = tempfile::tempfile().context("cannot make a temporary file: set TMPDIR")?;
        copy_with_line_feeds(input::decoded(bytes), &text).map_err(cannot_read)?;

        let mut source = Source { name, is_piped, length: 0, fingerprints: BTreeMap::new(), text };
        if let Some(form) = source.look_over().map_err(cannot_read)? {
            return Err(Exit::Invalid.because(format!(
                "{shown} is {form}, so nothing was sent: save it as UTF-8, \
                 with one JSON object on each line"
            )));
        }
        if source.length == 0 {
            return Err(Exit::Invalid.because(format!("{shown} holds no lines")));
        }
        Ok(source)
    }

    /// The lines from the first, with the keys that they have in this run.
    pub fn lines(&self, run: Option<&str>) -> io::Result<Lines<BufReader<File>>> {
        let mut text = self.text.try_clone()?;
        text.rewind()?;
        Ok(Lines::new(BufReader::new(text), run.map(str::to_owned)))
    }

    /// Returns the text's form, if that is not JSON lines.
    fn look_over(&mut self) -> io::Result<Option<String>> {
        let (mut lines, mut evidence) = (self.lines(None)?, Evidence::default());
        while let Some(line) = lines.read()? {
            self.length += 1;
            evidence.add(&line);
            if let Some(key) = line.item.ok().and_then(|item| item.made_key) {
                self.fingerprints.insert(line.number, key);
            }
        }
        evidence.other_form(&self.text)
    }
}

/// A line may end in CR LF, or in a CR alone, which a JSON string cannot hold.
fn copy_with_line_feeds(from: impl Read, to: &File) -> io::Result<()> {
    let (mut to, mut previous) = (BufWriter::new(to), 0);
    for byte in BufReader::new(from).bytes() {
        let byte = byte?;
        match (previous, byte) {
            (b'\r', b'\n') => {}
            (_, b'\r') => to.write_all(b"\n")?,
            _ => to.write_all(&[byte])?,
        }
        previous = byte;
    }
    to.flush()
}
