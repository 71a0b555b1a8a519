//! Results go to standard output as a table, JSON or CSV. Remarks and questions go to standard error.

pub mod cell;
mod json;
pub mod safe;
pub mod table;

use std::fmt;
use std::io::{self, IsTerminal, Write};

use anyhow::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::cell::{Cell, Column};
use crate::answer::{self, Answer, Listed};

#[derive(Clone, Copy, clap::Args)]
#[command(next_help_heading = "Output")]
pub struct Output {
    /// Print JSON, with every field that the API gives
    #[arg(long, global = true)]
    pub json: bool,
    /// Print CSV that is safe to open in a spreadsheet
    #[arg(long, global = true, conflicts_with = "json")]
    pub csv: bool,
}

impl Output {
    pub fn is_for_people(self) -> bool {
        !self.json && !self.csv
    }

    /// A list's `content` parameter. Only JSON shows content, and reading it is audited.
    pub fn content(self) -> Option<bool> {
        (!self.json).then_some(false)
    }

    pub fn list<T: DeserializeOwned>(self, columns: &[Column<T>], list: &Listed<T>) -> Result<()> {
        if self.json {
            return print_json(list);
        }
        self.rows(list, columns, &answer::read_all(&list.items)?)?;
        if list.more {
            self.remark(format!("These are the first {}; --all lists the rest.", list.items.len()));
        } else if list.items.is_empty() {
            self.remark("None.");
        }
        Ok(())
    }

    /// Prints `records` as rows, or for `--json` the `whole` that they are part of.
    pub fn rows<T>(
        self,
        whole: &impl Serialize,
        columns: &[Column<T>],
        records: &[T],
    ) -> Result<()> {
        if self.json {
            print_json(whole)
        } else if self.csv {
            write(format_args!("{}", table::csv(columns, records)?))
        } else if records.is_empty() {
            Ok(())
        } else {
            print(table::rows(columns, records))
        }
    }

    /// Prints one of the API's answers.
    pub fn answer<T: DeserializeOwned>(
        self,
        columns: &[Column<T>],
        answer: &Answer<T>,
    ) -> Result<()> {
        if self.json { print_json(answer) } else { self.fields(answer, columns, &answer.read()?) }
    }

    /// Prints a result that the command made itself.
    pub fn record<T: Serialize>(self, columns: &[Column<T>], record: &T) -> Result<()> {
        self.fields(record, columns, record)
    }

    /// Prints one record's fields, or for `--json` the `whole` that it was read from.
    pub fn fields<T>(
        self,
        whole: &impl Serialize,
        columns: &[Column<T>],
        record: &T,
    ) -> Result<()> {
        if self.is_for_people() {
            return print(table::fields(columns, record));
        }
        self.rows(whole, columns, std::slice::from_ref(record))
    }

    /// A hint or a summary, which scripts are spared.
    pub fn remark(self, line: impl AsRef<str>) {
        if !self.json {
            note(line);
        }
    }
}

fn print_json(value: &impl Serialize) -> Result<()> {
    let written = serde_json::value::to_raw_value(value)?;
    print(safe::json(&serde_json::to_string_pretty(&json::Sorted::of(&written))?))
}

/// Prints text that is already safe, and ends its line.
pub fn print(text: impl AsRef<str>) -> Result<()> {
    write(format_args!("{}\n", text.as_ref()))
}

/// A reader that has had enough, such as `head`, is no error.
fn write(text: fmt::Arguments) -> Result<()> {
    match io::stdout().write_fmt(text) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.context("cannot write the output"),
    }
}

/// A further table below a record's fields, unless it would be empty.
pub fn print_section<T>(columns: &[Column<T>], rows: &[T]) -> Result<()> {
    if rows.is_empty() { Ok(()) } else { print(format!("\n{}", table::rows(columns, rows))) }
}

pub fn note(line: impl AsRef<str>) {
    let _ = writeln!(io::stderr(), "{}", safe::line(line.as_ref()));
}

/// Says something that matters in every format, so it goes beside the output and not into it.
pub fn warn(warning: impl AsRef<str>) {
    eprintln!("{}", safe::line(warning.as_ref()));
}

pub fn can_ask() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks a yes-or-no question, or returns `None` if no person is there to answer.
pub fn ask(question: &str) -> Result<Option<bool>> {
    let answer = answer_to(&format!("{question} [y/N]"))?;
    Ok(answer.map(|answer| matches!(answer.as_str(), "y" | "yes")))
}

/// What a person types, trimmed and in lower case. `None` if there is no terminal to ask at.
pub fn answer_to(question: &str) -> Result<Option<String>> {
    if !can_ask() {
        return Ok(None);
    }
    eprint!("{} ", safe::line(question));
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Some(answer.trim().to_lowercase()))
}

/// "1 delivery", "2 deliveries".
pub fn count(number: usize, noun: &str) -> String {
    match (number, noun) {
        (1, _) => format!("1 {noun}"),
        (_, "delivery") => format!("{number} deliveries"),
        _ => format!("{number} {noun}s"),
    }
}
