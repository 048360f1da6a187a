//! Finds pytest benchmarks.

use std::collections::{BTreeMap, BTreeSet};

use lazy_regex::regex_is_match;

use super::project::{Project, Suite, directory, join, quote, relative, within};

pub const MANIFESTS: [&str; 2] = ["pyproject.toml", "setup.py"];
/// The extras and dependency groups that may hold what benchmarks need, most likely first.
const GROUPS: [&str; 7] = ["benchmark", "benchmarks", "bench", "test", "tests", "testing", "dev"];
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
        let uses_codspeed = files
            .iter()
            .any(|path| regex_is_match!("pytest_codspeed|codspeed_benchmark", &project.read(&join(package, path))));
        let plugins = if uses_codspeed { "pytest pytest-codspeed" } else { "pytest pytest-benchmark" };
        Suite {
            name: if package.is_empty() { "python" } else { package }.to_owned(),
            harness: "pytest",
            setup: Some(within(package, &install(project, package, plugins))),
            run: within(package, &format!(".venv/bin/python -m pytest {}", Vec::from_iter(places).join(" "))),
        }
    };
    by_package.into_iter().map(suite).collect()
}

pub fn is_package(project: &Project, directory: &str) -> bool {
    let manifest = project.read_toml(&join(directory, "pyproject.toml"));
    project.has(&join(directory, "setup.py"))
        || ["project", "build-system"].iter().any(|key| manifest.get(key).is_some())
}

fn install(project: &Project, package: &str, tools: &str) -> String {
    let manifest = project.read_toml(&join(package, "pyproject.toml"));
    let extras = manifest.get("project").and_then(|table| table.get("optional-dependencies"));
    let among = |table: Option<&toml::Value>| -> Vec<&str> {
        let mut found: Vec<&str> =
            GROUPS.into_iter().filter(|name| table.and_then(|table| table.get(name)).is_some()).collect();
        // `dev` also holds linters and much else, so it is used only if there is no other group.
        if found.len() > 1 {
            found.retain(|name| *name != "dev");
        }
        found
    };
    let mut words = Vec::new();
    if is_package(project, package) {
        let extras = among(extras);
        words.push(if extras.is_empty() { ".".to_owned() } else { format!("'.[{}]'", extras.join(",")) });
    }
    let groups = among(manifest.get("dependency-groups"));
    words.extend(groups.iter().map(|name| format!("--group {name}")));
    let lists = ["requirements.txt", "requirements-test.txt", "test-requirements.txt", "requirements-dev.txt"];
    words.extend(lists.iter().filter(|name| project.has(&join(package, name))).map(|name| format!("-r {name}")));
    // pip reads dependency groups from 25.1 on.
    let upgrade = if groups.is_empty() { "" } else { ".venv/bin/pip install --upgrade pip && " };
    words.push(tools.to_owned());
    format!("python3 -m venv .venv && {upgrade}.venv/bin/pip install {}", words.join(" "))
}
