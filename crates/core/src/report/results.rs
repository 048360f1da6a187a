//! Parsed results as a table for the terminal.

use super::{Align, Table};
use crate::model::results::{Results, Status};
use crate::{display, text};

pub fn results(results: &Results) -> String {
    let mut table = Table::new(&[
        ("Status", Align::Left),
        ("Value", Align::Right),
        ("Better", Align::Left),
        ("Samples", Align::Right),
        ("Benchmark", Align::Left),
    ]);
    for benchmark in &results.benchmarks {
        let status = match benchmark.status {
            Status::Ok => "ok",
            Status::Skipped => "skipped",
            Status::Failed => "failed",
        };
        let main = benchmark.metrics.first();
        let samples = main.map_or(0, |metric| metric.samples.len());
        let further = (benchmark.metrics.iter().skip(1))
            .map(|metric| format!("{} {}", metric.name, display::quantity(metric.value, &metric.unit)));
        let reason = benchmark.reason.iter().map(|reason| text::one_line(reason.lines().next().unwrap_or(""), 200));
        table.push(vec![
            status.to_owned(),
            main.map(|metric| display::quantity(metric.value, &metric.unit)).unwrap_or_default(),
            main.map(|metric| metric.better.name().to_owned()).unwrap_or_default(),
            if samples == 0 { String::new() } else { samples.to_string() },
            [benchmark.name.clone()].into_iter().chain(further).chain(reason).collect::<Vec<_>>().join(" · "),
        ]);
    }
    table.to_terminal()
}
