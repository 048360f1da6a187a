//! Runs a job's commands inside bubblewrap: unprivileged, within limits, and seeing only what they need.
//! `docs/reference/sandbox.md` has the threat model.

mod account;
mod command;
pub mod devices;
pub mod files;
mod host;
mod inside;
mod limits;
mod messages;
mod mounts;
mod probe;
mod sandbox;
mod settings;

pub use command::SandboxedCommand;
pub use host::toolchains::stamp as toolchain_stamp;
pub use host::view::refusal as refusal_to_expose;
pub use inside::init;
pub use limits::{Limit, Limits};
pub use mounts::Mounts;
pub use sandbox::Sandbox;
pub use settings::{Exposed, Settings};
