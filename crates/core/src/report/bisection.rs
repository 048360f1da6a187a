//! A bisection's findings as text, for a terminal or for Markdown.

use super::comparison::labelled_table;
use super::{Table, escape_markdown};
use crate::bisection::{Finding, Findings, Part};
use crate::comparison::Row;
use crate::text;

const MOST_COMMITS_NAMED: usize = 10;

pub fn bisection_on_terminal(findings: &Findings, summary: &str) -> String {
    let part = |(finding, is_gradual): (&Finding, bool)| {
        let lines: String = sentences(finding, is_gradual).map(|line| text::single_line(&line) + "\n").collect();
        format!("{lines}\n{}\n", table_of_finding(&finding.benchmarks).to_terminal())
    };
    findings.all().map(part).chain([text::single_line(summary)]).collect()
}

pub fn bisection_in_markdown(findings: &Findings, summary: &str) -> String {
    let part = |(finding, is_gradual): (&Finding, bool)| {
        let lines: String = sentences(finding, is_gradual).map(|line| escape_markdown(&line) + "\n\n").collect();
        format!("\n#### {lines}{}", table_of_finding(&finding.benchmarks).to_markdown())
    };
    [format!("### {}\n", escape_markdown(summary))].into_iter().chain(findings.all().map(part)).collect()
}

/// `2 culprits`, or `1 culprit and 1 gradual change`.
pub fn summary_of_findings(findings: &Findings) -> String {
    let counts = [(findings.culprits.len(), "culprit"), (findings.gradual.len(), "gradual change")];
    let counts: Vec<String> =
        counts.into_iter().filter(|(count, _)| *count > 0).map(|(count, noun)| text::count(count, noun)).collect();
    if counts.is_empty() { "No culprit".to_owned() } else { counts.join(" and ") }
}

pub fn table_of_finding(rows: &[Row]) -> Table {
    let has_one_suite = rows.is_sorted_by(|one, other| one.suite == other.suite);
    labelled_table(
        rows.iter(),
        |row| if has_one_suite { row.title() } else { format!("{}: {}", row.suite, row.title()) },
    )
}

/// A title, and what else must be said of the finding.
fn sentences(finding: &Finding, is_gradual: bool) -> impl Iterator<Item = String> {
    let Finding { sha, base, commits, or_one_of, subject, .. } = finding;
    let (sha, base) = (sha.short(), base.short());
    let mut others: Vec<&str> = or_one_of.iter().take(MOST_COMMITS_NAMED).map(|commit| commit.short()).collect();
    others.extend((or_one_of.len() > MOST_COMMITS_NAMED).then_some("…"));
    let culprit = format!("Culprit: {sha} {}", subject.as_deref().unwrap_or_default());
    let (title, remark) = match others.is_empty() {
        _ if is_gradual => (
            format!("Gradual: {base}..{sha}"),
            Some(format!("No single commit was confirmed, so the loss seems to be spread over these {commits}.")),
        ),
        true => (culprit, None),
        false => {
            let count = text::count(or_one_of.len(), "commit");
            (culprit, Some(format!("Or the {count} before it that could not be measured: {}.", others.join(", "))))
        }
    };
    let part = finding.part.as_ref().map(|Part { sha, subject, display }| {
        let subject = subject.as_deref().unwrap_or_default();
        format!("Of that, {display} came with {} ({subject}), which alone is no regression.", sha.short())
    });
    [title].into_iter().chain(remark).chain(part)
}
