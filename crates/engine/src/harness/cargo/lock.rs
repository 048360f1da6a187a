//! Reads the versions of a Rust project's dependencies from `Cargo.lock`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde::Deserialize;

#[derive(Deserialize)]
struct CargoLock {
    package: Vec<LockedPackage>,
}

#[derive(Deserialize)]
struct LockedPackage {
    name: String,
    version: String,
    /// The project's own crates have none.
    source: Option<String>,
}

pub(crate) fn packages(checkout: &Path) -> BTreeMap<String, String> {
    let path = checkout.join("Cargo.lock");
    let is_plain_file = fs::symlink_metadata(&path).is_ok_and(|file| file.is_file() && file.len() < 16 << 20);
    let text = is_plain_file.then(|| fs::read_to_string(path).ok()).flatten();
    let lock = text.and_then(|text| toml::from_str::<CargoLock>(&text).ok());
    let mut versions = BTreeMap::<String, String>::new();
    for package in lock.into_iter().flat_map(|lock| lock.package) {
        let Some(source) = package.source else { continue };
        // A git dependency can move while its version stays.
        let version = match source.rsplit_once('#') {
            Some((_, commit)) => format!("{} ({})", package.version, commit.get(..7).unwrap_or(commit)),
            None => package.version,
        };
        versions.entry(package.name).and_modify(|all| *all += &format!(", {version}")).or_insert(version);
    }
    versions
}
