//! Work that no request waits for. Any number of servers may do it at once.

pub(crate) mod error;
pub(crate) mod timers;
pub(crate) mod worker;
