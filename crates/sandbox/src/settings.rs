//! What the operator has chosen.

use std::path::PathBuf;

use crate::Limits;

#[derive(Clone, Debug)]
pub struct Settings {
    pub limits: Limits,
    pub set_up_has_network: bool,
    pub exposed: Vec<Exposed>,
    /// Ours, and kept out of sight even where they lie inside something that is shown.
    pub hidden: Vec<PathBuf>,
}

#[derive(Clone, Debug)]
pub struct Exposed {
    pub path: PathBuf,
    pub is_writable: bool,
}
