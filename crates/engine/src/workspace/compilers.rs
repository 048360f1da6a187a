//! The wrappers through which a compiled suite is built. They align its functions, so that an edit elsewhere does not
//! move them within a cache line. They also record how programs are linked, and put our hook into criterion and divan.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, io};

use photofinish_core::model::Side;
use photofinish_core::planning::SuitePlan;

use crate::Workspace;

const RUSTC_WRAPPER: &str = "rustc-wrapper";
pub(crate) const LINKER: &str = "linker";
const LINKER_SCRIPT: &str = include_str!("../../hooks/linker");
const FILES: [(&str, &str); 9] = [
    (LINKER, LINKER_SCRIPT),
    ("linkers/ld", LINKER_SCRIPT),
    ("linkers/ld.bfd", LINKER_SCRIPT),
    ("linkers/ld.lld", LINKER_SCRIPT),
    (RUSTC_WRAPPER, include_str!("../../hooks/rustc-wrapper")),
    ("worker.rs", include_str!("../../hooks/worker.rs")),
    ("criterion.rs", include_str!("../../hooks/criterion.rs")),
    ("divan.rs", include_str!("../../hooks/divan.rs")),
    (CLOCK_SOURCE, include_str!("../../hooks/google_benchmark.c")),
];
pub(crate) const CLOCK_SOURCE: &str = "google_benchmark.c";
const C_WRAPPER: &str = include_str!("../../hooks/c-compiler");
const C_COMPILERS: [&str; 6] = ["cc", "c++", "gcc", "g++", "clang", "clang++"];

/// Both sides are built alike, even if only one has such a harness.
fn are_wrapped(plan: &SuitePlan) -> bool {
    plan.base.iter().chain(&plan.head).any(|commands| commands.harness.is_hooked())
}

pub(crate) fn directory(workspace: &Workspace) -> PathBuf {
    workspace.support().join("hooks")
}

/// Call it before any of the suite's commands runs.
pub(crate) fn install(workspace: &Workspace, plan: &SuitePlan) -> io::Result<()> {
    let directory = directory(workspace);
    if !are_wrapped(plan) || directory.exists() {
        return Ok(());
    }
    let write = |path: &Path, text: &str| {
        fs::write(path, text).and_then(|()| fs::set_permissions(path, Permissions::from_mode(0o755)))
    };
    ["bin", "linkers"].into_iter().try_for_each(|name| fs::create_dir_all(directory.join(name)))?;
    FILES.iter().try_for_each(|(name, text)| write(&directory.join(name), text))?;
    let path = env::var_os("PATH").unwrap_or_default();
    for name in C_COMPILERS {
        // A build that looks for a compiler must not find one that is not there.
        let Some(real) = env::split_paths(&path).find_map(|place| place.join(name).metadata().ok()) else { continue };
        let wrapper = directory.join("bin").join(name);
        write(&wrapper, C_WRAPPER)?;
        // ccache knows a compiler by its size and its time.
        File::open(wrapper)?.set_modified(real.modified()?)?;
    }
    workspace.chown_to_job(&directory)
}

pub(crate) fn wrap(workspace: &Workspace, plan: &SuitePlan, side: Side, command: &mut Command) {
    if !are_wrapped(plan) {
        return;
    }
    let directory = workspace.path_in_sandbox(side, &directory(workspace));
    let own = command.get_envs().find_map(|(name, value)| value.filter(|_| name == "PATH"));
    let path = own.map(|own| env::join_paths([directory.join("bin")].into_iter().chain(env::split_paths(own))));
    command.envs(path.and_then(Result::ok).map(|path| ("PATH", path)));
    command.env("RUSTC_WRAPPER", directory.join(RUSTC_WRAPPER));
}
