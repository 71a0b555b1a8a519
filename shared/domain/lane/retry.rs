//! What a lane knows of a record that waits between attempts.
//!
//! SQS holds that record's message, and brings it back whatever is written here. If this is lost,
//! the wait just runs out.

use std::fmt;
use std::time::Duration;

use super::breaker::Spell;
use crate::domain::ids::DestinationName;
use crate::domain::time::Time;
use crate::domain::work::{Dispatch, Track};

/// A shorter wait is not worth cutting short.
pub(super) const SHORTEST_CALLED_BACK: Duration = Duration::from_secs(30);
/// Room for its message to wait its turn in a busy queue.
pub(super) const TIME_TO_COME_BACK: Duration = Duration::from_secs(15 * 60);

#[derive(Clone, Debug, PartialEq)]
pub struct Retry {
    pub dispatch: Dispatch,
    pub destination: DestinationName,
    /// When SQS will bring it back unless it is called. Nothing is sent because this has come.
    pub until: Time,
    /// The breaker's spell in which it was set back.
    pub spell: Spell,
    /// Absent if it has only been kept from going, as by a pause.
    pub first_failed_in: Option<Spell>,
    pub call: Option<Call>,
}

/// How to have SQS show a hidden message sooner.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub rank: Rank,
    /// Those with the most receives left go first, since a success that was a stray costs each of them one.
    pub receive: u32,
    pub track: Track,
    pub handle: Handle,
}

/// The order in which messages are called back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Rank {
    Urgent,
    Ordinary,
    /// It has failed, or been told to wait, while others were accepted. So only a person calls it back.
    Blamed,
}

/// A receipt handle. With it the queue's users can delete a message, so it is never shown.
#[derive(Clone, PartialEq, Eq)]
pub struct Handle(pub String);

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Handle")
    }
}

impl Retry {
    pub fn keep_until(&self) -> Time {
        self.until + TIME_TO_COME_BACK
    }
}
