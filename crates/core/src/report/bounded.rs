//! A comparison as Markdown that fits a number of bytes. The worst rows are the last to go.

use std::fmt::Write;

use super::comparison::{VARIANTS_TITLE, details, note, subject, table, variants};
use super::escape_markdown;
use crate::comparison::{Comparison, Row, RowKind};
use crate::stats::verdict::Status;
use crate::text;

/// Room for the `<details>` tags and the lines that say what is left out.
const RESERVED_BYTES: usize = 600;
const MOST_LOG_BYTES: usize = 1500;

/// No row of a table is shorter than this.
const LEAST_ROW_BYTES: usize = 30;

/// How many rows of each status [`markdown_within`] may need, so that the others need not be read.
pub const fn rows_within(limit: usize) -> usize {
    limit / LEAST_ROW_BYTES
}

pub const ADVISORY_REMARK: &str = "The config makes this check advisory, so it does not block the merge.";

pub fn markdown_within(comparison: &Comparison, limit: usize) -> String {
    let mut out = format!(
        "### {}: {}\n\n{}\n",
        comparison.title(),
        escape_markdown(&text::shorten(&comparison.headline, 600)),
        escape_markdown(&text::shorten(&subject(comparison), 600))
    );
    for given in comparison.acknowledgements.iter().rev().take(3) {
        let line = format!("Acknowledged by {} at {}: {}", given.by, given.commit.short(), given.reason);
        let _ = write!(out, "\n{}\n", escape_markdown(&line));
    }
    let mut room = limit.saturating_sub(out.len() + RESERVED_BYTES);
    let has_changed = |kind: RowKind| {
        matches!(kind.status, Status::Regression | Status::Failed | Status::Improvement)
            || kind.is_skipped_on_head_alone
    };
    let (mut changed, rest): (Vec<&Row>, Vec<&Row>) =
        comparison.benchmarks.iter().partition(|row| has_changed(RowKind::of(row)));
    let tally = comparison.tally();
    let (changed_count, rest_count) = (tally.count(has_changed), tally.count(|kind| !has_changed(kind)));
    changed.sort_by_key(|row| (row.status == Status::Improvement, row.acknowledged_by.is_some()));

    let notes = notes(comparison, room / 8);
    room = room.saturating_sub(notes.len());
    let changed_rows = rows(comparison, &changed, changed_count, &mut room);
    let variants = variants(comparison).map(|table| format!("\n{VARIANTS_TITLE}\n\n{}", table.to_markdown()));
    let variants = variants.filter(|text| text.len() <= room / 2).unwrap_or_default();
    room -= variants.len();
    out += &[changed_rows, notes, variants].concat();
    if rest_count > 0 {
        let count = text::count(rest_count, if changed_count == 0 { "row" } else { "other row" });
        let _ = write!(
            out,
            "\n<details><summary>{count}</summary>\n{}\n</details>\n",
            rows(comparison, &rest, rest_count, &mut room)
        );
    }
    out
}

/// `rows` are the first of `total`.
fn rows(comparison: &Comparison, rows: &[&Row], total: usize, room: &mut usize) -> String {
    let most = rows_within(*room);
    let whole = table(comparison, rows.iter().copied().take(most)).shortened(400).to_markdown();
    let mut used = 0;
    let lines: Vec<&str> = (whole.split_inclusive('\n'))
        .take_while(|line| {
            used += line.len();
            used <= *room
        })
        .collect();
    let shown = lines.len().saturating_sub(2);
    let mut out = if shown == 0 { String::new() } else { format!("\n{}", lines.concat()) };
    *room = room.saturating_sub(out.len());
    if shown < total {
        // Use up the room, so that less important rows do not appear while these are left out.
        *room = 0;
        let _ = write!(out, "\nThe page has {}.\n", text::count(total - shown, "more row"));
    }
    out
}

fn notes(comparison: &Comparison, room: usize) -> String {
    let mut out = String::new();
    for (title, log) in details(comparison) {
        let note = note(&text::shorten(&title, 500), text::tail(log, MOST_LOG_BYTES));
        if out.len() + note.len() > room {
            return out + "\nThe page has more notes.\n";
        }
        out += &note;
    }
    out
}
