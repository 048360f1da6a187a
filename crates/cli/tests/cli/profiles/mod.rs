//! Profiles of slowdowns that are planted in real code. `$` in a file stands for 1 on base and for 2 on head.

mod native;
mod python;
mod service;

use serde_json::Value;

use crate::{row, text};

fn functions<'a>(comparison: &'a Value, name: &str) -> &'a [Value] {
    let row = row(comparison, name);
    row["profile"]["functions"].as_array().unwrap_or_else(|| panic!("no profile in {row:#}"))
}

/// The function that the row's profile names first.
#[track_caller]
fn assert_first<'a>(comparison: &'a Value, name: &str, function: &str) -> &'a Value {
    let first = functions(comparison, name).first();
    first.filter(|first| text(&first["name"]) == function).unwrap_or_else(|| panic!("{:#}", row(comparison, name)))
}
