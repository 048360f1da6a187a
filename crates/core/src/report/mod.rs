//! Text for a terminal or for Markdown.

mod annotations;
mod bounded;
mod calibration;
mod comparison;
mod results;
mod table;

pub use annotations::{Annotation, annotations};
pub use bounded::{ADVISORY_REMARK, markdown_within, recipe};
pub use calibration::calibration;
pub use comparison::{markdown, terminal};
pub use results::results;
pub use table::*;
