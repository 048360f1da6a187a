//! The `data.js` that github-action-benchmark keeps on a `gh-pages` branch.

use chrono::DateTime;
use photofinish_core::model::archive::{MAX_SUBJECT_CHARS, StoredRun};
use photofinish_core::model::{Better, Sha, Testbed};
use photofinish_core::text;
use serde::Deserialize;

use super::model::{Defaults, History};
use crate::collector::{Case, Collector, Figure};
use crate::error::{ParseError, Result};
use crate::json::{self, Entries, custom};
use crate::{Options, input};

#[derive(Deserialize)]
struct File {
    entries: Entries<Vec<Entry>>,
}

#[derive(Deserialize)]
struct Entry {
    commit: Commit,
    /// When it was measured, in milliseconds since 1970.
    date: i64,
    #[serde(default)]
    tool: String,
    benches: Vec<custom::Entry>,
}

#[derive(Deserialize)]
struct Commit {
    id: Sha,
    message: Option<String>,
}

pub(super) fn read(bytes: &[u8], defaults: &Defaults) -> Result<History> {
    let text = input::clean(bytes, &mut Collector::default())?;
    let document =
        json::documents(&text).find(|document| document.damage.is_some() || document.outline.has(1, "entries"));
    let unknown = "it is neither github-action-benchmark's data.js, nor an export, nor asv's results directory";
    let mut history = History::default();
    for (suite, entries) in document.ok_or_else(|| ParseError::new(unknown))?.parse::<File>()?.entries.0 {
        for Entry { commit, date, tool, benches } in entries {
            if benches.is_empty() {
                history.warn(vec![format!("{suite} has no benchmark at commit {}", commit.id.short())]);
                continue;
            }
            let mut out = Collector::new(Options { better: defaults.better, ..Options::default() });
            benches.into_iter().try_for_each(|bench| out.add(case(&tool, bench)))?;
            let parsed = out.finish()?;
            history.warn(parsed.warnings);
            history.runs.push(StoredRun {
                measured_at: DateTime::from_timestamp_millis(date)
                    .ok_or_else(|| ParseError::new(format!("commit {}: {date} is no date", commit.id)))?,
                subject: (commit.message.as_deref().and_then(|message| message.trim().lines().next()))
                    .map(|line| text::one_line(line.trim_end(), MAX_SUBJECT_CHARS)),
                commit: commit.id,
                branch: None,
                pull_request: None,
                suite: suite.clone(),
                testbed: Testbed::named(&defaults.testbed),
                key: format!("data.js {date}"),
                system: String::new(),
                run: parsed.results.into_run(),
            });
        }
    }
    if history.runs.is_empty() { Err(ParseError::new("it holds no benchmark results")) } else { Ok(history) }
}

fn case(tool: &str, custom::Entry { name, value, unit }: custom::Entry) -> Case {
    // For Go, the further metrics can follow the first unit.
    let unit = if tool == "go" { unit.split('\t').next().unwrap_or_default() } else { &unit };
    let figure = match (tool, unit) {
        // The action stores the inverse of pytest-benchmark's mean. It is turned into a time, to match later uploads.
        ("pytest", "iter/sec") => Figure::new("s").value(1.0 / value.0),
        ("customBiggerIsBetter", _) => Figure::new(unit).value(value.0).better(Better::Higher),
        ("customSmallerIsBetter", _) => Figure::new(unit).value(value.0).better(Better::Lower),
        _ => Figure::new(unit).value(value.0),
    };
    Case::new(name).with([figure])
}
