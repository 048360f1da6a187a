//! One of asv's result files, in version 1 or 2. Units and the names of parameters are in another file.

use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::Arc;

use lazy_regex::{regex_is_match, regex_replace_all};
use serde::Deserialize;
use serde_json::Value;

use super::{Document, Entries, Number, Outline, plain_text};
use crate::collector::{AsvCatalog, Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::{MAX_BENCHMARKS, files};

pub(crate) const CATALOG: &str = "benchmarks.json";
/// The most parameter values to expand for benchmarks with no result, in one file. Beyond it, each is a single case.
const MOST_UNMEASURED: usize = 100_000;

impl AsvCatalog {
    /// Finds the `benchmarks.json` for a result file: in the file's directory, or the one above.
    pub fn near(result: &Path) -> Self {
        let result = std::path::absolute(result).unwrap_or_default();
        let places = result.ancestors().skip(1).take(2).map(|directory| directory.join(CATALOG));
        places.filter(|path| *path != result).find_map(|path| Self::at(&path)).unwrap_or_default()
    }

    /// Reads `path` if it is asv's catalog. The content is checked, since other harnesses use this file name too.
    pub fn at(path: &Path) -> Option<Self> {
        // Only a plain file is read, since an untrusted job may have left a link there.
        let is_plain = path.symlink_metadata().is_ok_and(|file| file.is_file());
        let entries: HashMap<String, Value> =
            (path.ends_with(CATALOG) && is_plain).then(|| files::read_json(path).ok())??;
        entries.values().any(|entry| entry.get("param_names").is_some()).then(|| Self(Arc::new(entries)))
    }
}

pub(crate) fn is_side_file(path: &Path) -> bool {
    path.ends_with(CATALOG) || path.ends_with("machine.json")
}

#[derive(Deserialize)]
struct File {
    result_columns: Option<Vec<String>>,
    results: Entries<Value>,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.has(1, "results") && (outline.has(1, "commit_hash") || outline.has(1, "result_columns"))
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    let File { result_columns, results } = document.parse()?;
    let catalog = out.asv_catalog();
    let mut unmeasured = 0;
    for (name, row) in &results.0 {
        // Version 2 stores a row as an array in the order of `result_columns`, without its trailing empty cells.
        let column = |key: &str| match (&result_columns, row) {
            (Some(columns), Value::Array(cells)) => cells.get(columns.iter().position(|column| column == key)?),
            (_, Value::Object(cells)) => cells.get(key),
            _ => (key == "result").then_some(row),
        };
        let described = catalog.0.get(name).unwrap_or(&Value::Null);
        let is_timed = column("stats_repeat").or(column("stats")).is_some_and(|stats| !stats.is_null());
        let unit = described["unit"].as_str().unwrap_or_else(|| unit_by_name(name, is_timed));
        let axes: Vec<&[Value]> = list(column("params")).iter().map(|axis| list(Some(axis))).collect();
        let refuse = |cause: &str| ParseError::new(format!("benchmark {name:?}: {cause}"));
        let count = (axes.iter().try_fold(1_usize, |count, axis| count.checked_mul(axis.len())))
            .filter(|count| *count <= MAX_BENCHMARKS && axes.len() <= 100)
            .ok_or_else(|| refuse(&format!("the limit is {MAX_BENCHMARKS} benchmarks, of 100 parameters")))?;
        let result = column("result").unwrap_or(&Value::Null);
        let values = result.as_array().map_or(std::slice::from_ref(result), Vec::as_slice);
        if !result.is_null() && values.len() != count {
            return Err(refuse(&format!("it has {} results for {count} combinations of parameters", values.len())));
        }
        // A null result fails every combination. They are capped, or a few bytes could expand to millions of cases.
        unmeasured += if result.is_null() { count * axes.len() } else { 0 };
        if result.is_null() && unmeasured > MOST_UNMEASURED {
            out.add(Case::new(name).failed("asv recorded no result"))?;
            continue;
        }
        let all_samples = list(column("samples"));
        for index in 0..count {
            let (case, value) = (combination(name, &axes, index, &described["param_names"]), values.get(index));
            let samples = match all_samples {
                flat if axes.is_empty() && flat.first().is_some_and(Value::is_number) => flat,
                nested => list(nested.get(index)),
            };
            let samples = samples.iter().map(|sample| Number::of(sample).unwrap_or(f64::NAN)).collect();
            out.add(match value.filter(|value| !value.is_null()).map(Number::of) {
                None => case.failed("asv recorded no result"),
                Some(Some(value)) if value.is_nan() => case.skipped("skipped, or not selected"),
                Some(value) => case.with([Figure::new(unit).value(value).samples(samples)]),
            })?;
        }
    }
    Ok(())
}

fn list(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

fn unit_by_name(name: &str, is_timed: bool) -> &'static str {
    let function = name.rsplit('.').next().unwrap_or(name);
    if regex_is_match!(r"^(peakmem_|mem_|(PeakMem|Mem)[A-Z_])", function) {
        "bytes"
    } else if regex_is_match!(r"^(track_|Track[A-Z_])", function) {
        ""
    } else if is_timed || regex_is_match!(r"^(time_|timeraw_|(Time|Timeraw)[A-Z_])", function) {
        "seconds"
    } else {
        ""
    }
}

/// The case for the `index`th combination of parameter values. The last parameter changes fastest.
fn combination(name: &str, axes: &[&[Value]], mut index: usize, names: &Value) -> Case {
    let mut values = Vec::new();
    for axis in axes.iter().rev() {
        // An object's repr holds its address, which differs in every run.
        let value = plain_text(&axis[index % axis.len()]);
        values.push(regex_replace_all!(r" at 0x[0-9a-fA-F]+", &value, "").into_owned());
        index /= axis.len();
    }
    values.reverse();
    let key =
        |position: usize| names[position].as_str().map_or_else(|| format!("param{}", position + 1), str::to_owned);
    let parameters: BTreeMap<_, _> =
        values.iter().enumerate().map(|(position, value)| (key(position), value.clone())).collect();
    let name = if axes.is_empty() { name.to_owned() } else { format!("{name}({})", values.join(", ")) };
    Case { parameters, ..Case::new(name) }
}

impl Collector {
    pub fn asv_catalog(&mut self) -> AsvCatalog {
        let Some(path) = &self.path else { return AsvCatalog::default() };
        self.asv_catalogs.entry(path.with_file_name("")).or_insert_with(|| AsvCatalog::near(path)).clone()
    }
}
