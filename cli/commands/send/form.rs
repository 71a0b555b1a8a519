//! Names the form of a file that is not JSON lines, so that it gets one message and none of it is sent.
//!
//! Some lines of such a file can look right by themselves, as the last element of an array does.

use std::io::{self, BufRead, BufReader, Read, Seek};

use serde::de::IgnoredAny;

use super::lines::{Flaw, Line};

const OPENING_BYTES: u64 = 64 * 1024;

/// What the lines of a file have shown.
#[derive(Default)]
pub struct Evidence {
    lines: usize,
    not_objects: usize,
    first_flaw: Option<String>,
    first_in_another_encoding: Option<u64>,
}

impl Evidence {
    pub fn add(&mut self, Line { number, item }: &Line) {
        self.lines += 1;
        match item {
            Ok(_) | Err(Flaw::Field(_)) => {}
            Err(Flaw::Encoding) => {
                self.first_in_another_encoding.get_or_insert(*number);
            }
            Err(Flaw::NoObject(refusal)) => {
                self.not_objects += 1;
                self.first_flaw.get_or_insert_with(|| format!("line {number}: {refusal}"));
            }
        }
    }

    /// What the text is instead of JSON lines. `None` if it is that, with or without some bad lines.
    pub fn other_form(&self, mut text: impl Read + Seek) -> io::Result<Option<String>> {
        if self.not_objects > 0
            && let Some(form) = self.layout(&mut text)?
        {
            return Ok(Some(form.to_owned()));
        }
        if let Some(number) = self.first_in_another_encoding {
            return Ok(Some(format!("in an encoding such as Windows-1252 (see line {number})")));
        }
        let flaw = self.first_flaw.as_ref().filter(|_| self.not_objects == self.lines);
        Ok(flaw.map(|flaw| format!("not JSON lines ({flaw})")))
    }

    fn layout(&self, text: &mut (impl Read + Seek)) -> io::Result<Option<&'static str>> {
        let mut opening = Vec::new();
        text.rewind()?;
        text.take(OPENING_BYTES).read_to_end(&mut opening)?;
        let opening = String::from_utf8_lossy(&opening);
        let opening = opening.trim_start();
        let first_line = opening.lines().next().unwrap_or_default().trim_end();
        let after_bracket = opening.strip_prefix('[').map(str::trim_start);
        let has_no_object = self.not_objects == self.lines;
        text.rewind()?;

        Ok(Some(if opening.starts_with("PK\u{3}\u{4}") {
            "a spreadsheet (.xlsx or .ods) or a zip archive"
        } else if has_no_object && opening.contains('\0') {
            "UTF-16 without a byte order mark, UTF-32, or not text"
        } else if after_bracket.is_some_and(|rest| rest.starts_with(['{', ']'])) {
            "a JSON array (`jq -c '.[]'` converts it)"
        } else if first_line.starts_with('{') && first_line.ends_with("},") {
            "JSON objects with commas between them"
        } else if first_line == "{"
            || count_values(BufReader::new(text)).is_some_and(|values| values < self.lines)
        {
            "pretty-printed JSON (`jq -c .` converts it)"
        } else if has_no_object && opening.starts_with('<') {
            "XML or HTML"
        } else if has_no_object && !opening.starts_with('{') && opening.contains([',', ';', '\t']) {
            "CSV or another table"
        } else {
            return Ok(None);
        }))
    }
}

/// `None` unless the text is nothing but JSON values, wherever its lines end.
fn count_values(text: impl BufRead) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_reader(text).into_iter::<IgnoredAny>();
    values.try_fold(0, |count, value| value.ok().map(|_| count + 1))
}
