//! Finds out which code a command runs, by watching its processes.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use photofinish_core::model::Side;
use photofinish_sandbox::files;

use crate::Workspace;
use crate::machine::procfs;

const PYTHON_FILES: [(&str, &str); 2] = [
    ("sitecustomize.py", include_str!("../../../python/origins/sitecustomize.py")),
    ("packages.py", include_str!("../../../python/photofinish_worker/packages.py")),
];

/// The code that a side has run, by the paths that its commands see.
#[derive(Default)]
pub(crate) struct Executed {
    pub programs: BTreeSet<PathBuf>,
    /// The files that interpreters were started on.
    pub scripts: BTreeSet<PathBuf>,
    /// The shared libraries that the side's own programs have loaded.
    pub libraries: BTreeSet<PathBuf>,
}

impl Executed {
    pub fn add_process(&mut self, workspace: &Workspace, side: Side, pid: i32) {
        let Some(program) = procfs::link(pid, "exe") else { return };
        if is_interpreter(&program) {
            self.scripts.extend(script_of(pid));
        } else if workspace.is_own(side, &program) {
            self.libraries.extend(procfs::mapped_code(pid).into_iter().filter(|path| *path != program));
        }
        self.programs.insert(program);
    }

    /// Records `leader` and its descendants while `wait` runs. A process that lives under 1 ms may be missed.
    pub fn watch<T>(&mut self, workspace: &Workspace, side: Side, leader: i32, wait: impl FnOnce() -> T) -> T {
        let (has_ended, started) = (AtomicBool::new(false), Instant::now());
        thread::scope(|scope| {
            scope.spawn(|| {
                let (mut ours, mut others) = (BTreeSet::from([leader]), HashSet::new());
                while !has_ended.load(Ordering::Relaxed) {
                    let living = procfs::processes();
                    for pid in living.iter().filter(|pid| others.insert(**pid)) {
                        ours.extend(procfs::parent(*pid).filter(|parent| ours.contains(parent)).map(|_| *pid));
                    }
                    ours.retain(|pid| living.contains(pid));
                    ours.iter().for_each(|pid| self.add_process(workspace, side, *pid));
                    // Poll less often as the run goes on, since it may be measuring.
                    thread::sleep(
                        (started.elapsed() / 500).clamp(Duration::from_micros(300), Duration::from_millis(10)),
                    );
                }
            });
            let result = wait();
            has_ended.store(true, Ordering::Relaxed);
            result
        })
    }
}

fn script_of(pid: i32) -> Option<PathBuf> {
    let line = fs::read(format!("/proc/{pid}/cmdline")).ok()?;
    let first = line.split(|byte| *byte == 0).skip(1).find(|argument| !argument.starts_with(b"-"))?;
    let first = Path::new(OsStr::from_bytes(first));
    procfs::link(pid, "cwd")?.join(first).canonicalize().ok().filter(|script| script.is_file())
}

/// A directory into which each Python that a command starts writes where its local code came from.
pub(crate) struct PythonOrigins(PathBuf);

impl PythonOrigins {
    /// `directory` is empty, and no command has had the chance to put a link there.
    pub fn new(directory: PathBuf) -> io::Result<Self> {
        PYTHON_FILES.iter().try_for_each(|(name, source)| fs::write(directory.join(name), source))?;
        Ok(Self(directory))
    }

    pub fn ask_for(&self, workspace: &Workspace, side: Side, command: &mut Command) {
        // A program that cargo would start brings an environment of its own.
        if command.get_envs().all(|(name, _)| name != "PYTHONPATH") {
            command.env("PYTHONPATH", workspace.path_in_sandbox(side, &self.0));
        }
    }

    pub fn reports(&self) -> impl Iterator<Item = PathBuf> + use<> {
        files::entries(&self.0).filter(|path| path.extension().is_some_and(|end| end == "origins")).take(1000)
    }
}

/// These run the project's code, or start it, and are rarely the project themselves. Versions follow some names.
pub(crate) const INTERPRETERS: [&str; 15] = [
    "sh", "bash", "dash", "zsh", "python", "pypy", "node", "deno", "bun", "java", "dotnet", "ruby", "perl", "julia",
    "R",
];

pub(crate) const LAUNCHERS: [&str; 7] = ["uv", "uvx", "pixi", "micromamba", "hyperfine", "cargo", "go"];

pub(crate) fn name_of(path: &Path) -> &OsStr {
    path.file_name().unwrap_or_default()
}

pub(crate) fn is_among(names: &[&str], program: &Path) -> bool {
    names.contains(&name_of(program).to_string_lossy().trim_end_matches(|c: char| c.is_ascii_digit() || c == '.'))
}

pub(crate) fn is_interpreter(program: &Path) -> bool {
    is_among(&INTERPRETERS, program)
}

pub(crate) fn is_tool(program: &Path) -> bool {
    is_interpreter(program) || is_among(&LAUNCHERS, program)
}
