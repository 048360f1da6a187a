//! Gives a source file the same name on both sides, and says which of the project's lines differ.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::ffi::OsString;
use std::fs;
use std::ops::Range;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use lazy_regex::{regex_captures, regex_is_match};
use photofinish_core::model::Side;
use photofinish_core::profile::{FrameOrigin, SourceLines};
use photofinish_sandbox::files;
use similar::{DiffTag, TextDiff};

use crate::{EngineError, Workspace};

const LARGEST_COMPARED_BYTES: u64 = 4 << 20;
const LONGEST_DIFF: Duration = Duration::from_secs(1);

pub(crate) struct Sources<'a> {
    workspace: &'a Workspace,
    /// The files of both commits, by the last part of their paths.
    tracked: HashMap<OsString, BTreeSet<PathBuf>>,
    /// The lines of each file that only base has, and those that only head has.
    differences: RefCell<HashMap<String, Vec<[Range<usize>; 2]>>>,
}

impl<'a> Sources<'a> {
    pub fn new(workspace: &'a Workspace) -> Result<Self, EngineError> {
        let mut tracked = HashMap::<_, BTreeSet<_>>::new();
        for path in workspace.tracked_files()? {
            tracked.entry(path.file_name().unwrap_or_default().to_owned()).or_default().insert(path);
        }
        Ok(Self { workspace, tracked, differences: RefCell::default() })
    }

    /// `path` is as `side`'s processes know it.
    pub fn locate(&self, side: Side, path: &str) -> (String, FrameOrigin) {
        let path = without_dots(Path::new(path));
        let text = path.to_string_lossy();
        let of_project = |path: &Path| (path.to_string_lossy().into_owned(), FrameOrigin::Project);
        let checkout = self.workspace.path_in_sandbox(side, &self.workspace.checkout(side));
        let in_checkout = path.strip_prefix(checkout).ok();
        if let Some(path) = in_checkout.filter(|path| self.tracked_like(path).any(|tracked| tracked == *path)) {
            return of_project(path);
        }
        if let Some((_, module)) = regex_captures!(r"^.*/(?:site|dist)-packages/(.+)", &text) {
            // A project that is installed runs from a copy. A lone module's name is too common to be sought deep down.
            let is_near = |tracked: &&PathBuf| module.contains('/') || tracked.components().count() <= 2;
            let copies = self.tracked_like(Path::new(module)).filter(is_near);
            let original = copies.min_by_key(|tracked| tracked.components().count());
            return original.map_or_else(|| (module.to_owned(), FrameOrigin::Library), |path| of_project(path));
        }
        if regex_is_match!(r"^/rustc/|^/rust/deps/|/rustlib/src/|^/usr/include/|/include/c\+\+/|/lib/gcc/", &text) {
            let short = regex_captures!(r"^.*/(?:library|include)/(.+)", &text).map_or(&*text, |(_, rest)| rest);
            return (short.to_owned(), FrameOrigin::Runtime);
        }
        // The version is left out, so that the functions of an upgraded crate still match.
        let of_crate = regex_captures!(r"/registry/src/[^/]+/([^/]+?)-\d+\.\d+\.[^/]+/(.+)", &text)
            .or_else(|| regex_captures!(r"/git/checkouts/([^/]+)-[0-9a-f]+/[0-9a-f]+/(.+)", &text));
        let short = match (of_crate, regex_captures!(r"^.*/lib/python3\.\d+t?/(.+)", &text), in_checkout) {
            (Some((_, name, rest)), ..) => format!("{name}/{rest}"),
            (_, Some((_, module)), _) => module.to_owned(),
            (.., Some(path)) => path.to_string_lossy().into_owned(),
            _ if self.workspace.is_own(side, &path) => {
                path.file_name().unwrap_or_default().to_string_lossy().into_owned()
            }
            _ => text.to_string(),
        };
        (short, FrameOrigin::Library)
    }

    /// Whether a compiled file was built in the side's own directories.
    pub fn is_own(&self, side: Side, path: &Path) -> bool {
        self.workspace.is_own(side, path)
    }

    /// Whether any of these lines of `side`'s file is missing from the other side's.
    pub fn differs(&self, side: Side, file: &str, (first, last): SourceLines) -> bool {
        let mut differences = self.differences.borrow_mut();
        let hunks = differences.entry(file.to_owned()).or_insert_with(|| {
            let [base, head] = Side::BOTH.map(|side| self.read(side, Path::new(file)).unwrap_or_default());
            let diff = TextDiff::configure().timeout(LONGEST_DIFF).diff_lines(&base, &head);
            let changed = diff.ops().iter().filter(|hunk| hunk.tag() != DiffTag::Equal);
            changed.map(|hunk| [hunk.old_range(), hunk.new_range()]).collect()
        });
        // A hunk counts its lines from 0.
        let overlaps =
            |lines: &Range<usize>| !lines.is_empty() && lines.start < last as usize && lines.end >= first as usize;
        hunks.iter().any(|hunk| overlaps(&hunk[side as usize]))
    }

    fn tracked_like<'s>(&'s self, end: &'s Path) -> impl Iterator<Item = &'s PathBuf> {
        let namesakes = end.file_name().and_then(|name| self.tracked.get(name));
        namesakes.into_iter().flatten().filter(move |tracked| tracked.ends_with(end))
    }

    fn read(&self, side: Side, file: &Path) -> Option<String> {
        let checkout = self.workspace.checkout(side);
        let path = Some(checkout.join(file)).filter(|_| files::has_no_link(&checkout, file))?;
        path.metadata().ok().filter(|found| found.is_file() && found.len() <= LARGEST_COMPARED_BYTES)?;
        Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
    }
}

/// A compiler records a path as it was given, such as `build/../src/a.c`.
fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        if part != Component::ParentDir || !plain.pop() {
            plain.push(part);
        }
    }
    plain
}
