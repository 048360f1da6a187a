//! Lays head's benchmark files over base's checkout for a while, so that a new benchmark can run
//! against base's library.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use photofinish_core::model::Side;
use photofinish_sandbox::files;

use crate::Workspace;

const MAX_FILES: usize = 2000;
const MAX_FILE_BYTES: u64 = 16 << 20;

pub(crate) struct Overlay {
    /// Each file that was laid, and where base's own is kept meanwhile.
    laid: Vec<(PathBuf, Option<PathBuf>)>,
    made_directories: Vec<PathBuf>,
}

impl Overlay {
    /// `sources` are the files in head's checkout that hold the new benchmarks. A file that cannot
    /// be laid is left out, and what needs it then fails on base.
    pub fn lay(workspace: &Workspace, sources: &BTreeSet<PathBuf>) -> Self {
        let (base, head) = (workspace.checkout(Side::Base), workspace.checkout(Side::Head));
        let mut overlay = Self { laid: Vec::new(), made_directories: Vec::new() };
        let sources = sources.iter().filter_map(|source| source.strip_prefix(&head).ok());
        let files: BTreeSet<PathBuf> = sources.flat_map(|source| with_its_helpers(&head, source)).collect();
        for (number, file) in files.iter().take(MAX_FILES).enumerate() {
            let aside = workspace.private(&format!("base-file-{number}"));
            let _ = overlay.lay_file(&head.join(file), &base.join(file), aside);
        }
        for made in overlay.made_directories.iter().chain(overlay.laid.iter().map(|(file, _)| file)) {
            let _ = workspace.chown_to_job(made);
        }
        overlay
    }

    /// Puts base's own files back. After an error, base's checkout may still hold head's files.
    pub fn lift(self) -> io::Result<()> {
        // What ran meanwhile may have put a link in the place of a directory.
        let is_in_place = |path: &Path| match path.parent().map(Path::canonicalize).transpose()? {
            parent if parent.as_deref() == path.parent() => Ok(()),
            _ => Err(io::Error::other("a directory of the checkout has become a link")),
        };
        for (file, aside) in self.laid {
            is_in_place(&file)?;
            aside.map_or_else(|| fs::remove_file(&file), |aside| fs::rename(aside, &file))?;
        }
        self.made_directories.iter().rev().try_for_each(|made| is_in_place(made).and_then(|()| files::remove(made)))
    }

    fn lay_file(&mut self, from: &Path, to: &Path, aside: PathBuf) -> io::Result<()> {
        // No link is followed, in either checkout.
        if from.canonicalize()? != from || !from.is_file() || from.metadata()?.len() > MAX_FILE_BYTES {
            return Ok(());
        }
        let directories: Vec<&Path> = to.ancestors().skip(1).collect();
        for directory in directories.into_iter().rev() {
            match fs::symlink_metadata(directory) {
                Ok(found) if found.is_dir() => {}
                Ok(_) => return Ok(()),
                Err(_) => {
                    fs::create_dir(directory)?;
                    self.made_directories.push(directory.to_owned());
                }
            }
        }
        let is_there = fs::symlink_metadata(to).is_ok();
        if is_there {
            fs::rename(to, &aside)?;
        }
        let created = File::create_new(to);
        if is_there || created.is_ok() {
            self.laid.push((to.to_owned(), is_there.then_some(aside)));
        }
        let mut copy = created?;
        io::copy(&mut File::open(from)?, &mut copy)?;
        // Backdate the copy, since Python reuses bytecode if a source's size and mtime, in seconds, are unchanged.
        copy.set_modified(SystemTime::now() - Duration::from_secs(24 * 3600))
    }
}

/// The file, each `conftest.py` above it, and the Python files in the directories of tests that
/// hold it. Elsewhere a neighbour may be the library itself, which must stay base's.
fn with_its_helpers(checkout: &Path, source: &Path) -> Vec<PathBuf> {
    let mut files = vec![source.to_owned()];
    for directory in source.ancestors().skip(1) {
        files.push(directory.join("conftest.py"));
        if directory.iter().any(|part| holds_tests(&part.to_string_lossy())) {
            let listing = files::has_no_link(checkout, directory).then(|| fs::read_dir(checkout.join(directory)).ok());
            let entries = listing.flatten().into_iter().flatten().flatten();
            let paths = entries.map(|entry| directory.join(entry.file_name()));
            files.extend(paths.filter(|path| path.extension().is_some_and(|extension| extension == "py")));
        }
    }
    files
}

fn holds_tests(directory: &str) -> bool {
    ["test", "tests", "bench", "benches", "benchmark", "benchmarks"].contains(&directory)
}
