//! Email that a workspace sends to its customers.

mod account;
mod bounces;
mod input;
mod receipt;
mod senders;
