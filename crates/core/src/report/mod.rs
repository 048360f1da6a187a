//! Text for a terminal or for Markdown.

mod annotations;
mod bisection;
mod bounded;
mod calibration;
mod comparison;
mod recipe;
mod results;
mod table;

pub use annotations::{Annotation, annotations};
pub use bisection::{bisection_in_markdown, bisection_on_terminal, summary_of_findings, table_of_finding};
pub use bounded::{ADVISORY_REMARK, markdown_within, rows_within};
pub use calibration::calibration;
pub use comparison::{markdown, markdown_of_rows, terminal};
pub use recipe::{Recipe, recipe};
pub use results::results;
pub use table::*;
