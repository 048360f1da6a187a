//! A table for each family, for a terminal or for Markdown.

use photofinish_bench::Stop;
use photofinish_core::report::{Align, Table, escape_markdown};
use photofinish_core::{display, text};

use super::CaseResult;
use crate::case::Family;
use crate::samplers::{self, Implementation, Sampler};

/// A heading, and the figure under it. Columns that no row has are left out.
type Column = (&'static str, &'static str);

const RATES: &[Column] = &[
    ("Time", "time"),
    ("Throughput", "throughput"),
    ("Ratio", "ratio"),
    ("To device", "to_device"),
    ("From device", "from_device"),
];
const PERCENTILES: &[Column] = &[
    ("Mean", "mean"),
    ("p50", "p50"),
    ("p90", "p90"),
    ("p99", "p99"),
    ("Memory", "memory"),
    ("Of copy rate", "of_copy_rate"),
];

enum Block {
    Heading(String),
    Table(Table),
    Remark(String),
}

pub fn to_text(results: &[CaseResult], gpu: Option<&str>, as_markdown: bool) -> String {
    let mut blocks: Vec<Block> = gpu.map(|name| Block::Remark(format!("GPU: {name}"))).into_iter().collect();
    for family in <Family as clap::ValueEnum>::value_variants() {
        let mut measured: Vec<&CaseResult> =
            results.iter().filter(|result| result.family == *family && result.outcome.is_ok()).collect();
        if *family == Family::Samplers {
            blocks.extend(sampler_tables(&mut measured));
        }
        if !measured.is_empty() {
            let columns = if *family == Family::Operators { PERCENTILES } else { RATES };
            blocks.extend([Block::Heading(format!("{family:?}")), Block::Table(figure_table(&measured, columns))]);
        }
    }
    blocks.extend(stops(results));
    let written = blocks.into_iter().map(|block| match (block, as_markdown) {
        (Block::Heading(text), true) => format!("### {text}\n"),
        (Block::Table(table), true) => table.to_markdown(),
        (Block::Remark(text), true) => format!("{}\n", escape_markdown(&text)),
        (Block::Table(table), false) => table.to_terminal(),
        (Block::Heading(text) | Block::Remark(text), false) => format!("{}\n", text::single_line(&text)),
    });
    written.collect::<Vec<_>>().join("\n")
}

fn figure_table(results: &[&CaseResult], columns: &[Column]) -> Table {
    let figures: Vec<_> = results.iter().map(|result| result.figures()).collect();
    let columns: Vec<&Column> =
        columns.iter().filter(|(_, name)| figures.iter().flatten().any(|figure| figure.name == *name)).collect();
    let headings: Vec<_> = [("Case", Align::Left)]
        .into_iter()
        .chain(columns.iter().map(|(heading, _)| (*heading, Align::Right)))
        .collect();
    let mut table = Table::new(&headings);
    for (result, figures) in results.iter().zip(&figures) {
        let cell = |(_, name): &&Column| {
            figures
                .iter()
                .find(|figure| figure.name == *name)
                .map(|figure| display::quantity(figure.value, &figure.unit))
                .unwrap_or_default()
        };
        table.push([result.name.clone()].into_iter().chain(columns.iter().map(cell)).collect());
    }
    table
}

/// A table for each sampler, comparing its two implementations. The results that it shows are removed from `results`.
fn sampler_tables(results: &mut Vec<&CaseResult>) -> Vec<Block> {
    let mut blocks = Vec::new();
    for &sampler in Sampler::ALL {
        let headings = ["Batch Size", "Drop Last", "Original (s)", "New (s)", "Speedup"];
        let (mut table, before) = (Table::new(&headings.map(|heading| (heading, Align::Right))), results.len());
        for batching in samplers::batchings() {
            let names = [Implementation::Original, Implementation::New]
                .map(|label| format!("{}/{label}", samplers::group(sampler, batching)));
            let seconds = |name: &String| {
                Some(results.iter().find(|result| result.name == *name)?.outcome.as_ref().ok()?.median_ns() / 1e9)
            };
            let [Some(original), Some(new)] = names.each_ref().map(seconds) else { continue };
            table.push(vec![
                batching.size.to_string(),
                if batching.drop_last { "True" } else { "False" }.to_owned(),
                format!("{original:.7}"),
                format!("{new:.7}"),
                format!("{:.2}%", (original - new) / original * 100.0),
            ]);
            results.retain(|result| !names.contains(&result.name));
        }
        if results.len() < before {
            let remark = "In this table only, Speedup is (original − new) ÷ original.".to_owned();
            blocks.extend([Block::Heading(format!("Samplers: {sampler}")), Block::Table(table), Block::Remark(remark)]);
        }
    }
    blocks
}

/// A remark for each failure, and one for each distinct reason for skipping.
fn stops(results: &[CaseResult]) -> Vec<Block> {
    let mut skips: Vec<(&str, Vec<&str>)> = Vec::new();
    let mut failures = Vec::new();
    for result in results {
        match &result.outcome {
            Ok(_) => {}
            Err(Stop::Failed(reason)) => failures.push(Block::Remark(format!("{} failed: {reason}", result.name))),
            Err(Stop::Skipped(reason)) => match skips.iter_mut().find(|(known, _)| known == reason) {
                Some((_, names)) => names.push(&result.name),
                None => skips.push((reason, vec![&result.name])),
            },
        }
    }
    let skips = skips.into_iter().map(|(reason, names)| match names[..] {
        [name] => format!("{name} skipped: {reason}"),
        _ => format!("{} cases skipped: {reason}", names.len()),
    });
    skips.map(Block::Remark).chain(failures).collect()
}
