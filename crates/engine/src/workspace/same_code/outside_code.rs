//! Remembers the code that each side ran from outside its checkout.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Mutex;
use std::time::SystemTime;

/// Outside code that seems to be the project, by side. A suite is refused if both sides use the same file.
pub(crate) struct OutsideCode {
    pub(crate) job_began: SystemTime,
    pub(crate) suspects: Mutex<HashSet<(&'static str, PathBuf)>>,
}

impl OutsideCode {
    pub fn since(job_began: SystemTime) -> Self {
        Self { job_began, suspects: Mutex::default() }
    }
}
