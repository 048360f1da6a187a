//! Reads what benchmark harnesses write. A new format is a file in `json/` or `console/`, and a line in
//! [`FORMATS`].

mod collector;
mod console;
mod criterion_directory;
mod error;
mod files;
mod formats;
pub mod history;
mod input;
mod json;
mod numbers;
mod paths;
mod series_csv;

pub use collector::{FormatName, MAX_BENCHMARKS, Numbering, Options, Parsed};
pub use criterion_directory::CriterionId;
pub use error::ReadError;
pub use formats::{FORMATS, Format, read_bytes};
pub use input::MAX_FILE_BYTES;
pub use paths::read_path;
pub use series_csv::{SeriesFile, SeriesRow, read_series};
