//! The table of formats, and how the one in a file is recognised.

use std::str::FromStr;

use crate::collector::Collector;
use crate::error::{ParseError, Result};
use crate::json::{self, Document, Outline};
use crate::{FormatName, Options, Parsed, ReadError, console, input};

pub struct Format {
    pub name: &'static str,
    reader: Reader,
}

pub(crate) enum Reader {
    /// A JSON format, recognised by its keys. The first in [`FORMATS`] that fits is used.
    Json(fn(&Outline<'_>) -> bool, fn(&Document<'_>, &mut Collector) -> Result<()>),
    /// A console format, recognised by its lines. One log can hold several, as that of `cargo bench` does.
    Console(fn(&str) -> bool, fn(&str, &mut Collector) -> Result<()>),
}

const fn format(name: &'static str, reader: Reader) -> Format {
    Format { name, reader }
}

pub static FORMATS: [Format; 18] = [
    format("pytest-benchmark", Reader::Json(json::pytest_benchmark::fits, json::pytest_benchmark::read)),
    format("pytest-codspeed", Reader::Json(json::pytest_codspeed::fits, json::pytest_codspeed::read)),
    format("nvbench", Reader::Json(json::nvbench::fits, json::nvbench::read)),
    format("google-benchmark", Reader::Json(json::google_benchmark::fits, json::google_benchmark::read)),
    format("photofinish", Reader::Json(json::own::fits, json::own::read)),
    format("asv", Reader::Json(json::asv::fits, json::asv::read)),
    format("hyperfine", Reader::Json(json::hyperfine::fits, json::hyperfine::read)),
    format("vitest", Reader::Json(json::vitest::fits, json::vitest::read)),
    format("benchmarkdotnet", Reader::Json(json::benchmarkdotnet::fits, json::benchmarkdotnet::read)),
    format("jmh", Reader::Json(json::jmh::fits, json::jmh::read)),
    format("custom", Reader::Json(json::custom::fits, json::custom::read)),
    format("opperf", Reader::Json(json::opperf::fits, json::opperf::read)),
    format("bmf", Reader::Json(json::bmf::fits, json::bmf::read)),
    format("go", Reader::Console(console::go::fits, console::go::read)),
    format("criterion", Reader::Console(console::criterion::fits, console::criterion::read)),
    format("libtest", Reader::Console(console::libtest::fits, console::libtest::read)),
    format("divan", Reader::Console(console::divan::fits, console::divan::read)),
    format("catch2", Reader::Console(console::catch2::fits, console::catch2::read)),
];

pub(crate) const OTHER_NAMES: [(&str, &str); 9] = [
    ("criterion-text", "criterion"),
    ("criterion-dir", "criterion"),
    ("criterion-bencher", "libtest"),
    ("go-bench", "go"),
    ("go-json", "go"),
    ("gab-custom", "custom"),
    ("mxnet-opperf", "opperf"),
    ("bencher", "bmf"),
    ("results", "photofinish"),
];

pub(crate) fn format_names() -> String {
    FORMATS.iter().map(|format| format.name).collect::<Vec<_>>().join(", ")
}

/// Reads results from memory. `name` is used only in error messages.
pub fn read_bytes(name: &str, bytes: &[u8], options: Options) -> Result<Parsed, ReadError> {
    let mut collector = Collector::new(options);
    read_into(bytes, &mut collector).and_then(|()| collector.finish()).map_err(|fault| fault.in_file(name))
}

pub(crate) fn read_into(bytes: &[u8], out: &mut Collector) -> Result<()> {
    let text = input::clean(bytes, out)?;
    let wanted = out.options.format.map(|named| named.0);
    let candidates = || FORMATS.iter().filter(move |format| wanted.is_none_or(|name| name == format.name));
    let mut found = None;
    let mut damaged = None;
    // Each line of `go test -json` is a JSON document, so the scan is skipped and Go's reader gets them all.
    let is_go_json = candidates().any(|format| format.name == "go") && console::go::is_json(&text);
    for document in json::documents(if is_go_json { "" } else { &text }) {
        let reader = candidates().find_map(|format| match format.reader {
            Reader::Json(fits, read) if fits(&document.outline) => Some((format.name, read)),
            _ => None,
        });
        match (reader, &document.damage, &found) {
            (Some(_), Some(damage), _) => return Err(damage.clone()),
            (Some(_), None, Some((Document { line: first, .. }, _))) => {
                let cause = format!("a second set of results starts here, after one on line {first}; give each a file");
                return Err(ParseError::at(document.line, cause));
            }
            (Some(reader), None, None) => found = Some((document, reader)),
            // A file can be cut off before the keys that would tell its format.
            (None, Some(damage), _) if damaged.is_none() || document.runs_to_the_end => {
                damaged = Some((damage.clone(), document.runs_to_the_end));
            }
            (None, ..) => {}
        }
    }
    // Console formats are sought only outside the JSON, since a name inside it may look like a console line.
    let span = found.as_ref().map_or(0..0, |(document, _)| document.span.clone());
    let around = [&text[..span.start], &text[span.end..]].map(input::with_plain_spaces);
    let in_console: Vec<_> = (candidates())
        .filter_map(|format| match format.reader {
            Reader::Console(fits, read) if around.iter().any(|part| !part.trim().is_empty() && fits(part)) => {
                Some((format.name, read))
            }
            _ => None,
        })
        .collect();
    match (found, in_console.first(), damaged) {
        (Some((document, (one, _))), Some((other, _)), _) => Err(ParseError::at(
            document.line,
            format!("it holds both {one} and {other} results; choose one with --from"),
        )),
        (Some(_), None, Some((damage, true))) | (None, None, Some((damage, _))) => Err(damage),
        (Some((document, (name, read))), None, _) => {
            out.begin(name);
            read(&document, out)
        }
        (None, Some(_), _) => in_console.iter().try_for_each(|(name, read)| {
            out.begin(name);
            // With no document, all the text comes after the empty span.
            read(&around[1], out)
        }),
        (None, None, None) => Err(ParseError::new(why_unknown(&text, wanted))),
    }
}

pub(crate) fn why_unknown(text: &str, wanted: Option<&str>) -> String {
    let has = |sign: &str| text.contains(sign);
    if has("window.BENCHMARK_DATA") || has("\"photofinish_export\"") {
        "this is a whole history: `photofinish import` reads it".to_owned()
    } else if has("Benchmark ") && has(" Iterations") && has("CPU") {
        "this is Google Benchmark's table: run it with --benchmark_out=FILE, and pass that".to_owned()
    } else if has("Name (time in ") {
        "this is pytest-benchmark's table: run it with --benchmark-json=FILE, and pass that".to_owned()
    } else if has("test result: ") || has("\nPASS\n") || text.starts_with("PASS\n") {
        "it holds no benchmark results: no benchmark ran".to_owned()
    } else if let Some(wanted) = wanted {
        format!("it holds no results in the format {wanted}")
    } else {
        let (index, first) = text.lines().enumerate().find(|(_, line)| !line.trim().is_empty()).unwrap_or_default();
        let first = photofinish_core::text::one_line(first.trim(), 60);
        format!("its format is unknown (line {} is {first:?}). These are read: {}", index + 1, format_names())
    }
}

impl FromStr for FormatName {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let name = OTHER_NAMES.iter().find(|(other, _)| *other == name).map_or(name, |(_, name)| name);
        (FORMATS.iter().find(|format| format.name == name).map(|format| Self(format.name)))
            .ok_or_else(|| format!("no format is named {name:?}; choose from {}", format_names()))
    }
}
