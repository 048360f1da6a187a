//! Text for a terminal or for Markdown.

mod annotations;
mod bounded;
mod calibration;
mod comparison;
mod recipe;
mod results;
mod table;

pub use annotations::{Annotation, annotations};
pub use bounded::{ADVISORY_REMARK, markdown_within};
pub use calibration::calibration;
pub use comparison::{markdown, terminal};
pub use recipe::{Recipe, recipe};
pub use results::results;
pub use table::*;
