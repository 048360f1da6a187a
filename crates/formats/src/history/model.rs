//! The runs that are read from a history, and the defaults for reading one.

use photofinish_core::model::Better;
use photofinish_core::model::archive::StoredRun;

/// Values to use where the history does not give its own.
#[derive(Clone, Default)]
pub struct Defaults {
    pub testbed: String,
    pub better: Option<Better>,
}

#[derive(Default)]
pub struct History {
    pub runs: Vec<StoredRun>,
    pub warnings: Vec<String>,
}

impl History {
    pub(super) fn warn(&mut self, warnings: Vec<String>) {
        for warning in warnings {
            if self.warnings.len() < 20 && !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
    }
}
