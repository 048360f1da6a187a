//! A user with a home of their own, who runs `compare --sandbox` on two shell scripts.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use photofinish_testkit::{Repo, shared_directory};
use tempfile::TempDir;

use crate::{Compared, PROGRAM, parse};

const ORDINARY_USER: u32 = 47_110;
pub const RESULT: &str = r#"echo '[{"name": "a", "unit": "ms", "value": 1}]' >"$PHOTOFINISH_OUTPUT""#;

pub struct Machine {
    /// Set where root stands in for an ordinary user.
    user: Option<u32>,
    directory: TempDir,
    /// Jobs can write here, as `$NOTES`.
    notes: (TempDir, String),
}

/// What a commit's suite does.
#[derive(Clone, Copy, Default)]
pub struct Scripts<'a> {
    pub setup: &'a str,
    pub run: &'a str,
}

impl Machine {
    /// The sandbox works in one way for root, and in another for everyone else.
    pub fn of_each_kind() -> impl Iterator<Item = Self> {
        let is_root = nix::unistd::Uid::effective().is_root();
        [None].into_iter().chain(is_root.then_some(Some(ORDINARY_USER))).map(|user| {
            let machine = Self { user, directory: TempDir::new().unwrap(), notes: shared_directory() };
            fs::DirBuilder::new().create(machine.home()).unwrap();
            fs::set_permissions(machine.home(), Permissions::from_mode(0o700)).unwrap();
            // The build directory may be out of that user's reach.
            let program = machine.path("photofinish");
            assert!(Command::new("cp").arg(PROGRAM).arg(program).status().unwrap().success());
            machine
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.directory.path().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// Anyone may read, write and run it, so only the sandbox can be what keeps a job away.
    pub fn plant(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        fs::set_permissions(&path, Permissions::from_mode(0o777)).unwrap();
        path
    }

    /// What jobs have written to `$NOTES/name` since it was last taken.
    pub fn take_note(&self, name: &str) -> String {
        let path = self.notes.0.path().join(name);
        let note = fs::read(&path).unwrap_or_else(|_| panic!("no job wrote {name}"));
        fs::remove_file(path).unwrap();
        String::from_utf8_lossy(&note).into_owned()
    }

    pub fn compare(&self, base: Scripts<'_>, head: Scripts<'_>, variables: &[(&str, &str)]) -> Compared {
        self.compare_repo(&Self::repo(base, head), &["--sandbox"], variables)
    }

    pub fn repo(base: Scripts<'_>, head: Scripts<'_>) -> Repo {
        let repo = Repo::default();
        let config = "budget = '1s'\n[[suite]]\nname = 's'\nharness = 'file'\nsetup = '. ./setup'\nrun = '. ./run'";
        let write = |Scripts { setup, run }| repo.write("setup", setup).write("run", format!("{RESULT}\n{run}"));
        write(base).write("photofinish.toml", config).write("side", "base's own words").commit("Base");
        repo.branch("topic");
        write(head).write("side", "head's own words").commit("Head");
        repo
    }

    pub fn compare_repo(&self, repo: &Repo, flags: &[&str], variables: &[(&str, &str)]) -> Compared {
        let mut command = Command::new(self.path("photofinish"));
        command.args(["compare", "main", "topic", "--format", "json"]).args(flags).current_dir(repo.path());
        command.env_clear().env("HOME", self.home()).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        command.env("NOTES", self.notes.0.path()).env("PHOTOFINISH_PASS_ENV", "NOTES");
        command.env("PHOTOFINISH_EXPOSE", &self.notes.1).env("XDG_CACHE_HOME", self.home().join(".cache"));
        for (name, value) in variables {
            let before = command.get_envs().find(|(known, _)| known == name).and_then(|(_, value)| value?.to_str());
            let is_a_list = name.ends_with("_EXPOSE") || name.ends_with("_PASS_ENV");
            let before = before.filter(|_| is_a_list).map(|before| format!("{before},")).unwrap_or_default();
            command.env(name, before + value);
        }
        if let Some(user) = self.user {
            [self.directory.path(), repo.path()].into_iter().for_each(|tree| give(tree, user));
            command.uid(user).gid(user);
        }
        parse(command.output().unwrap())
    }
}

fn give(tree: &Path, user: u32) {
    assert!(Command::new("chown").args(["-R", &format!("{user}:{user}")]).arg(tree).status().unwrap().success());
}
