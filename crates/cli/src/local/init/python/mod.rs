//! Finds pytest benchmarks.

pub mod dependencies;
pub mod manifest;
pub mod setups;

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::regex_is_match;

use self::dependencies::Declared;
use self::manifest::Manifest;
use super::project::{Project, directory, join, quote, relative, within};
use super::suite::Suite;

pub const MANIFESTS: [&str; 2] = ["pyproject.toml", "setup.py"];
const MOST_FILES_NAMED: usize = 8;

pub fn pytest(project: &Project) -> Vec<Suite> {
    let mut by_package = BTreeMap::<&str, Vec<&str>>::new();
    for path in project.named(|name| name.ends_with(".py") && (name.contains("test") || name.contains("bench"))) {
        if regex_is_match!(r"(def test\w*\([^)]*\b|mark\.)(codspeed_)?benchmark(_weave)?\b", &project.read(path)) {
            let package = project.owner(path, &MANIFESTS).unwrap_or_default();
            by_package.entry(package).or_default().push(relative(path, package));
        }
    }
    let suite = |(package, files): (&str, Vec<&str>)| {
        // pytest collects a file with any other name only if the command line names it.
        let is_collected = |path: &str| regex_is_match!(r"(^|/)(test_[^/]*|[^/]*_test)\.py$", path);
        let place = |path| {
            let is_own_directory = directory(path).rsplit('/').next().is_some_and(|name| name.contains("bench"));
            let goes_by_directory = is_collected(path) && (is_own_directory || files.len() > MOST_FILES_NAMED);
            if goes_by_directory && !directory(path).is_empty() { directory(path) } else { path }
        };
        let places: BTreeSet<String> = files.iter().map(|path| quote(place(*path))).collect();
        let declared = Declared::of(project, package, &Manifest(project.read_toml(&join(package, "pyproject.toml"))));
        let uses_codspeed = declared.has("pytest-codspeed") && !declared.has("pytest-benchmark")
            || files
                .iter()
                .any(|path| regex_is_match!("pytest_codspeed|codspeed_benchmark", &project.read(&join(package, path))));
        let (plugins, flag) =
            if uses_codspeed { ("pytest pytest-codspeed", " --codspeed") } else { ("pytest pytest-benchmark", "") };
        Suite {
            name: if package.is_empty() { "python" } else { package }.to_owned(),
            harness: "pytest",
            setups: setups::setups(project, package, plugins),
            run: within(package, &format!(".venv/bin/python -m pytest {}{flag}", Vec::from_iter(places).join(" "))),
        }
    };
    by_package.into_iter().map(suite).collect()
}
