//! The bodies of the JSON API. Readers ignore fields that they do not know.

mod bisections;
mod commands;
mod comparisons;
mod error;
mod fleet;
pub mod jobs;
mod notices;
mod repositories;
mod runs;
mod state;
mod trends;
mod uploads;

pub use bisections::*;
pub use commands::*;
pub use comparisons::*;
pub use error::*;
pub use fleet::*;
pub use jobs::*;
pub use notices::*;
pub use repositories::*;
pub use runs::*;
pub use state::*;
pub use trends::*;
pub use uploads::*;
