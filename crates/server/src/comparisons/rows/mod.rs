//! Choosing, reading, downloading and opening a comparison's rows.

pub(crate) mod choice;
pub(super) mod detail;
pub(super) mod downloads;
pub(super) mod reader;
mod selection;
