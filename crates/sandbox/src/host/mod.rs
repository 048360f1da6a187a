//! What a job is shown of this machine.

pub(crate) mod package_mirrors;
pub(crate) mod stage;
pub(crate) mod toolchains;
pub(crate) mod view;
