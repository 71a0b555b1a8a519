//! How a command ends: one line that names the cause, and a status that a script can act on.

use std::error::Error;
use std::process::ExitCode;

use serde_json::json;

use crate::output::{self, Output, safe};
use crate::problem::Problem;

pub const HELP: &str = "\
Exit status:
  0 done            3 not signed in, or not allowed   6 the API is unreachable or unavailable
  1 other error     4 not found                       7 ran, but something needs attention
  2 invalid input   5 refused in the record's state   130 interrupted";

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Exit {
    Error = 1,
    Invalid = 2,
    Denied = 3,
    NotFound = 4,
    Refused = 5,
    Unavailable = 6,
    NeedsAttention = 7,
    Interrupted = 130,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
struct Failure {
    exit: Exit,
    message: String,
    source: Option<Box<dyn Error + Send + Sync>>,
}

impl Exit {
    /// An error that ends the command with this status.
    pub fn because(self, message: impl Into<String>) -> anyhow::Error {
        Failure { exit: self, message: message.into(), source: None }.into()
    }

    /// The same, for something that `source` brought about.
    pub fn caused_by(
        self,
        source: impl Error + Send + Sync + 'static,
        message: impl Into<String>,
    ) -> anyhow::Error {
        Failure { exit: self, message: message.into(), source: Some(source.into()) }.into()
    }

    pub fn of(error: &anyhow::Error) -> Self {
        if let Some(failure) = error.downcast_ref::<Failure>() {
            return failure.exit;
        }
        match error.downcast_ref::<Problem>().map(|problem| problem.status) {
            Some(400 | 413 | 422) => Self::Invalid,
            Some(401 | 403) => Self::Denied,
            Some(404) => Self::NotFound,
            Some(409) => Self::Refused,
            Some(429 | 500..) => Self::Unavailable,
            _ => Self::Error,
        }
    }
}

/// The error and its causes. Under a [`Failure`] only the root cause is told, since a library's
/// layers in between repeat one another and quote whole URLs.
pub fn describe(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    let mut causes = error.chain();
    for cause in causes.by_ref() {
        parts.push(cause.to_string());
        if cause.is::<Failure>() {
            break;
        }
    }
    parts.extend(causes.last().map(ToString::to_string));
    parts.join(": ")
}

pub fn report(error: &anyhow::Error, output: Output) -> ExitCode {
    let exit = Exit::of(error);
    let detail = describe(error);
    if output.json {
        let problem = error.downcast_ref::<Problem>();
        let code = problem.map_or(exit.into(), |problem| &*problem.code);
        let mut report = json!({ "code": code, "detail": detail });
        if let Some(seconds) = problem.and_then(|problem| problem.retry_after_seconds) {
            report["retry_after_seconds"] = seconds.into();
        }
        eprintln!("{}", safe::json(&format!("{report:#}")));
    } else {
        format!("error: {detail}").lines().for_each(output::note);
    }
    ExitCode::from(exit as u8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_status_survives_added_context() {
        for (status, exit) in [(422, 2), (401, 3), (403, 3), (404, 4), (409, 5), (503, 6), (302, 1)]
        {
            let problem = Problem { status, ..Problem::default() };
            let error = anyhow::Error::new(problem).context("while listing");
            assert_eq!(Exit::of(&error) as u8, exit, "HTTP {status}");
        }
        let error = Exit::Interrupted.because("stopped").context("while retrying");
        assert_eq!(Exit::of(&error), Exit::Interrupted);
    }

    #[test]
    fn a_failure_keeps_its_source_and_tells_the_root_cause() {
        #[derive(Debug, thiserror::Error)]
        #[error("a layer in between")]
        struct Layer(#[source] std::io::Error);

        let source = Layer(std::io::Error::other("refused"));
        let error = Exit::Unavailable.caused_by(source, "no answer").context("while listing");
        assert_eq!(describe(&error), "while listing: no answer: refused");
        assert!(error.chain().any(|cause| cause.is::<Layer>()));
        assert_eq!(describe(&Exit::Invalid.because("no").context("why")), "why: no");
    }
}
