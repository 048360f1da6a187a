//! Green means that what base measures was measured on head, and that none of it is slower.

mod broken_base;
mod carrying_over;
mod renames;
mod settings;
mod undecided;
mod uploads;
mod waiting;

use serde_json::{Value, json};

use crate::{Compared, text};

const PASSED: (i32, &str) = (0, "passed");
const REGRESSION: (i32, &str) = (1, "regression");
const GAP: (i32, &str) = (2, "not_measured");

#[track_caller]
fn assert_ends(compared: &Compared, expected: (i32, &str)) {
    let Compared { code, json, stderr } = compared;
    assert_eq!((*code, text(&json["gate"])), expected, "{}\n{stderr}", json["headline"]);
}

/// A scripted benchmark whose figure is that of `ns`, and which is undecided when its fourth pair uses the budget up.
pub fn cut_short(ns: f64) -> Value {
    json!({"ns": [ns / 1.3, ns, ns * 1.3], "hangs_after": 3})
}
