//! asv's results directory: a file for each machine, commit and environment.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;

use chrono::DateTime;
use photofinish_core::model::archive::StoredRun;
use photofinish_core::model::{Run, Sha, Testbed};
use photofinish_core::text;
use serde::Deserialize;
use serde_json::Value;

use super::model::{Defaults, History};
use crate::collector::Collector;
use crate::error::{ParseError, Result};
use crate::json::{self, asv};
use crate::{Options, ReadError, files, input};

#[derive(Deserialize)]
struct Header {
    commit_hash: Sha,
    /// The commit's date, in milliseconds since 1970.
    date: i64,
    env_name: Option<String>,
    python: Option<String>,
    #[serde(default)]
    params: BTreeMap<String, Value>,
    requirements: Option<BTreeMap<String, Value>>,
    results: BTreeMap<String, serde::de::IgnoredAny>,
}

pub(super) fn read(directory: &Path, defaults: &Defaults) -> Result<History, ReadError> {
    let mut history = History::default();
    let mut catalogs = HashMap::new();
    for path in files::json_files(directory)?.iter().filter(|path| !asv::is_side_file(path)) {
        let mut out = Collector::new(Options { better: defaults.better, ..Options::default() });
        (out.path, out.asv_catalogs) = (Some(path.clone()), catalogs);
        out.asv_catalog();
        catalogs = out.asv_catalogs.clone();
        add(path, out, defaults, &mut history).map_err(|fault| fault.in_file(path.display()))?;
    }
    if history.runs.is_empty() {
        return Err(ParseError::new("the directory holds no results of asv's").in_file(directory.display()));
    }
    history.runs.sort_by_key(|run| run.measured_at);
    Ok(history)
}

fn add(path: &Path, mut out: Collector, defaults: &Defaults, history: &mut History) -> Result<()> {
    let bytes = files::bytes(path)?;
    let text = input::clean(&bytes, &mut out)?;
    let document = json::first(&text)?;
    let header: Header = document.parse()?;
    if header.results.is_empty() {
        history.warn(vec![format!("{} holds no benchmark, and is left out", path.display())]);
        return Ok(());
    }
    asv::read(&document, &mut out)?;
    let parsed = out.finish()?;
    history.warn(parsed.warnings);
    let packages = json::parameters(header.requirements);
    // Version 1 names no environment.
    let environment = header.env_name.unwrap_or_else(|| {
        let versions = packages.iter().map(|(name, version)| format!("-{name}{version}"));
        format!("py{}{}", header.python.unwrap_or_default(), versions.collect::<String>())
    });
    let parameter =
        |name: &str| header.params.get(name).and_then(Value::as_str).map(|value| text::one_line(value, 100));
    history.runs.push(StoredRun {
        commit: header.commit_hash,
        subject: None,
        branch: None,
        pull_request: None,
        suite: short_name(&environment),
        testbed: Testbed::named(&parameter("machine").unwrap_or_else(|| defaults.testbed.clone())),
        key: "asv".to_owned(),
        measured_at: DateTime::from_timestamp_millis(header.date)
            .ok_or_else(|| ParseError::new("its `date` is no date"))?,
        system: parameter("os").unwrap_or_default(),
        run: Run { packages, ..parsed.results.into_run() },
    });
    Ok(())
}

/// Shortens an environment's name, which lists its packages. A checksum keeps two long names distinct.
fn short_name(environment: &str) -> String {
    let name = text::single_line(environment);
    if name.chars().count() <= 100 {
        return name;
    }
    let checksum = name.bytes().fold(0_u32, |sum, byte| sum.wrapping_mul(31).wrapping_add(byte.into()));
    format!("{}{checksum:08x}", text::shorten(&name, 90))
}
