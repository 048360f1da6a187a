//! criterion's directory, `target/criterion`. Unlike the console output, it has the full names and the samples.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use crate::ReadError;
use crate::collector::{Case, Collector, Figure};
use crate::error::ParseError;
use crate::files::read_json;

/// criterion's description of one benchmark.
#[derive(Deserialize)]
pub struct CriterionId {
    /// The benchmark's full name. criterion truncates and escapes the name of its directory.
    full_id: String,
    value_str: Option<String>,
    throughput: Option<BTreeMap<String, Value>>,
}

impl CriterionId {
    /// The unit of its throughput, and how much of that one call processes.
    pub fn throughput(&self) -> Option<(&'static str, f64)> {
        let (kind, amount) = self.throughput.iter().flatten().next()?;
        let unit = match kind.as_str() {
            "Bits" => "b/s",
            _ if kind.starts_with("Bytes") => "B/s",
            _ => "elem/s",
        };
        Some((unit, amount.as_f64().or_else(|| amount["elements"].as_f64())?))
    }

    pub fn parameter(&self) -> Option<(String, String)> {
        self.value_str.clone().map(|value| ("value".to_owned(), value))
    }
}

#[derive(Deserialize)]
struct Samples {
    iters: Vec<f64>,
    times: Vec<f64>,
}

/// Reads criterion's results among `files`. Returns false if there are none.
pub(crate) fn read(files: &[PathBuf], out: &mut Collector) -> Result<bool, ReadError> {
    let mut has_any = false;
    for path in files.iter().filter(|path| path.ends_with("new/benchmark.json")) {
        has_any = true;
        out.begin("criterion");
        let identity: CriterionId = read_json(path)?;
        let samples_path = path.with_file_name("sample.json");
        // Only a plain file is read, since an untrusted job may have left a link or a pipe there.
        if !samples_path.symlink_metadata().is_ok_and(|file| file.is_file()) {
            return Err(ParseError::new("it is missing, or is no plain file").in_file(samples_path.display()));
        }
        let Samples { iters, times } = read_json(&samples_path)?;
        if iters.len() != times.len() {
            return Err(ParseError::new("`iters` and `times` differ in length").in_file(samples_path.display()));
        }
        let times: Vec<f64> = times.iter().zip(iters).map(|(time, calls)| time / calls).collect();
        let throughput = (identity.throughput())
            .map(|(unit, amount)| Figure::new(unit).samples(times.iter().map(|time| amount * 1e9 / time).collect()));
        let mut case = Case::new(identity.full_id.clone()).with([Figure::new("ns").samples(times)]).with(throughput);
        case.parameters.extend(identity.parameter());
        out.add(case).map_err(|fault| fault.in_file(path.display()))?;
    }
    Ok(has_any)
}

pub(crate) fn owns(path: &Path) -> bool {
    ["benchmark.json", "estimates.json", "sample.json", "tukey.json"].iter().any(|name| path.ends_with(name))
}
