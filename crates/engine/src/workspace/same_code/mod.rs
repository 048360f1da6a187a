//! Refuses a suite whose two sides run one copy of the project, which would always look untouched.

mod observe;

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::PoisonError;
use std::time::{Duration, SystemTime};

pub(crate) use observe::{Executed, PythonOrigins};
use observe::{is_tool, name_of};
use photofinish_core::model::Side;
use walkdir::WalkDir;

use crate::{EngineError, Workspace};

/// These stores name paths by content, so sides that share such a path really do have identical code.
const CONTENT_ADDRESSED: [&str; 2] = ["/nix/store/", "/go-build/"];
const MOST_FILES_SEARCHED: usize = 200_000;

/// `origins` are the places from which `side` has imported local code.
pub(crate) fn check_origins(workspace: &Workspace, side: Side, origins: &[String]) -> Result<(), EngineError> {
    let origins: Vec<&Path> = origins.iter().map(Path::new).collect();
    let foreign = origins.iter().find_map(|origin| workspace.foreign_copy(side, origin));
    match foreign.or_else(|| copy_of_the_other_side(workspace, side, &origins)) {
        Some(place) => Err(EngineError::Unmeasurable(format!(
            "{side} imports the project from {place}, so both sides would run the same code: make `setup` install it into an environment inside the checkout"
        ))),
        None => Ok(()),
    }
}

/// Names an imported file that has the content of the other side's version, where the two versions differ.
fn copy_of_the_other_side(workspace: &Workspace, side: Side, origins: &[&Path]) -> Option<String> {
    let other = Side::BOTH.into_iter().find(|other| *other != side && workspace.sandbox.is_none())?;
    let (own, other) = (workspace.checkout(side), workspace.checkout(other));
    let outside = origins.iter().filter(|path| !path.starts_with(workspace.support()) && !workspace.is_own(side, path));
    let outside: Vec<&Path> = outside.copied().filter(|path| path.is_file()).collect();
    files_named(&other, &outside.iter().map(|path| name_of(path)).collect()).into_iter().find_map(|(name, file)| {
        let theirs = fs::read(&file).ok().filter(|content| !content.trim_ascii().is_empty())?;
        fs::read(own.join(file.strip_prefix(&other).ok()?)).ok().filter(|ours| *ours != theirs)?;
        let copy =
            outside.iter().find(|path| name_of(path) == name && fs::read(path).is_ok_and(|found| found == theirs))?;
        Some(format!("{}, a copy of the other side's", copy.display()))
    })
}

pub(crate) fn check_programs(workspace: &Workspace, side: Side, executed: &Executed) -> Result<(), EngineError> {
    let refuse = |what: String| {
        Err(EngineError::Unmeasurable(format!(
            "{what}, so both sides would run the same code: build inside the checkout (for cargo, set CARGO_TARGET_DIR=target in `setup` and `run`), and make `run` name what is built there"
        )))
    };
    let ours = workspace.path_in_sandbox(side, &workspace.support());
    let scripts =
        executed.scripts.iter().filter(|script| !is_in_a_python_environment(script) && !script.starts_with(&ours));
    let programs: Vec<&PathBuf> = executed.programs.iter().filter(|path| !is_tool(path)).chain(scripts).collect();
    for program in &programs {
        if let Some(place) = workspace.foreign_copy(side, program) {
            return refuse(format!("{side} runs {} from {place}", name_of(program).display()));
        }
    }
    let mut known = workspace.outside_code.lock().unwrap_or_else(PoisonError::into_inner);
    for suspect in suspects(workspace, side, executed, &programs) {
        if Side::BOTH.into_iter().any(|other| other != side && known.contains(&(other.name(), suspect.clone()))) {
            return refuse(format!("base and head both use {}, which is in neither checkout", suspect.display()));
        }
        known.insert((side.name(), suspect));
    }
    Ok(())
}

/// The code from outside the side's directories that seems to be the project: this job wrote it, or built its namesake.
fn suspects(workspace: &Workspace, side: Side, executed: &Executed, programs: &[&PathBuf]) -> Vec<PathBuf> {
    let is_own = |path: &Path| workspace.is_own(side, path);
    let has_own_program = executed.programs.iter().any(|path| is_own(path) && !is_tool(path));
    let own_libraries: HashSet<&OsStr> =
        executed.libraries.iter().filter(|path| is_own(path)).map(|x| name_of(x)).collect();
    // If the side runs its own program, other programs are only tools, and just its libraries are suspect.
    let mut outside: Vec<&PathBuf> = match has_own_program {
        true => executed.libraries.iter().filter(|path| !own_libraries.contains(name_of(path))).collect(),
        false => programs.to_vec(),
    };
    outside.retain(|path| !is_own(path) && !CONTENT_ADDRESSED.iter().any(|part| path.to_string_lossy().contains(part)));
    let built = built_namesakes(&workspace.checkout(side), &outside.iter().map(|path| name_of(path)).collect());
    // In a sandbox, a job cannot write to a place that the other side sees.
    let may_be_shared_build = workspace.sandbox.is_none() && !has_own_program;
    let is_new = |path: &Path| may_be_shared_build && changed_at(path) >= Some(workspace.created_at);
    outside.into_iter().filter(|path| is_new(path) || built.contains(name_of(path))).cloned().collect()
}

/// Those of `names` for which the set-up has built a program or a library.
fn built_namesakes<'a>(checkout: &Path, names: &BTreeSet<&'a OsStr>) -> BTreeSet<&'a OsStr> {
    let checked_out = changed_at(&checkout.join(".git/HEAD"));
    let is_compiled = |path: &Path| {
        let mut start = [0; 4];
        File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start == *b"\x7fELF"
    };
    let found = files_named(checkout, names).into_iter();
    found.filter(|(_, file)| changed_at(file) > checked_out && is_compiled(file)).map(|(name, _)| name).collect()
}

/// The checkout's plain files that have one of `names`, outside the directories that hold others' packages.
fn files_named<'a>(checkout: &Path, names: &BTreeSet<&'a OsStr>) -> Vec<(&'a OsStr, PathBuf)> {
    let is_foreign = |directory: &Path| {
        [".git", "node_modules"].iter().any(|name| directory.ends_with(name)) || is_a_python_environment(directory)
    };
    let walk = WalkDir::new(checkout).into_iter();
    let entries = walk.filter_entry(|entry| !(entry.file_type().is_dir() && is_foreign(entry.path()))).flatten();
    (entries.take(if names.is_empty() { 0 } else { MOST_FILES_SEARCHED }))
        .filter(|entry| entry.file_type().is_file())
        .filter_map(|entry| Some((*names.get(entry.file_name())?, entry.into_path())))
        .collect()
}

/// The file's ctime. Its mtime would mislead, since an installer may preserve that.
fn changed_at(path: &Path) -> Option<SystemTime> {
    let file = path.symlink_metadata().ok()?;
    SystemTime::UNIX_EPOCH.checked_add(Duration::new(file.ctime().try_into().ok()?, file.ctime_nsec().try_into().ok()?))
}

fn is_a_python_environment(directory: &Path) -> bool {
    ["pyvenv.cfg", "conda-meta"].iter().any(|marker| directory.join(marker).exists())
}

/// Such a script is exempt, since [`check_origins`] checks what it imports.
fn is_in_a_python_environment(script: &Path) -> bool {
    let is_beside_python = || script.with_file_name("python3").exists();
    script.ancestors().nth(2).is_some_and(is_a_python_environment) || is_beside_python()
}
