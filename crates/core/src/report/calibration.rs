//! A calibration as text.

use std::fmt::Write;

use super::{Align, Table};
use crate::config::Threshold;
use crate::judge::calibration::Calibration;
use crate::{display, text};

/// How many of the noisiest benchmarks are named.
const NAMED: usize = 10;

/// `threshold` is the smallest one that holds for all the suites.
pub fn calibration(suites: &[(String, Calibration)], threshold: Option<Threshold>) -> String {
    let mut out = String::new();
    for (name, found) in suites {
        let count = text::count(found.benchmarks.len(), "benchmark");
        let _ = writeln!(out, "{}: {count} against themselves on {}\n", text::single_line(name), found.testbed);
        let _ = writeln!(out, "{}\n{}", candidates(found).to_terminal(), noisiest(found).to_terminal());
    }
    let _ = writeln!(out, "The smallest threshold that this machine holds: {}", or_none(threshold));
    out
}

fn candidates(found: &Calibration) -> Table {
    let titles = ["Threshold", "False flags", "Inconclusive", "Twice that found", "Holds"];
    let mut table = Table::new(&titles.map(|title| (title, Align::Right)));
    for candidate in &found.candidates {
        let shares =
            [candidate.flagged, candidate.inconclusive, candidate.found].map(|share| format!("{:.1}%", share * 100.0));
        let holds = if candidate.holds { "yes" } else { "no" }.to_owned();
        table.push([candidate.threshold.to_string()].into_iter().chain(shares).chain([holds]).collect());
    }
    table
}

fn noisiest(found: &Calibration) -> Table {
    let mut benchmarks: Vec<_> = found.benchmarks.iter().collect();
    let size = |threshold: Option<Threshold>| threshold.map_or(f64::INFINITY, |threshold| threshold.bounds().1);
    benchmarks.sort_by(|a, b| size(b.threshold).total_cmp(&size(a.threshold)));
    let mut table = Table::new(&[
        ("Holds", Align::Right),
        ("Time", Align::Right),
        ("Pairs", Align::Right),
        ("Noisiest benchmarks", Align::Left),
    ]);
    for benchmark in benchmarks.into_iter().take(NAMED) {
        let time = benchmark.time_ns.map(|time| display::quantity(time, "ns")).unwrap_or_default();
        table.push(vec![or_none(benchmark.threshold), time, benchmark.pairs.to_string(), benchmark.name.clone()]);
    }
    table
}

fn or_none(threshold: Option<Threshold>) -> String {
    threshold.map_or("none".to_owned(), |threshold| threshold.to_string())
}
