//! Runs a job's commands inside bubblewrap: unprivileged, within limits, and seeing only what they need.
//! `docs/sandbox.md` has the threat model.

mod account;
mod cell;
pub mod devices;
pub mod files;
pub mod init;
mod limits;
mod messages;
mod package_mirrors;
mod probe;
mod quarters;
mod system_calls;
mod toolchains;
mod usage;
mod view;

use std::fs::File;
use std::path::PathBuf;
use std::sync::Arc;

pub use cell::Cell;
pub use limits::{Limit, Limits};
pub use quarters::Quarters;
pub use view::refusal as refusal_to_expose;

use crate::account::Account;
use crate::package_mirrors::PackageMirrors;
use crate::toolchains::Toolchains;
use crate::view::View;

/// What the operator has chosen.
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

/// A sandbox that has been seen to work on this machine.
pub struct Sandbox {
    pub settings: Settings,
    account: Account,
    toolchains: Toolchains,
    mirrors: PackageMirrors,
    view: View,
    /// This program, which is the first process inside. Held open, since an upgrade may replace the file.
    program: Arc<File>,
}

impl Sandbox {
    /// The error says why there can be none, and how to mend that.
    pub fn new(settings: Settings) -> Result<Self, String> {
        let program = File::open("/proc/self/exe").map_err(|error| format!("cannot open our own program: {error}"))?;
        let (toolchains, mirrors) = (Toolchains::find(), PackageMirrors::find());
        let view = View::new(toolchains.paths.iter().chain(&mirrors.paths), &settings);
        let sandbox =
            Self { settings, account: Account::for_jobs(), toolchains, mirrors, view, program: Arc::new(program) };
        probe::run(&sandbox).map(|()| sandbox)
    }

    /// Differs whenever builds that were made here before may not be what a new one would be.
    pub fn stamp(&self) -> String {
        let variables = photofinish_launcher::command("");
        format!("{:?} {:?} {}", self.account, variables.get_envs().collect::<Vec<_>>(), toolchains::stamp())
    }
}
