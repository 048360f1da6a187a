//! Which suites run for a pair of commits, and what a maintainer can ask for.

mod bot_command;
mod plan;
mod selection;
mod shard;

pub use bot_command::*;
pub use plan::*;
pub use selection::*;
pub use shard::*;
