//! Settings from variables, flags and files.

pub(crate) mod data_dir;
pub(crate) mod environment;
pub(crate) mod github;
pub(crate) mod history;
pub(crate) mod logging;
pub(crate) mod sandbox;
