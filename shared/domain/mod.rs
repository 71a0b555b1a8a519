//! The rules, as pure functions: nothing here awaits, reads a clock or calls a service, and nothing
//! knows how it is stored or served.

pub mod access;
pub mod address;
pub mod audit;
mod cause;
pub mod change;
pub mod check;
pub mod content;
pub mod context;
pub mod delivery;
pub mod destination;
pub mod erasure;
pub mod event;
pub mod finding;
pub mod grant;
pub mod headers;
pub mod idempotency;
pub mod ids;
pub mod lane;
pub mod limits;
pub mod obligation;
pub mod outcome;
pub mod outgoing;
pub mod policy;
pub mod recovery;
pub mod reference;
pub mod refusal;
pub mod search;
pub mod selection;
pub mod senders;
pub mod sending;
pub mod session;
pub mod staff;
pub mod time;
pub mod typed;
pub mod work;
pub mod workspace;
