//! The bodies of the JSON API. Readers ignore fields that they do not know.

mod commands;
mod comparisons;
mod error;
mod fleet;
pub mod jobs;
mod repositories;
mod runs;
mod trends;
mod uploads;

pub use commands::*;
pub use comparisons::*;
pub use error::*;
pub use fleet::*;
pub use jobs::*;
pub use repositories::*;
pub use runs::*;
pub use trends::*;
pub use uploads::*;
