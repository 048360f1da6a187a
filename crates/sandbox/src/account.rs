//! The user and group that a job's commands run as.

use std::io;
use std::os::unix::fs::lchown;
use std::path::Path;

use nix::unistd::{Gid, Uid};
use serde::{Deserialize, Serialize};
use walkdir::WalkDir;

use crate::mounts::HOME;

pub(crate) const NAME: &str = "job";
const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Account {
    pub user: u32,
    pub group: u32,
    /// Set when we are root, and jobs run as `nobody`. Otherwise a job has our ids, and only its namespaces confine it.
    pub drops_root: bool,
}

impl Account {
    pub fn for_jobs() -> Self {
        if Uid::effective().is_root() {
            Self { user: NOBODY, group: NOBODY, drops_root: true }
        } else {
            Self { user: Uid::effective().as_raw(), group: Gid::effective().as_raw(), drops_root: false }
        }
    }

    /// Makes the job's user the owner of `tree`. No job may be able to change the tree meanwhile.
    pub fn chown_to_job(self, tree: &Path) -> io::Result<()> {
        let mut entries = WalkDir::new(tree).follow_root_links(false).into_iter().take_while(|_| self.drops_root);
        entries.try_for_each(|entry| lchown(entry?.path(), Some(self.user), Some(self.group)))
    }

    /// `/etc/passwd` and `/etc/group`, which name none of the machine's own accounts.
    pub fn files(self) -> [(&'static str, String); 2] {
        let Self { user, group, .. } = self;
        [
            ("passwd", format!("root:x:0:0::/:/bin/sh\n{NAME}:x:{user}:{group}::{HOME}:/bin/sh\n")),
            ("group", format!("root:x:0:\n{NAME}:x:{group}:\n")),
        ]
    }
}
