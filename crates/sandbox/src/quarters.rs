//! One side's directories, and where it finds them. Inside, every job and both sides have the same paths,
//! so a build can be kept for the next job.

use std::ffi::OsStr;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::{Sandbox, account, files, package_mirrors};

pub(crate) const ROOT: &str = "/job";
pub(crate) const CHECKOUT: &str = "/job/checkout";
pub(crate) const HOME: &str = "/job/home";
pub(crate) const TEMPORARY: &str = "/tmp";
const DOWNLOADS: &str = "/job/downloads";

/// The places in a home directory that are kept between jobs, and their names in [`Quarters::downloads`].
const KEPT: [(&str, &str); 7] = [
    (".cache", "cache"),
    (".cargo/registry", "cargo-registry"),
    (".cargo/git", "cargo-git"),
    (".npm", "npm"),
    (".m2/repository", "maven"),
    (".nuget/packages", "nuget"),
    ("go/pkg", "go"),
];
/// They name the operator's own directories. Without them, tools look in the job's home.
const DROPPED_VARIABLES: [&str; 4] = ["CARGO_HOME", "RUSTUP_HOME", "GOPATH", "PIP_CONFIG_FILE"];

pub struct Quarters {
    pub checkout: PathBuf,
    pub temporary: PathBuf,
    pub home: PathBuf,
    pub downloads: PathBuf,
    pub results: PathBuf,
    /// These two are read-only.
    pub support: PathBuf,
    pub sockets: PathBuf,
}

impl Quarters {
    pub fn writable(&self) -> [(&Path, &'static str); 5] {
        [
            (&self.checkout, CHECKOUT),
            (&self.temporary, TEMPORARY),
            (&self.home, HOME),
            (&self.downloads, DOWNLOADS),
            (&self.results, "/job/results"),
        ]
    }

    pub(crate) fn read_only(&self) -> [(&Path, &'static str); 2] {
        [(&self.support, "/job/support"), (&self.sockets, "/job/sockets")]
    }

    /// The job's name for a path of ours.
    pub fn inner(&self, path: &Path) -> PathBuf {
        let mut places = self.writable().into_iter().chain(self.read_only());
        let found = places.find_map(|(outer, inner)| Some(Path::new(inner).join(path.strip_prefix(outer).ok()?)));
        found.map_or_else(|| path.to_owned(), |found| found.components().collect())
    }
}

impl Sandbox {
    /// Makes new quarters the job's own, and fills its home.
    pub fn furnish(&self, quarters: &Quarters) -> io::Result<()> {
        let in_home = |name: &Path| {
            let path = quarters.home.join(name);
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
            if files::has_no_link(&quarters.home, &name) && !quarters.home.join(&name).exists() {
                symlink(target, in_home(&name)?)?;
            }
        }
        for (name, text) in self.account.files() {
            fs::write(quarters.support.join(name), text)?;
        }
        let mut places = quarters.writable().into_iter().chain(quarters.read_only());
        places.try_for_each(|(path, _)| self.account.hand_over(path))?;
        self.furnish_downloads(quarters)
    }

    /// Also for downloads that an earlier job has left, and may have changed in any way.
    pub fn furnish_downloads(&self, quarters: &Quarters) -> io::Result<()> {
        for (_, name) in KEPT {
            let path = quarters.downloads.join(name);
            if fs::create_dir(&path).is_ok() {
                self.account.hand_over(&path)?;
            }
        }
        Ok(())
    }

    /// Gives the job something that we have made in its quarters.
    pub fn hand_over(&self, tree: &Path) -> io::Result<()> {
        self.account.hand_over(tree)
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
