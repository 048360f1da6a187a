//! Other trackers' histories, and our own export.

use std::fs;

use photofinish_core::model::Better;
use photofinish_core::model::archive::StoredRun;
use photofinish_formats::history::{self, CsvWriter, Defaults, JsonLinesWriter};
use serde_json::{Value, json};

use crate::{assert_has, here, sample};

fn read_file(bytes: impl AsRef<[u8]>) -> Result<Vec<StoredRun>, String> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(file.path(), bytes).unwrap();
    let defaults = Defaults { testbed: "ci".to_owned(), better: None };
    history::read(file.path(), &defaults).map(|history| history.runs).map_err(|error| error.to_string())
}

fn data_js(entries: &[(&str, Value)]) -> String {
    let entries: Vec<Value> = (entries.iter().zip(1_u8..))
        .map(|((tool, bench), day)| {
            json!({"commit": {"id": day.to_string().repeat(40)}, "date": u64::from(day) * 86_400_000, "tool": tool, "benches": [bench]})
        })
        .collect();
    format!("window.BENCHMARK_DATA = {:#};\n", json!({"entries": {"Suite": entries}}))
}

#[test]
fn data_js_gives_times_in_one_unit_and_each_tools_direction() {
    let text = data_js(&[
        ("catch2", json!({"name": "a", "value": 990, "unit": "us"})),
        ("catch2", json!({"name": "a", "value": 1.5, "unit": "ms"})),
        ("pytest", json!({"name": "a", "value": 500, "unit": "iter/sec"})),
        ("customBiggerIsBetter", json!({"name": "a", "value": 7, "unit": "points"})),
    ]);
    let runs = read_file(&text).unwrap();
    let metrics: Vec<_> = runs
        .iter()
        .map(|run| &run.run.benchmarks[0].metrics[0])
        .map(|metric| (metric.value(), metric.better))
        .collect();
    let lower = |value| (Some(value), Better::Lower);
    assert_eq!(metrics, [lower(990e3), lower(1.5e6), lower(2e6), (Some(7.0), Better::Higher)]);
    assert_has(read_file(&text[..text.len() - 20]).unwrap_err(), "cut off");
}

#[test]
fn an_asv_directory_gives_a_run_for_each_file() {
    let directory = tempfile::tempdir().unwrap();
    fs::create_dir(directory.path().join("bench-host")).unwrap();
    fs::copy(here("asv-catalog.json"), directory.path().join("benchmarks.json")).unwrap();
    fs::write(directory.path().join("bench-host/machine.json"), "{}").unwrap();
    fs::write(directory.path().join("bench-host/a.json"), sample("asv-record-samples.json")).unwrap();
    let runs = history::read(directory.path(), &Defaults::default()).unwrap().runs;
    assert_eq!((runs.len(), runs[0].testbed.to_string().as_str(), runs[0].run.benchmarks.len()), (1, "bench-host", 8));

    fs::write(directory.path().join("bench-host/b.json"), &sample("asv-no-samples.json")[..700]).unwrap();
    let error = history::read(directory.path(), &Defaults::default()).err().unwrap().to_string();
    assert_has(error, "b.json, line 1: the file is cut off");
}

#[test]
fn an_export_reads_back_and_is_refused_when_lines_are_missing() {
    let runs =
        read_file(data_js(&[0, 1].map(|value| ("go", json!({"name": "a", "value": value, "unit": "ns/op"}))))).unwrap();
    let mut bytes = Vec::new();
    let mut writer = JsonLinesWriter::new(&mut bytes).unwrap();
    runs.iter().for_each(|run| writer.write(run).unwrap());
    writer.finish().unwrap();
    let text = String::from_utf8(bytes).unwrap();
    assert_eq!(read_file(&text).unwrap(), runs);
    let from_powershell = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    assert_eq!(read_file(from_powershell.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap(), runs);

    let lines: Vec<&str> = text.lines().collect();
    assert_has(read_file(lines[..3].join("\n")).unwrap_err(), "cut off");
    assert_has(read_file([lines[0], lines[2], lines[3]].join("\n")).unwrap_err(), "line 3");
}

#[test]
fn a_name_in_csv_never_becomes_a_formula() {
    let names = ["=1+1", "+a", "-a", "@a", "a,\"b\""];
    let runs = read_file(data_js(&names.map(|name| ("go", json!({"name": name, "value": -2, "unit": "x"}))))).unwrap();
    let mut bytes = Vec::new();
    let mut writer = CsvWriter::new(&mut bytes).unwrap();
    runs.iter().for_each(|run| writer.write(run).unwrap());
    writer.finish().unwrap();
    let records: Vec<_> = csv::Reader::from_reader(&bytes[..]).into_records().map(Result::unwrap).collect();
    assert_eq!(records.iter().map(|record| &record[6]).collect::<Vec<_>>(), ["'=1+1", "'+a", "'-a", "'@a", "a,\"b\""]);
    assert_eq!(&records[0][11], "-2");
}
