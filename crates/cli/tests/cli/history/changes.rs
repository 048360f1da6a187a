//! `photofinish changes`.

use std::process::{Command, Output};

use serde_json::{Value, json};

use crate::{PROGRAM, assert_has};

fn changes(content: impl AsRef<[u8]>) -> Output {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, content).unwrap();
    Command::new(PROGRAM).args(["changes", "--format", "json"]).arg(file.path()).output().unwrap()
}

fn series(row: impl Fn(usize, &str) -> String) -> String {
    (0..20).map(|index| row(index, if index < 12 { "1.5" } else { "3.125" })).collect()
}

#[test]
fn a_series_reads_alike_however_it_is_saved() {
    let plain = format!("commit,value\n{}", series(|index, value| format!("c{index},{value}\n")));
    let german = series(|index, value| format!("{};\"c{index}\"\r\n", value.replace('.', ",")));
    let utf16: Vec<u8> = format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in
        [plain.into_bytes(), format!("\u{feff}Timings\r\n\r\nValue;Commit\r\n{german};\r\n").into_bytes(), utf16]
    {
        let found: Value = serde_json::from_slice(&changes(content).stdout).unwrap();
        assert_eq!(found, json!({"change_points": [{"index": 12, "commit": "c12", "before": 1.5, "after": 3.125}]}));
    }
}

#[test]
fn a_row_with_no_value_keeps_its_index_and_gets_a_warning() {
    let output = changes(format!("commit,value\nfirst,NaN\n{}", series(|index, value| format!("c{index},{value}\n"))));
    assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["change_points"][0]["index"], 13);
    assert_has(String::from_utf8_lossy(&output.stderr), "1 row left out for want of a value, from line 2");
}

#[test]
fn a_bad_file_is_refused_with_the_place() {
    for (content, cause) in [
        ("commit,value\na,1\nb,fast\n", "line 3: \"fast\" is not a number"),
        ("commit,value\na,1,5\n", "line 2: it has more cells than the header"),
        ("a,1\nb,2\n", "needs the header `commit,value`"),
        ("commit,value\n", "it holds no values"),
    ] {
        let output = changes(content);
        assert_eq!((output.status.code(), &output.stdout[..]), (Some(2), &[][..]));
        assert_has(String::from_utf8_lossy(&output.stderr), cause);
    }
}

#[test]
fn a_spreadsheets_total_is_no_point() {
    // With it, the last level would have the five points that a step needs.
    let rows: String = (0..16).map(|index| format!("c{index},{}\n", if index < 12 { 10 } else { 50 })).collect();
    for total in ["Total,320", "AVERAGE:,50", ",320", "Summe,320.0"] {
        let output = changes(format!("commit,value\n{rows}{total}\n"));
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["change_points"], json!([]), "{total}");
        assert_has(
            String::from_utf8_lossy(&output.stderr),
            "1 row left out as a total or another summary, from line 18",
        );
    }
    assert!(changes(format!("commit,value\n{rows}c16,50\n")).stderr.is_empty());
}
