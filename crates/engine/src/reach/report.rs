//! The two files through which the engine and a worker's recorder talk.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use photofinish_core::model::Side;
use serde::Deserialize;
use serde_json::json;

use super::differences::Difference;
use crate::Workspace;

/// Further modules, and larger ones, count as reached when they are imported.
const MOST_MODULES: usize = 300;
const LARGEST_MODULE: u64 = 2 << 20;
/// The most that is read of a report at once.
const LONGEST_READ: u64 = 4 << 20;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event {
    /// The benchmarks are listed. Every change in the `vouched` modules has one of the `probes`.
    Listed {
        vouched: Vec<PathBuf>,
        probes: usize,
    },
    Ran {
        function: String,
    },
    /// A differing module that is not vouched for.
    Imported {
        module: String,
        reason: String,
    },
    ChildProcess,
    /// A benchmark has ended. `outside` is a digest of the paths of the code that is not in its side's directories.
    Finished {
        outside: String,
    },
}

/// A worker follows what it runs if this file exists when it starts.
pub(crate) fn request_path(workspace: &Workspace, side: Side) -> PathBuf {
    requests(workspace).join(format!("{side}.json"))
}

fn requests(workspace: &Workspace) -> PathBuf {
    workspace.support().join("reach")
}

/// Leaves later workers undisturbed.
pub(super) fn withdraw_requests(workspace: &Workspace) {
    let _ = fs::remove_dir_all(requests(workspace));
}

pub(super) struct Report {
    file: File,
    unfinished_line: Vec<u8>,
}

impl Report {
    /// Asks the side's next worker for a report.
    pub fn request(workspace: &Workspace, side: Side, differences: &[Difference]) -> io::Result<Self> {
        let (mounts, seen) = (workspace.mounts(side), |path: &Path| workspace.path_in_sandbox(side, path));
        fs::create_dir_all(requests(workspace))?;
        let is_small = |path: &Path| path.metadata().is_ok_and(|file| file.len() <= LARGEST_MODULE);
        let mut modules = Vec::new();
        for Difference { paths, label } in
            differences.iter().filter(|one| one.label.ends_with(".py")).take(MOST_MODULES)
        {
            let [Some(base), Some(head)] = paths else { continue };
            let (own, other) = if side == Side::Base { (base, head) } else { (head, base) };
            if is_small(other) {
                let copy = requests(workspace).join(format!("{side}-{}", modules.len()));
                fs::write(&copy, fs::read(other)?)?;
                let label = label.rsplit_once("-packages/").map_or(&**label, |(_, installed)| installed);
                modules.push(json!({"path": text(&seen(own))?, "other": text(&seen(&copy))?, "label": label}));
            }
        }
        // The job may write in this directory, so the file is opened once, before any worker runs.
        let path = mounts.results.join("reach");
        photofinish_sandbox::files::remove(&path)?;
        let file = File::options().read(true).write(true).create_new(true).mode(0o600).open(&path)?;
        let own: Vec<String> = mounts.writable().iter().map(|(path, _)| text(&seen(path))).collect::<Result<_, _>>()?;
        let request = json!({"report": text(&seen(&path))?, "own_directories": own, "modules": modules});
        fs::write(request_path(workspace, side), request.to_string())?;
        workspace.chown_to_job(&path)?;
        workspace.chown_to_job(&requests(workspace))?;
        Ok(Self { file, unfinished_line: Vec::new() })
    }

    /// What the worker has added since the last call.
    pub fn take(&mut self) -> io::Result<Vec<Event>> {
        let bytes = &mut self.unfinished_line;
        (&self.file).take(LONGEST_READ).read_to_end(bytes)?;
        if bytes.len() as u64 >= LONGEST_READ {
            return Err(io::Error::other("a worker's report is too long"));
        }
        let whole: Vec<u8> =
            bytes.drain(..bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1)).collect();
        Ok(serde_json::Deserializer::from_slice(&whole).into_iter().collect::<Result<_, _>>()?)
    }
}

fn text(path: &Path) -> io::Result<String> {
    path.to_str().map(str::to_owned).ok_or_else(|| io::Error::other(format!("{} is not UTF-8", path.display())))
}
