//! The sandbox's first process, which confines the command and watches it.

pub mod init;
mod system_calls;
mod usage;
