//! One side's directories, and where they are mounted. Inside, every job and both sides have the same paths,
//! so a build can be kept for the next job.

use std::path::{Path, PathBuf};

pub(crate) const ROOT: &str = "/job";
pub(crate) const CHECKOUT: &str = "/job/checkout";
pub(crate) const HOME: &str = "/job/home";
pub(crate) const TEMPORARY: &str = "/tmp";
pub(crate) const DOWNLOADS: &str = "/job/downloads";

/// The places in a home directory that are kept between jobs, and their names in [`Mounts::downloads`].
pub(crate) const KEPT: [(&str, &str); 7] = [
    (".cache", "cache"),
    (".cargo/registry", "cargo-registry"),
    (".cargo/git", "cargo-git"),
    (".npm", "npm"),
    (".m2/repository", "maven"),
    (".nuget/packages", "nuget"),
    ("go/pkg", "go"),
];

pub struct Mounts {
    pub checkout: PathBuf,
    pub temporary: PathBuf,
    pub home: PathBuf,
    pub downloads: PathBuf,
    pub results: PathBuf,
    /// `support` and `sockets` are mounted read-only.
    pub support: PathBuf,
    pub sockets: PathBuf,
}

impl Mounts {
    pub fn writable(&self) -> [(&Path, &'static str); 5] {
        [
            (&self.checkout, CHECKOUT),
            (&self.temporary, TEMPORARY),
            (&self.home, HOME),
            (&self.downloads, DOWNLOADS),
            (&self.results, "/job/results"),
        ]
    }

    pub(crate) fn read_only(&self) -> [(&Path, &'static str); 2] {
        [(&self.support, "/job/support"), (&self.sockets, "/job/sockets")]
    }

    /// Translates a host path into the path that the job sees.
    pub fn path_in_sandbox(&self, path: &Path) -> PathBuf {
        let mut places = self.writable().into_iter().chain(self.read_only());
        let found = places.find_map(|(outer, inner)| Some(Path::new(inner).join(path.strip_prefix(outer).ok()?)));
        found.map_or_else(|| path.to_owned(), |found| found.components().collect())
    }
}
