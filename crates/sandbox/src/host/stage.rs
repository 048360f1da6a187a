//! Starts bubblewrap as the job's user when we are root, for a machine that gives bubblewrap's children no capability.
//!
//! That user cannot reach what lies under `/root`. So bubblewrap starts in a mount namespace of its own, in which each
//! path that it is to mount has a second name that anyone can reach. The files keep their owners and modes.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::{io, thread};

use nix::libc::O_PATH;
use nix::mount::{MsFlags, mount};
use nix::sched::{CloneFlags, unshare};
use photofinish_launcher::daemon::path_through_descriptor;

use crate::account::Account;

/// It is covered only in the new namespace. Every machine has it, and bubblewrap needs nothing from it.
const PLACE: &str = "/dev/shm";
const NONE: Option<&str> = None;

#[derive(Default)]
pub(crate) struct Stage(Vec<PathBuf>);

impl Stage {
    /// The name that `source` will have for bubblewrap.
    pub fn add(&mut self, source: &Path) -> PathBuf {
        self.0.push(source.to_owned());
        second_name(self.0.len() - 1)
    }

    pub fn spawn(&self, bubblewrap: &mut Command, account: Account) -> io::Result<Child> {
        bubblewrap.uid(account.user).gid(account.group).current_dir("/");
        // A mount namespace belongs to the thread that makes it, and then to that thread's child.
        thread::scope(|scope| {
            let starter = thread::Builder::new().spawn_scoped(scope, || {
                self.enter().map_err(|error| io::Error::other(format!("cannot mount the job's files: {error}")))?;
                bubblewrap.spawn()
            })?;
            starter.join().map_err(|_| io::Error::other("the thread that starts bubblewrap has failed"))?
        })
    }

    fn enter(&self) -> io::Result<()> {
        unshare(CloneFlags::CLONE_NEWNS)?;
        let propagate = |path, flags| mount(NONE, path, NONE, flags, NONE);
        propagate("/", MsFlags::MS_REC | MsFlags::MS_SLAVE)?;
        // They are opened first, since one may lie under the place.
        let open = |source| File::options().read(true).custom_flags(O_PATH).open(source);
        let sources: Vec<_> = self.0.iter().map(open).collect();
        mount(Some("tmpfs"), PLACE, Some("tmpfs"), MsFlags::empty(), NONE)?;
        fs::set_permissions(PLACE, Permissions::from_mode(0o755))?;
        // Otherwise a job that is shown the place itself would see all the second names.
        propagate(PLACE, MsFlags::MS_UNBINDABLE)?;
        for (number, source) in sources.into_iter().enumerate() {
            // Whether a source may be missing is for bubblewrap's arguments to say.
            let source = match source {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                source => source?,
            };
            let name = second_name(number);
            if source.metadata()?.is_dir() { fs::create_dir(&name) } else { fs::write(&name, "") }?;
            mount(Some(&path_through_descriptor(&source)), &name, NONE, MsFlags::MS_BIND | MsFlags::MS_REC, NONE)?;
        }
        Ok(())
    }
}

fn second_name(number: usize) -> PathBuf {
    Path::new(PLACE).join(number.to_string())
}
