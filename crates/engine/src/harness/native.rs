//! A program that speaks the worker protocol itself, as those built on `photofinish-bench` do.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

use photofinish_core::measurement::Side;
use serde::Deserialize;

use super::Driver;
use crate::Job;

pub(super) struct Native;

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

impl Driver for Native {
    fn command(&self, job: Job<'_>, side: Side, run: &str) -> io::Result<Command> {
        Ok(job.shell(side, run))
    }

    fn advice(&self) -> &'static str {
        "`run` must start a program built on photofinish-bench; under cargo, its target needs `harness = false`"
    }

    fn packages(&self, checkout: &Path) -> BTreeMap<String, String> {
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
}
