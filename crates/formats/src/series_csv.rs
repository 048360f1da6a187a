//! A `commit,value` series, as `photofinish changes` reads it.

use std::path::Path;

use photofinish_core::text;

use crate::collector::Collector;
use crate::error::{ParseError, Result};
use crate::{ReadError, files, input, numbers};

const MAX_ROWS: usize = 1_000_000;
/// A spreadsheet may put a title above the header.
const MOST_LINES_ABOVE: usize = 10;
const NO_VALUE: [&str; 7] = ["", "na", "n/a", "#n/a", "null", "none", "-"];
/// What spreadsheets call a row that sums the others up.
const SUMMARIES: [&str; 14] = [
    "total",
    "totals",
    "subtotal",
    "grand total",
    "sum",
    "average",
    "avg",
    "mean",
    "median",
    "min",
    "max",
    "minimum",
    "maximum",
    "count",
];

#[derive(Debug, Default, PartialEq)]
pub struct SeriesFile {
    /// The rows that have a value.
    pub rows: Vec<SeriesRow>,
    pub warnings: Vec<String>,
}

#[derive(Debug, PartialEq)]
pub struct SeriesRow {
    /// The row's position under the header, from 0. Rows with no value count, and empty lines do not.
    pub index: usize,
    pub commit: String,
    pub value: f64,
}

struct Header {
    /// The number of lines up to and including the header.
    lines: usize,
    delimiter: char,
    width: usize,
    commit: Option<usize>,
    value: usize,
}

pub fn read_series(path: &Path) -> Result<SeriesFile, ReadError> {
    files::bytes(path).and_then(|bytes| read(&bytes)).map_err(|fault| fault.in_file(path.display()))
}

fn read(bytes: &[u8]) -> Result<SeriesFile> {
    let text = input::clean_table(bytes, &mut Collector::default())?;
    let header = find_header(&text)?;
    let mut reader = csv::ReaderBuilder::new();
    reader.delimiter(header.delimiter as u8).has_headers(false).flexible(true).trim(csv::Trim::All);
    let body = text.splitn(header.lines + 1, '\n').nth(header.lines).unwrap_or_default();

    let (mut file, mut gaps, mut summaries, mut last_line) = (SeriesFile::default(), Vec::new(), Vec::new(), 0);
    for record in reader.from_reader(body.as_bytes()).records() {
        let record = record.map_err(ParseError::new)?;
        let line = header.lines + record.position().map_or(1, |position| position.line() as usize);
        let index = file.rows.len() + gaps.len();
        if record.iter().all(str::is_empty) {
            continue;
        } else if record.get(header.commit.unwrap_or(0)).into_iter().chain(record.get(0)).any(names_a_summary) {
            summaries.push(line);
            continue;
        } else if index == MAX_ROWS {
            return Err(ParseError::at(line, format!("the limit is {MAX_ROWS} rows")));
        } else if record.iter().skip(header.width).any(|cell| !cell.is_empty()) {
            return Err(ParseError::at(line, "it has more cells than the header; put a number with a comma in quotes"));
        }
        let written = record.get(header.value).ok_or_else(|| ParseError::at(line, "the row ends before its value"))?;
        // Semicolons are used where the comma is the decimal sign.
        let decimal = (header.delimiter == ';').then(|| written.replace(',', ".").parse().ok()).flatten();
        match decimal.or_else(|| numbers::parse(written)) {
            Some(value) if value.is_finite() => {
                let commit = header.commit.and_then(|column| record.get(column)).unwrap_or_default().to_owned();
                file.rows.push(SeriesRow { index, commit, value });
                last_line = line;
            }
            None if !NO_VALUE.contains(&written.to_lowercase().as_str()) => {
                return Err(ParseError::at(line, format!("{:?} is not a number", text::shorten(written, 40))));
            }
            _ => gaps.push(line),
        }
    }
    if ends_with_its_sum(&file.rows) {
        file.rows.pop();
        summaries.push(last_line);
    }
    if let Some(first) = summaries.iter().min() {
        let rows = text::count(summaries.len(), "row");
        file.warnings.push(format!("{rows} left out as a total or another summary, from line {first}"));
    }
    if let Some(first) = gaps.first() {
        file.warnings
            .push(format!("{} left out for want of a value, from line {first}", text::count(gaps.len(), "row")));
    }
    if file.rows.is_empty() { Err(ParseError::new("it holds no values")) } else { Ok(file) }
}

fn names_a_summary(cell: &str) -> bool {
    SUMMARIES.iter().any(|name| name.eq_ignore_ascii_case(cell.trim_end_matches([':', ' '])))
}

/// A total may have no label, or one in another language. Among few values, such a sum could be chance.
fn ends_with_its_sum(rows: &[SeriesRow]) -> bool {
    let Some((last, others)) = rows.split_last() else { return false };
    let sum: f64 = others.iter().map(|row| row.value).sum();
    others.iter().filter(|row| row.value > 0.0).count() >= 8 && (last.value / sum - 1.0).abs() < 1e-3
}

fn find_header(text: &str) -> Result<Header> {
    let mut lines = (1..).zip(text.lines().take(MOST_LINES_ABOVE));
    let found = lines.find_map(|(lines, line)| {
        [',', ';', '\t', '|'].into_iter().find_map(|delimiter| {
            let cells: Vec<&str> = line.split(delimiter).map(|cell| cell.trim().trim_matches('"').trim()).collect();
            let column = |name: &str| cells.iter().position(|cell| cell.eq_ignore_ascii_case(name));
            Some(Header { lines, delimiter, width: cells.len(), commit: column("commit"), value: column("value")? })
        })
    });
    found.ok_or_else(|| {
        ParseError::at(1, "it needs the header `commit,value`, and then a row for each commit, oldest first")
    })
}
