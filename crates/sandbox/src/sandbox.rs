//! A working sandbox, and how it prepares a side's directories.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::{env, io};

use crate::account::{self, Account};
use crate::host::package_mirrors::{self, PackageMirrors};
use crate::host::toolchains::{self, Toolchains};
use crate::host::view::View;
use crate::mounts::{CHECKOUT, DOWNLOADS, HOME, KEPT};
use crate::{Mounts, Settings, devices, files};

/// A sandbox that has been seen to work on this machine.
pub struct Sandbox {
    pub settings: Settings,
    pub(crate) account: Account,
    /// Set where root's first process cannot become the job's user, so that bubblewrap starts as that user.
    pub(crate) drops_root_outside: bool,
    pub(crate) toolchains: Toolchains,
    pub(crate) mirrors: PackageMirrors,
    pub(crate) view: View,
    /// This program, which is the first process inside. Held open, since an upgrade may replace the file.
    pub(crate) program: Arc<File>,
}

impl Sandbox {
    /// A part of the cache's key. It changes with the account, variables and toolchains, which all affect builds.
    pub fn stamp(&self) -> String {
        format!("{:?} {}", self.account, toolchains::stamp())
    }

    /// Fills the job's home, and makes the job's user the owner of a side's new directories.
    pub fn prepare(&self, mounts: &Mounts) -> io::Result<()> {
        let in_home = |name: &Path| {
            let path = mounts.home.join(name);
            path.parent().map_or(Ok(()), fs::create_dir_all).map(|()| path)
        };
        for (place, name) in KEPT {
            symlink(Path::new(DOWNLOADS).join(name), in_home(Path::new(place))?)?;
        }
        for (name, text) in self.mirrors.files.iter().chain(&self.toolchains.files) {
            fs::write(in_home(Path::new(name))?, text)?;
        }
        let home = env::home_dir();
        let shown_in_home = (self.view.shown())
            .filter_map(|path| Some((path.strip_prefix(home.as_ref()?).ok()?.to_owned(), path.to_owned())));
        for (name, target) in self.toolchains.links.iter().cloned().chain(shown_in_home) {
            // What is there already stays, and nothing is made through a link.
            if files::has_no_link(&mounts.home, &name) && !mounts.home.join(&name).exists() {
                symlink(target, in_home(&name)?)?;
            }
        }
        for (name, text) in self.account.files() {
            fs::write(mounts.support.join(name), text)?;
        }
        let mut places = mounts.writable().into_iter().chain(mounts.read_only());
        places.try_for_each(|(path, _)| self.account.chown_to_job(path))?;
        self.prepare_downloads(mounts)
    }

    /// Creates the missing download directories. It is safe on restored ones, which an earlier job may have altered.
    pub fn prepare_downloads(&self, mounts: &Mounts) -> io::Result<()> {
        for (_, name) in KEPT {
            let path = mounts.downloads.join(name);
            if fs::create_dir(&path).is_ok() {
                self.account.chown_to_job(&path)?;
            }
        }
        Ok(())
    }

    /// Makes the job's user the owner of a tree that we have made in its directories.
    pub fn chown_to_job(&self, tree: &Path) -> io::Result<()> {
        self.account.chown_to_job(tree)
    }

    /// Whether a job that is given the card `uuid` can open no other.
    pub fn shows_card_alone(&self, uuid: &str) -> bool {
        devices::own_file(uuid).is_some_and(|own| devices::is_only_card(&own, self.view.shown()))
    }

    /// A user's command line, with the variables that it has inside.
    pub fn shell(&self, script: &str) -> Command {
        let mut shell = photofinish_launcher::shell(script, Path::new(CHECKOUT));
        let passed = photofinish_launcher::passed_variables();
        let is_passed = |name: &OsStr| passed.iter().any(|passed| name == passed.as_str());
        let inherited = shell.get_envs().filter(|(name, _)| !is_passed(name));
        let cleaned: Vec<_> = inherited
            .filter_map(|(name, value)| Some((name.to_owned(), package_mirrors::without_passwords(value?.to_str()?))))
            .collect();
        shell.envs(cleaned);
        for name in DROPPED_VARIABLES {
            shell.env_remove(name);
        }
        shell.envs([("HOME", HOME), ("USER", account::NAME), ("LOGNAME", account::NAME)]);
        shell
    }
}

/// These variables name the operator's own directories. Without them, tools look in the job's home.
const DROPPED_VARIABLES: [&str; 4] = ["CARGO_HOME", "RUSTUP_HOME", "GOPATH", "PIP_CONFIG_FILE"];
