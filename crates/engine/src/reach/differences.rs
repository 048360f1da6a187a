//! The files that differ between the two sides' own directories, whether git or a set-up has put them there.

use std::collections::BTreeMap;
use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use lazy_regex::{regex_is_match, regex_replace};
use photofinish_core::config;
use photofinish_core::model::Side;
use walkdir::{DirEntry, WalkDir};

use crate::Job;
use crate::workspace::generated::is_a_generated_version;

/// Each needs a watch, and the kernel limits those.
const MOST_DIFFERENCES: usize = 2000;
/// Larger files are not searched for their side's own path. conda writes that into programs too.
const LARGEST_SEARCHED: u64 = 128 << 20;

pub(super) struct Difference {
    /// The file on base and on head. One side may lack it.
    pub paths: [Option<PathBuf>; 2],
    /// Its path within its directory, for messages.
    pub label: String,
}

/// The error says why the differences cannot all be watched. No process of the job may be running.
pub(super) fn find(job: Job<'_>) -> Result<Vec<Difference>, String> {
    let [base, head] = Side::BOTH.map(|side| job.workspace.mounts(side));
    let roots = [
        [&base.checkout, &head.checkout],
        [&base.temporary, &head.temporary],
        [&base.home, &head.home],
        [&base.downloads, &head.downloads],
    ];
    let mut differences = Vec::new();
    for (number, roots) in roots.into_iter().enumerate().filter(|(_, roots)| roots.iter().any(|root| root.exists())) {
        for (label, files) in list(roots).map_err(|error| error.to_string())? {
            if job.cancel.is_raised() || differences.len() > MOST_DIFFERENCES {
                return Err(format!("over {MOST_DIFFERENCES} files differ"));
            }
            let is_same = match &files {
                [Some(on_base), Some(on_head)] => are_same([on_base, on_head], [&base.checkout, &head.checkout])
                    .map_err(|error| format!("{label} cannot be read: {error}"))?,
                _ => false,
            };
            // Our config acts through the suite's commands, which are compared apart from this.
            if is_same || (number == 0 && label == config::FILE_NAME) {
                continue;
            }
            if files.iter().flatten().any(|(_, metadata)| metadata.is_symlink()) {
                // pytest links to its latest temporary directories, by their absolute paths.
                if number > 0 && label.starts_with("pytest-of-") {
                    continue;
                }
                return Err(format!("the link {label} differs"));
            }
            // The kernel does not report a test of whether a file exists.
            if number == 0 && files.iter().any(Option::is_none) && !acts_only_when_opened(&label) {
                return Err(format!("only one side has {label}"));
            }
            differences.push(Difference { paths: files.map(|file| file.map(|(path, _)| path)), label });
        }
    }
    Ok(differences)
}

type Entry = (PathBuf, Metadata);

/// Both sides' files and links, by their paths within `roots`.
fn list(roots: [&PathBuf; 2]) -> io::Result<BTreeMap<String, [Option<Entry>; 2]>> {
    let mut files = BTreeMap::<String, [Option<Entry>; 2]>::new();
    for (side, root) in roots.into_iter().enumerate() {
        let own_path = root.as_os_str().as_bytes().escape_ascii().to_string();
        for entry in WalkDir::new(root).follow_root_links(false).into_iter().filter_entry(|entry| !is_derived(entry)) {
            let entry = entry?;
            let label = entry.path().strip_prefix(root).unwrap_or(entry.path()).as_os_str().as_bytes().escape_ascii();
            // conda repeats an environment's own path in some names.
            let label = label.to_string().replace(&own_path, "/…");
            // A version that is derived from the commit is in these names.
            let label = regex_replace!(r"-\d[\w.+!]*(\.dist-info/|\.pth$)", &label, "$1");
            let is_kept = entry.file_type().is_file() || entry.file_type().is_symlink();
            if is_kept && !describes_a_package(&label) {
                files.entry(label.into_owned()).or_default()[side] = Some((entry.path().to_owned(), entry.metadata()?));
            }
        }
    }
    Ok(files)
}

/// Bytecode follows its source, and what is taken from a download cache is installed elsewhere.
/// Of git's files only `HEAD` is kept, which whatever asks for the commit must open.
fn is_derived(entry: &DirEntry) -> bool {
    let (name, parent) = (entry.file_name(), entry.path().parent().and_then(Path::file_name).unwrap_or_default());
    name == "__pycache__"
        || (parent == ".git" && name != "HEAD")
        || (parent == "cache" && entry.depth() == 2 && (name == "pip" || name == "uv"))
}

/// Such files hold the version and the README. Third parties' versions are compared apart from this.
fn describes_a_package(label: &str) -> bool {
    regex_is_match!(
        r"\.(dist|egg)-info/(METADATA|PKG-INFO|RECORD|SOURCES\.txt|direct_url\.json|uv_cache\.json)$",
        label
    )
}

/// Modules, documentation, and what test runners and package builds leave behind.
fn acts_only_when_opened(label: &str) -> bool {
    regex_is_match!(
        r"\.(pyi?|md|rst)$|^(docs?|changes|\.github|\.pytest_cache|\.hypothesis)/|(^|/)dist/[^/]+\.(whl|tar\.gz)$",
        label
    )
}

fn are_same([(base, of_base), (head, of_head)]: [&Entry; 2], checkouts: [&PathBuf; 2]) -> io::Result<bool> {
    let but_for_paths = |base: &[u8], head: &[u8]| {
        let [from, to] = checkouts.map(|path| path.as_os_str().as_bytes());
        let mut base = base.to_vec();
        for at in memchr::memmem::find_iter(&base.clone(), from) {
            base.splice(at..at + from.len(), to.iter().copied());
        }
        base == head
    };
    if of_base.mode() != of_head.mode() {
        Ok(false)
    } else if of_base.is_symlink() {
        let (base, head) = (fs::read_link(base)?, fs::read_link(head)?);
        Ok(but_for_paths(base.as_os_str().as_bytes(), head.as_os_str().as_bytes()))
    } else if of_base.len() == of_head.len() && have_equal_bytes(base, head)? {
        Ok(true)
    } else if of_base.len().max(of_head.len()) > LARGEST_SEARCHED {
        Ok(false)
    } else {
        let texts = [fs::read(base)?, fs::read(head)?];
        Ok(but_for_paths(&texts[0], &texts[1]) || texts.iter().all(|text| is_a_generated_version(base, text)))
    }
}

fn have_equal_bytes(base: &Path, head: &Path) -> io::Result<bool> {
    let (mut base, mut head) =
        (BufReader::with_capacity(1 << 16, File::open(base)?), BufReader::with_capacity(1 << 16, File::open(head)?));
    loop {
        let (one, other) = (base.fill_buf()?, head.fill_buf()?);
        let length = one.len().min(other.len());
        if length == 0 || one[..length] != other[..length] {
            return Ok(one.is_empty() && other.is_empty());
        }
        base.consume(length);
        head.consume(length);
    }
}
