//! Text for a terminal or for Markdown.

mod bounded;
mod calibration;
mod comparison;
mod results;
mod table;

pub use bounded::markdown_within;
pub use calibration::calibration;
pub use comparison::{markdown, terminal};
pub use results::results;
pub use table::*;
