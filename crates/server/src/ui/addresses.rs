//! The addresses of pages, with users' text encoded.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use photofinish_core::api::{Decision, Series, Step};
use photofinish_core::model::RepoName;

const IN_PATH: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_').remove(b':');

/// The path with `fields` as its query. Empty fields are left out.
pub(crate) fn address(path: &str, fields: &[(impl AsRef<str>, impl AsRef<str>)]) -> String {
    let filled = fields.iter().filter(|(_, value)| !value.as_ref().is_empty());
    let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(filled).finish();
    if query.is_empty() { path.to_owned() } else { format!("{path}?{query}") }
}

pub(crate) fn range_address(repository: &RepoName, base: &str, head: &str) -> String {
    let [base, head] = [base, head].map(|side| utf8_percent_encode(side.trim(), IN_PATH));
    format!("/repos/{repository}/compare/{base}...{head}")
}

/// A file's page on GitHub. `tree` is the address of the commit's files there.
pub(crate) fn file_address(tree: &str, file: &str, line: Option<u32>) -> String {
    const IN_FILE: &AsciiSet = &IN_PATH.remove(b'/');
    format!("{tree}/{}{}", utf8_percent_encode(file, IN_FILE), line.map(|line| format!("#L{line}")).unwrap_or_default())
}

/// The page that says how to start a runner with these labels.
pub(crate) fn new_runner_address(labels: &[String]) -> String {
    address("/fleet/new", &[("labels", labels.join(","))])
}

pub(crate) fn benchmark_address(repository: &RepoName, series: &Series) -> String {
    series_address(repository, "benchmark", series)
}

/// The benchmark's page, with a range that has the step. The default range has only the open ones.
pub(crate) fn step_address(repository: &RepoName, step: &Step) -> String {
    let range = if step.decision == Decision::Open { "" } else { "&range=all" };
    benchmark_address(repository, &step.series) + range
}

pub(crate) fn series_address(repository: &RepoName, page: &str, series: &Series) -> String {
    let Series { name, suite, metric, testbed, .. } = series;
    let fields = [("name", name), ("suite", suite), ("metric", metric), ("testbed", testbed)];
    address(&format!("/repos/{repository}/{page}"), &fields)
}

/// `wanted` if it is a path of this site, else `otherwise`. Browsers read `//host` and `/\host` as another site.
pub(crate) fn local_path<'a>(wanted: Option<&'a str>, otherwise: &'a str) -> &'a str {
    let is_local = |path: &&str| {
        path.starts_with('/')
            && !path.starts_with("//")
            && path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
    };
    wanted.filter(is_local).unwrap_or(otherwise)
}
