//! What `pause` and `resume` share: which destinations they act on, and why.

use anyhow::Result;

use crate::commands::name;
use crate::exit::Exit;

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
pub struct Which {
    #[arg(value_parser = name)]
    name: Option<String>,
    /// As staff, every destination that `rhythm failing` lists at this origin, such as https://hooks.example.com
    #[arg(long, value_name = "URL", value_parser = origin)]
    origin: Option<String>,
}

pub enum Subject {
    Named(String),
    Origin(String),
}

impl Which {
    pub fn subject(self) -> Result<Subject> {
        let subject = self.name.map(Subject::Named).or(self.origin.map(Subject::Origin));
        subject.ok_or_else(|| Exit::Invalid.because("name a destination, or give --origin"))
    }
}

/// A whole URL stands for its origin, as it does in `rhythm failing`.
fn origin(text: &str) -> Result<String, &'static str> {
    let origin = url::Url::parse(text).ok().map(|url| url.origin()).filter(url::Origin::is_tuple);
    let origin = origin.ok_or("expected a scheme and a host, such as https://hooks.example.com")?;
    Ok(origin.ascii_serialization())
}

pub fn staff_reason(reason: Option<String>) -> Result<String> {
    reason.ok_or_else(|| Exit::Invalid.because("give a --reason, which the workspace will see"))
}
