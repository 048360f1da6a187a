//! What is cut off, empty, ambiguous, unknown or beyond a limit is refused, with the cause and the place.

use photofinish_formats::{MAX_FILE_BYTES, Options, read_bytes, read_path};

use crate::{assert_has, names, read, refusal, sample, samples};

#[test]
fn json_that_is_cut_anywhere_is_refused() {
    for (name, text) in samples().iter().filter(|(name, _)| name.ends_with(".json")) {
        let whole = text.trim_end();
        for end in (1..whole.len()).step_by(whole.len() / 60 + 1).filter(|end| whole.is_char_boundary(*end)) {
            let message = refusal(&whole[..end]);
            assert!(message.contains("cut off") && message.contains(", line "), "{name} to {end}: {message}");
        }
    }
}

#[test]
fn a_console_that_stops_early_is_refused() {
    for (name, before) in [
        ("go-bench-two-packages-count3.txt", "Benchmark"),
        ("go-bench-test2json.jsonl", "\"Test\":\"BenchmarkSleep\""),
        ("criterion-text-first-run.txt", "tiny                    time"),
        ("criterion-text-first-run.txt", "25 ns 2.4479"),
        ("libtest-fraction-and-commas.txt", "test hash::empty"),
        ("criterion-bencher-bencher.txt", "036 ns/iter"),
        ("divan-default.txt", "╰─ zz"),
        ("divan-default.txt", "4.21 ns"),
        ("catch2-windows-crlf.txt", "====="),
    ] {
        let text = sample(name);
        let message = refusal(&text[..text.find(before).unwrap()]);
        assert!(message.contains("cut off") && message.contains(", line "), "{name} before {before}: {message}");
    }
    assert_has(refusal("BenchmarkA 5 1 ns/op\nBenchmarkB 5 12 ns/o"), "line 2");
}

#[test]
fn gos_output_that_stops_between_two_results_is_read_with_a_warning() {
    let text = sample("go-bench-two-packages-count3.txt");
    assert!(read(&text).warnings.iter().all(|warning| !warning.contains("cut short")));
    assert_has(read(&text[..text.find("BenchmarkSleep").unwrap()]).warnings.join("\n"), "may be cut short");
}

#[test]
fn each_refusal_names_its_cause() {
    let hyperfine = sample("hyperfine-v1.20.0-named.json");
    for (text, cause) in [
        (" \n".to_owned(), "file: the file is empty"),
        ("\nDear diary\n".to_owned(), "its format is unknown (line 2 is \"Dear diary\")"),
        ("running 0 tests\n\ntest result: ok.\n".to_owned(), "no benchmark ran"),
        (r#"{"context": {}, "benchmarks": []}"#.to_owned(), "no benchmark results"),
        (format!("{hyperfine}\n{hyperfine}"), "a second set of results"),
        (format!("{hyperfine}\nBenchmarkA 5 1 ns/op\n"), "both hyperfine and go results; choose one with --from"),
        ("{\"results\": [\n{\"command\": \"a\", \"times\": 3}]}".to_owned(), "line 2: at `results[0].times`"),
        (r#"[{"name": "a", "unit": "ms", "value": -1}]"#.to_owned(), "benchmark \"a\": its time is negative"),
        (r#"[{"name": " ", "unit": "ms", "value": 1}]"#.to_owned(), "has no name"),
        (format!("test {} ... bench: 1 ns/iter (+/- 0)", "a".repeat(2001)), "2000 characters"),
        (format!("{{\"benchmarks\": {}", "[".repeat(100_000)), "the limit for nesting is 100"),
    ] {
        assert_has(refusal(text), cause);
    }
}

#[test]
fn naming_the_format_settles_an_ambiguous_file() {
    let text = format!("{}\nBenchmarkA 5 1 ns/op\n", sample("hyperfine-v1.20.0-named.json"));
    let read = |format: &str| {
        read_bytes("file", text.as_bytes(), Options { format: format.parse().ok(), ..Options::default() })
    };
    assert_eq!(names(&read("go").unwrap()), ["BenchmarkA"]);
    assert_eq!(read("hyperfine").unwrap().results.benchmarks.len(), 2);
    assert_has(read("jmh").unwrap_err().to_string(), "no results in the format jmh");
}

#[test]
fn a_file_beyond_the_limit_is_refused_by_its_size() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    assert_has(read_path(file.path(), Options::default()).unwrap_err().to_string(), "the limit of 512 MiB");
}
