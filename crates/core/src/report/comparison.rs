//! A comparison as text, for a terminal or for Markdown.

use std::collections::HashSet;
use std::fmt::Write;

use super::{Align, Table, escape_markdown};
use crate::comparison::{Comparison, Row, SuiteSummary};
use crate::model::{PEAK_MEMORY, Problem};
use crate::profile::ProfiledFunction;
use crate::stats::verdict::Status;
use crate::{display, text};

const SHOWN_CAUSES: usize = 3;
pub(super) const VARIANTS_TITLE: &str = "Variants on head, each against the first of its group:";

pub fn terminal(comparison: &Comparison) -> String {
    let mut out = format!("{}\n\n", text::single_line(&subject(comparison)));
    if !comparison.benchmarks.is_empty() {
        out += &table(comparison, comparison.benchmarks.iter()).to_terminal();
        out.push('\n');
    }
    if let Some(table) = variants(comparison) {
        let _ = writeln!(out, "{VARIANTS_TITLE}\n{}", table.to_terminal());
    }
    for (title, log) in details(comparison) {
        let _ = writeln!(out, "{}", text::single_line(&title));
        for line in text::printable(log).lines() {
            let _ = writeln!(out, "    {line}");
        }
        out.push('\n');
    }
    let _ = writeln!(out, "{}: {}", comparison.title(), text::single_line(&comparison.headline));
    out
}

pub fn markdown(comparison: &Comparison) -> String {
    let mut out = format!(
        "### {}: {}\n\n{}\n",
        comparison.title(),
        escape_markdown(&comparison.headline),
        escape_markdown(&subject(comparison))
    );
    let (untouched, others): (Vec<&Row>, Vec<&Row>) =
        comparison.benchmarks.iter().partition(|row| row.status == Status::Untouched);
    if !others.is_empty() {
        let _ = write!(out, "\n{}", table(comparison, others.into_iter()).to_markdown());
    }
    if !untouched.is_empty() {
        let count = untouched.len();
        let rows = table(comparison, untouched.into_iter()).to_markdown();
        let _ = write!(out, "\n<details><summary>{count} untouched</summary>\n\n{rows}\n</details>\n");
    }
    if let Some(table) = variants(comparison) {
        let _ = write!(out, "\n{VARIANTS_TITLE}\n\n{}", table.to_markdown());
    }
    for (title, log) in details(comparison) {
        out += &note(&title, log);
    }
    out
}

/// A table of some rows, with their notes. A comparison that is too large to hold is written as a series of these.
pub fn markdown_of_rows(comparison: &Comparison, rows: &[Row]) -> String {
    let notes = row_details(comparison, rows).into_iter().map(|(title, log)| note(&title, log));
    format!("\n{}{}", table(comparison, rows.iter()).to_markdown(), notes.collect::<String>())
}

pub(super) fn note(title: &str, log: &str) -> String {
    // A title that began a list would take the log in as its own Markdown.
    let guard = if title.starts_with(char::is_alphabetic) { "" } else { "&#8288;" };
    let mut out = format!("\n{guard}{}\n", escape_markdown(title));
    if !log.is_empty() {
        // Indented code has no closing fence that a log could contain.
        out.push('\n');
        for line in text::printable(log).lines() {
            let _ = writeln!(out, "    {line}");
        }
    }
    out
}

pub(super) fn subject(comparison: &Comparison) -> String {
    let testbed = comparison.suites.iter().find_map(|suite| suite.testbed.as_ref());
    let testbed = testbed.map(|testbed| format!(" on {testbed}")).unwrap_or_default();
    format!("{} against {}{testbed}, threshold {}", comparison.head, comparison.base, comparison.threshold)
}

fn label(comparison: &Comparison, row: &Row) -> String {
    let differs = |part: fn(&SuiteSummary) -> Option<&String>| {
        !comparison.suites.iter().filter_map(part).is_sorted_by(|a, b| a == b)
    };
    let suite = differs(|suite| Some(&suite.name)).then(|| format!("{}: ", row.suite));
    let testbed = differs(|suite| suite.testbed.as_ref()).then(|| format!(" on {}", row.testbed));
    format!("{}{}{}", suite.unwrap_or_default(), row.title(), testbed.unwrap_or_default())
}

pub(super) fn table<'a>(comparison: &Comparison, rows: impl Iterator<Item = &'a Row>) -> Table {
    labelled_table(rows, |row| label(comparison, row))
}

pub(super) fn labelled_table<'a>(rows: impl Iterator<Item = &'a Row>, label: impl Fn(&Row) -> String) -> Table {
    let memory = |row: &Row| row.other_metrics.iter().find(|metric| metric.name == PEAK_MEMORY)?.values();
    let rows: Vec<&Row> = rows.collect();
    let has_memory = rows.iter().any(|row| memory(row).is_some());
    let has_pairs = rows.iter().any(|row| row.method.is_paired());
    let mut columns = vec![
        ("Status", Align::Left),
        ("Change", Align::Right),
        ("90% interval", Align::Right),
        ("Base", Align::Right),
        ("Head", Align::Right),
    ];
    columns.extend(has_pairs.then_some(("Pairs", Align::Right)));
    columns.extend(has_memory.then_some(("Peak memory", Align::Right)));
    columns.push(("Benchmark", Align::Left));
    let mut table = Table::new(&columns);
    for row in rows {
        let [base, head] = row.quantities();
        let mut cells = vec![
            row.status.name().to_owned(),
            row.display.clone().unwrap_or_default(),
            row.interval.map(|interval| display::interval(interval, &row.unit)).unwrap_or_default(),
            base,
            head,
        ];
        cells.extend(has_pairs.then(|| if row.pairs == 0 { String::new() } else { row.pairs.to_string() }));
        cells.extend(has_memory.then(|| memory(row).unwrap_or_default()));
        cells.push([vec![label(row)], row.remarks()].concat().join(" · "));
        table.push(cells);
        beneath(row).iter().for_each(|text| table.push_beneath(text));
    }
    table
}

/// What the row's profile says. A harness that can never have one is not worth a line on each row.
fn beneath(row: &Row) -> Vec<String> {
    let causes: Vec<String> = row.causes().take(SHOWN_CAUSES).map(ProfiledFunction::summary).collect();
    match (&row.profile, &row.profile_note) {
        (Some(_), _) if causes.is_empty() => vec!["no function differs by more than the sampling error".to_owned()],
        (None, Some(note)) if row.obstacle_to_profile().is_none() => vec![format!("no profile: {note}")],
        _ => causes,
    }
}

pub(super) fn variants(comparison: &Comparison) -> Option<Table> {
    let mut rows = comparison.suites.iter().flat_map(|suite| &suite.variants).peekable();
    rows.peek()?;
    let mut table = Table::new(&[
        ("Change", Align::Right),
        ("90% interval", Align::Right),
        ("Reference", Align::Right),
        ("Variant", Align::Right),
        ("Group", Align::Left),
    ]);
    for row in rows {
        let [reference, variant] = row.quantities();
        table.push(vec![
            row.display.clone(),
            row.interval.map(|interval| display::interval(interval, "ns")).unwrap_or_default(),
            format!("{} {reference}", row.reference),
            format!("{} {variant}", row.variant),
            row.group.clone(),
        ]);
    }
    Some(table)
}

/// Everything that does not fit a cell: a line, and the log that goes under it.
pub(super) fn details(comparison: &Comparison) -> Vec<(String, &str)> {
    let suites = comparison.suites.iter().flat_map(suite_details);
    let on_rounds = comparison.remark_on_rounds().map(|remark| (remark, ""));
    suites.chain(on_rounds).chain(row_details(comparison, &comparison.benchmarks)).collect()
}

fn row_details<'a>(comparison: &Comparison, rows: &'a [Row]) -> Vec<(String, &'a str)> {
    // A base that is broken as a whole is explained once, with its suite.
    let is_explained = |row: &Row| {
        let has_no_base = |suite: &SuiteSummary| suite.base_problem.is_some() && suite.substitute_base.is_none();
        row.base_is_broken && comparison.suites.iter().any(|suite| suite.name == row.suite && has_no_base(suite))
    };
    let notes = rows.iter().filter(|row| !is_explained(row)).filter_map(|row| {
        Some((format!("{}: {}", label(comparison, row), row.note.as_ref()?), row.log.as_deref().unwrap_or("")))
    });
    let flagged = rows.iter().filter(|row| row.status == Status::Regression);
    let causes = flagged.filter(|row| !row.changed_functions.is_empty()).map(|row| {
        (
            format!("{}: it ran these changed functions: {}", label(comparison, row), row.changed_functions.join(", ")),
            "",
        )
    });
    // One function often serves many rows, and its difference is shown once.
    let mut shown = HashSet::new();
    let edits = rows.iter().filter_map(|row| {
        let diff = row.function_diff.as_deref().filter(|diff| shown.insert(*diff))?;
        Some((format!("{}: its own function changed", label(comparison, row)), diff))
    });
    notes.chain(causes).chain(edits).collect()
}

fn suite_details(suite: &SuiteSummary) -> Vec<(String, &str)> {
    let name = &suite.name;
    let mut details: Vec<_> = suite.remarks.iter().map(|remark| (format!("Suite {name}: {remark}"), "")).collect();
    if let Some(Problem { message, log }) = &suite.problem {
        details.push((format!("Suite {name}: {message}"), log.as_str()));
    }
    if let Some(Problem { message, log }) = &suite.base_problem {
        details.push((format!("Suite {name}: base is broken: {message}"), log.as_str()));
    }
    if !suite.package_differences.is_empty() {
        let packages: Vec<String> = suite.package_differences.iter().map(ToString::to_string).collect();
        details.push((format!("Suite {name}: packages differ: {}", packages.join(", ")), ""));
    }
    details
}
