//! What each hop does, and who may ask for it: read, decide, commit, act. The outside world is
//! behind [`ports`].

pub mod access;
pub mod accounts;
pub mod batches;
pub mod bounces;
pub mod check;
pub mod consume;
mod core;
pub mod dead_letters;
mod decision;
pub mod destinations;
pub mod disclosure;
pub mod dispatch;
pub mod erasures;
mod error;
pub mod findings;
pub mod grants;
pub mod groups;
pub mod health;
pub mod history;
mod idempotency;
pub mod intake;
pub mod jobs;
pub mod lanes;
mod lookup;
mod merge;
pub mod obligations;
mod observe;
pub mod paging;
mod patience;
pub mod portal;
pub mod ports;
pub mod recoveries;
pub mod remedies;
pub mod search;
pub mod senders;
mod shift;
pub mod suppressions;
pub mod sweep;

pub use self::core::Core;
pub use self::decision::Decision;
pub use self::error::Error;
