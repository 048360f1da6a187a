//! Our export: JSON Lines, which hold everything, and CSV, for a spreadsheet.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;

use encoding_rs::Encoding;
use photofinish_core::model::archive::StoredRun;
use photofinish_core::model::{Metric, Outcome};
use photofinish_core::text::csv_cell;
use serde::{Deserialize, Serialize};

use super::model::History;
use crate::collector::Collector;
use crate::error::{ParseError, Result};
use crate::{MAX_FILE_BYTES, input};

const VERSION: u32 = 1;

/// An export's first and last lines. The last has the count of runs, which reveals a file cut off between lines.
#[derive(Serialize, Deserialize)]
struct Marker {
    photofinish_export: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    runs: Option<usize>,
}

pub struct JsonLinesWriter<W: Write> {
    out: W,
    count: usize,
}

impl<W: Write> JsonLinesWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut writer = Self { out, count: 0 };
        writer.line(&Marker { photofinish_export: VERSION, runs: None })?;
        Ok(writer)
    }

    pub fn write(&mut self, run: &StoredRun) -> io::Result<()> {
        self.count += 1;
        self.line(run)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.line(&Marker { photofinish_export: VERSION, runs: Some(self.count) })?;
        self.out.flush()
    }

    fn line(&mut self, value: &impl Serialize) -> io::Result<()> {
        serde_json::to_writer(&mut self.out, value)?;
        self.out.write_all(b"\n")
    }
}

fn start_of(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    // Only a plain file is peeked at, since reading a pipe would consume its start.
    if path.is_file() {
        let _ = File::open(path).and_then(|file| file.take(200).read_to_end(&mut start));
    }
    start
}

pub(super) fn is_at(path: &Path) -> bool {
    encoding_rs::UTF_8.decode(&start_of(path)).0.contains("\"photofinish_export\"")
}

/// Reads an export line by line, since it can be larger than [`MAX_FILE_BYTES`].
pub(super) fn read(path: &Path) -> Result<History> {
    let unreadable = |error| ParseError::new(format!("cannot read it: {error}"));
    if Encoding::for_bom(&start_of(path)).is_some() {
        let bytes = crate::files::bytes(path)?;
        return read_lines(input::clean(&bytes, &mut Collector::default())?.as_bytes());
    }
    read_lines(BufReader::new(File::open(path).map_err(unreadable)?))
}

fn read_lines(mut reader: impl BufRead) -> Result<History> {
    let mut history = History::default();
    let (mut line, mut number, mut since_marker, mut is_whole) = (String::new(), 0, 0, false);
    loop {
        line.clear();
        number += 1;
        match reader.by_ref().take(MAX_FILE_BYTES as u64 + 1).read_line(&mut line) {
            Err(error) => return Err(ParseError::at(number, format!("cannot read it: {error}"))),
            Ok(0) if is_whole => return Ok(history),
            Ok(0) => return Err(ParseError::cut_off(number - 1, "the line that ends an export is missing")),
            Ok(length) if length > MAX_FILE_BYTES => return Err(input::too_large().or_at(number)),
            Ok(_) if line.trim().is_empty() => continue,
            Ok(_) => {}
        }
        let refuse = |error: serde_json::Error| match error.is_eof() {
            true => ParseError::cut_off(number, "this line does not end"),
            false => ParseError::at(number, error.to_string().replace(" at line 1 ", " at ")),
        };
        if line.len() > 200 || !line.contains("\"photofinish_export\"") {
            history.runs.push(serde_json::from_str(&line).map_err(refuse)?);
            (since_marker, is_whole) = (since_marker + 1, false);
            continue;
        }
        match serde_json::from_str(&line).map_err(refuse)? {
            Marker { photofinish_export: version, .. } if version > VERSION => {
                let cause = format!("a newer Photofinish wrote it (version {version}); upgrade this one");
                return Err(ParseError::at(number, cause));
            }
            Marker { runs, .. } if runs.unwrap_or(0) != since_marker => {
                let stated = runs.map_or("no count".to_owned(), |count| count.to_string());
                let cause = format!("{since_marker} runs come before this line, which has {stated}");
                return Err(ParseError::at(number, cause));
            }
            Marker { runs, .. } => (since_marker, is_whole) = (0, runs.is_some()),
        }
    }
}

/// A line for each metric, or one for a benchmark that has none.
pub struct CsvWriter<W: Write>(csv::Writer<W>);

impl<W: Write> CsvWriter<W> {
    pub fn new(out: W) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(out);
        let header =
            "commit,measured_at,branch,pull_request,suite,testbed,benchmark,status,metric,unit,better,value,samples";
        writer.write_record(header.split(',')).map_err(as_io)?;
        Ok(Self(writer))
    }

    pub fn write(&mut self, run: &StoredRun) -> io::Result<()> {
        let place = [
            run.commit.to_string(),
            run.measured_at.to_rfc3339_opts(chrono::SecondsFormat::Secs, true),
            csv_cell(run.branch.as_deref().unwrap_or_default()),
            run.pull_request.map(|number| number.to_string()).unwrap_or_default(),
            csv_cell(&run.suite),
            csv_cell(&run.testbed.to_string()),
        ];
        for benchmark in &run.run.benchmarks {
            let status = match benchmark.outcome {
                Outcome::Ok => "ok",
                Outcome::Skipped { .. } => "skipped",
                Outcome::Failed(_) => "failed",
            };
            let named = [csv_cell(&benchmark.name), status.to_owned()];
            for figures in
                benchmark.metrics.iter().map(cells).chain(benchmark.metrics.is_empty().then(Default::default))
            {
                self.0.write_record(place.iter().chain(&named).chain(&figures)).map_err(as_io)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn cells(metric: &Metric) -> [String; 5] {
    [
        csv_cell(&metric.name),
        csv_cell(&metric.unit),
        metric.better.name().to_owned(),
        metric.value().map(|value| value.to_string()).unwrap_or_default(),
        metric.samples.values().map(Vec::len).sum::<usize>().to_string(),
    ]
}

/// Keeps the I/O error's kind, so that the caller can recognise a broken pipe.
fn as_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
