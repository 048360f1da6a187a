//! A file as people really save it reads like a clean one.

use crate::{metric, read, samples};

fn by_line(text: &str, change: impl Fn(&str) -> String) -> Vec<u8> {
    text.lines().map(|line| change(line) + "\n").collect::<String>().into_bytes()
}

#[test]
fn every_sample_reads_alike_however_it_is_saved() {
    for (name, text) in samples() {
        let windows = text.replace("\r\n", "\n").replace('\n', "\r\n");
        let marked = format!("\u{feff}{windows}");
        let noise = "[1/2] Building {demo}\n   Compiling demo v0.1.0\n{\"reason\":\"build-finished\"}\n";
        let forms: [(&str, Vec<u8>); 9] = [
            ("CRLF and a mark", marked.clone().into_bytes()),
            ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
            ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
            ("colour", by_line(&text, |line| format!("\x1b[1;32m{line}\x1b[0m"))),
            ("GitHub's stamps", by_line(&text, |line| format!("2026-01-02T03:04:05.1234567Z {line}"))),
            ("gh run view", by_line(&text, |line| format!("bench\tRun it\t2026-01-02T03:04:05.1234567Z {line}"))),
            ("a time of day", by_line(&text, |line| format!("[03:04:05] {line}"))),
            ("build noise", format!("{noise}{text}\nDone in 3 s.\n").into_bytes()),
            ("noise that is not UTF-8", [b"Gr\xf6\xdfe\n", text.as_bytes()].concat()),
        ];
        let clean = read(&text).results;
        for (form, bytes) in forms {
            let saved = photofinish_formats::read_bytes(&format!("{name} with {form}"), &bytes, Default::default());
            assert_eq!(saved.unwrap().results, clean, "{name} with {form}");
        }
    }
}

#[test]
fn every_spelling_of_microseconds_and_of_thousands_is_read() {
    for unit in ["µs", "μs", "us", "Âµs", "┬╡s", "usec"] {
        let text =
            format!("a  time:   [1.0 {unit} 2.5 {unit} 3.0 {unit}]\ntest b ... bench: 2.5 {unit}/iter (+/- 1)\n");
        let parsed = read(text);
        assert_eq!(["a", "b"].map(|name| metric(&parsed, name, "time").value), [2500.0; 2], "{unit}");
    }
    assert_eq!(metric(&read(b"a  time:   [1.0 \xb5s 2.5 \xb5s 3.0 \xb5s]\n"), "a", "time").value, 2500.0);
    for number in ["1,204,530.5", "1_204_530.5", "1'204'530.5", "1 204 530,5", "1.204.530,5", "1.2045305e6"] {
        let parsed = read(format!("test a ... bench: {number} ns/iter (+/- 1)\n"));
        assert_eq!(metric(&parsed, "a", "time").value, 1_204_530.5, "{number}");
    }
}

#[test]
fn a_counter_that_is_no_number_is_left_out_with_a_warning() {
    let parsed = read(crate::sample("gbench-nonfinite-counters.json"));
    assert_eq!(crate::benchmark(&parsed, "BM_Probe").metrics.len(), 2);
    crate::assert_has(parsed.warnings.join("\n"), "BM_Probe: hit_rate is not a finite number");
}

#[test]
fn a_log_that_is_copied_from_a_web_page_reads_alike() {
    for name in ["divan-default.txt", "libtest-fraction-and-commas.txt", "go-bench-two-packages-count3.txt"] {
        let text = crate::sample(name);
        assert_eq!(read(text.replace(' ', "\u{a0}")).results, read(&text).results, "{name}");
    }
    let parsed = read("test\u{a0}a ... bench: 1\u{a0}204\u{a0}530\u{a0}ns/iter (+/- 1)\n");
    assert_eq!(metric(&parsed, "a", "time").value, 1_204_530.0);
}
