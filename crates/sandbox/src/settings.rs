//! The operator's settings for the sandbox.

use std::path::PathBuf;

use crate::Limits;

#[derive(Clone, Debug)]
pub struct Settings {
    pub limits: Limits,
    pub set_up_has_network: bool,
    pub exposed: Vec<Exposed>,
    /// Photofinish's own paths, which stay hidden even if they lie inside a directory that is shown.
    pub hidden: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Exposed {
    pub path: PathBuf,
    pub is_writable: bool,
}
