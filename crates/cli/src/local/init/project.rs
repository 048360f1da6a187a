//! Lists and reads a checkout's files, for the functions that look for benchmarks in it.

use std::borrow::Cow;
use std::fs;
use std::path::PathBuf;

use anyhow::{anyhow, ensure};
use photofinish_core::text;
use photofinish_git::WorkTree;

use super::machine::Machine;

const MAX_FILE_BYTES: u64 = 2 << 20;
/// Directories of third-party code and test data, whose benchmarks are not the project's.
const FOREIGN: [&str; 8] =
    ["vendor", "node_modules", "third_party", "thirdparty", "external", "extern", "_deps", "testdata"];

pub struct Project {
    root: PathBuf,
    /// Relative to the root, and sorted.
    files: Vec<String>,
    pub machine: Machine,
}

impl Project {
    pub fn new(work_tree: &WorkTree) -> anyhow::Result<Self> {
        let files = work_tree.files()?.into_iter().filter_map(|path| path.into_os_string().into_string().ok());
        let mut files: Vec<String> =
            files.filter(|path| !path.split('/').any(|part| FOREIGN.contains(&part))).collect();
        files.sort();
        files.dedup();
        Ok(Self { root: work_tree.root().to_owned(), files, machine: Machine::probe(work_tree.root()) })
    }

    pub fn has(&self, path: &str) -> bool {
        self.files.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
    }

    /// The paths whose last part passes `test`.
    pub fn named(&self, test: impl Fn(&str) -> bool) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str).filter(move |path| test(path.rsplit('/').next().unwrap_or(path)))
    }

    /// The empty path is the root. A submodule counts, though its files are not listed.
    pub fn has_directory(&self, path: &str) -> bool {
        self.root.join(path).is_dir()
    }

    pub fn text(&self, path: &str) -> anyhow::Result<String> {
        let path = self.root.join(path);
        let file = fs::metadata(&path)?;
        ensure!(
            file.is_file() && file.len() <= MAX_FILE_BYTES,
            "it must be a file of up to {} MiB",
            MAX_FILE_BYTES >> 20
        );
        text::decode(&fs::read(&path)?).map_err(|line| anyhow!("line {line} is not UTF-8"))
    }

    /// The file's text. It is empty if the file is missing, too large or not text.
    pub fn read(&self, path: &str) -> String {
        self.text(path).unwrap_or_default()
    }

    pub fn read_toml(&self, path: &str) -> toml::Value {
        toml::Value::Table(self.read(path).parse().unwrap_or_default())
    }

    /// The nearest directory above `path` that has one of `names`.
    pub fn owner<'a>(&self, path: &'a str, names: &[&str]) -> Option<&'a str> {
        std::iter::successors(Some(directory(path)), |above| (!above.is_empty()).then(|| directory(above)))
            .find(|above| names.iter().any(|name| self.has(&join(above, name))))
    }
}

/// The directory that holds `path`, which is the empty string for the root.
pub fn directory(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(directory, _)| directory)
}

pub fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() { name.to_owned() } else { format!("{directory}/{name}") }
}

/// `path`, relative to `directory`.
pub fn relative<'a>(path: &'a str, directory: &str) -> &'a str {
    path.strip_prefix(directory).unwrap_or(path).trim_start_matches('/')
}

/// Where `path` leads from `directory`. `None` if it is absolute, or leaves the checkout.
pub fn resolve(directory: &str, path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in directory.split('/').chain(path.split('/')) {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()?),
            name => parts.push(name),
        }
    }
    (!path.starts_with('/')).then(|| parts.join("/"))
}

/// Quotes a path as one shell word. One that starts with `-` gets `./`, so that it is not read as an option.
pub fn quote(word: &str) -> String {
    if word.starts_with('-') { quote_text(&format!("./{word}")) } else { quote_text(word) }
}

pub fn quote_text(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| "''".to_owned(), Cow::into_owned)
}

pub fn within(directory: &str, command: &str) -> String {
    if directory.is_empty() { command.to_owned() } else { format!("cd {} && {command}", quote(directory)) }
}
