use crate::{benchmarks, metric, refusal, stdout, suite, with_cases};

const ZSTD: &str = "[[compressor]]\ncodec = \"zstd\"\n";
const ARRAY: &str = "[[indexing]]\nname = \"a\"\noperation = \"write\"\nshape = [40, 40]\nchunks = [5, 5]\n";

#[test]
fn a_file_adds_cases_and_replaces_built_in_ones_by_name() {
    let built_in = stdout(&suite(&["--list"]));
    let first = built_in.lines().next().unwrap();
    let listed = stdout(&with_cases(&format!("{ZSTD}name = {first:?}\noperation = \"encode\"\n{ARRAY}"), &["--list"]));
    assert_eq!(listed, format!("{built_in}a\n"));
    assert_eq!(stdout(&with_cases(&format!("builtin = false\n{ARRAY}"), &["--list"])), "a\n");
}

#[test]
fn cases_from_a_file_run_and_report_their_metrics() {
    let text = format!(
        "builtin = false\n{ZSTD}level = 1\ndata = \"small-integers\"\nsize = \"64KiB\"\n{ARRAY}shards = [20, 20]\nselection = \"3, :7\"\n"
    );
    let results = benchmarks(&with_cases(&text, &["--format", "json"]));
    assert_eq!(results[0]["name"], "compressors/zstd-level1/encode/small-integers/uint32/64KiB");
    assert!(results.len() == 3 && results.iter().all(|result| result["status"] == "ok"), "{results:?}");
    // One random byte in four: no codec can pass 4, and any entropy coder passes 2.
    assert!((2.0..4.0).contains(&metric(&results[0], "ratio")));
    assert!((metric(&results[0], "throughput") * metric(&results[0], "time") / 65536e9 - 1.0).abs() < 0.05);
}

#[test]
fn a_wrong_file_names_the_line_and_the_cause() {
    for (text, expected) in [
        (
            "\n[[compressor]]\ncodec = \"lzo\"".to_owned(),
            "line 3, key `compressor.codec`: unknown codec \"lzo\"; the known ones are lz4, ",
        ),
        (format!("{ZSTD}type = \"half\""), "the known ones are uint8, "),
        (String::new(), "the file defines no case"),
        (format!("{ZSTD}level = 99"), "line 1, key `compressor`: zstd takes a level from"),
        (format!("{ZSTD}size = 0"), "line 3, key `compressor.size`"),
        (format!("{ZSTD}size = \"900TiB\""), "choose a smaller size"),
        ("[[operator]]\noperator = \"twist\"\nshape = [2, 2]".to_owned(), "the known ones are transpose, swapaxes"),
        ("[[operator]]\noperator = \"pad\"\nshape = [2, 2]".to_owned(), "pad takes shapes of [4] axes"),
        (
            "[[operator]]\noperator = \"split\"\nshape = [3, 2]".to_owned(),
            "line 1, key `operator`: for split, the first axis must divide into 2",
        ),
        (format!("{ARRAY}shards = [12, 12]"), "a whole number of chunks"),
        (format!("{ARRAY}selection = \"40\""), "selects nothing"),
        (format!("{ARRAY}{ARRAY}"), "line 6, key `indexing`: another case is already named"),
    ] {
        let message = refusal(&with_cases(&text, &[]));
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal(&suite(&["--filter", "no such case"])).contains("no case is selected"));
}

#[test]
fn a_file_runs_an_operator_on_another_shape() {
    let text = "builtin = false\n[[operator]]\noperator = \"broadcast_to\"\nshape = [1, 1]\ntarget = [3, 5]\ntype = \"float64\"";
    let results = benchmarks(&with_cases(text, &["--format", "json"]));
    assert_eq!(results[1]["name"], "operators/broadcast_to/backward/1x1/float64/cpu");
    assert_eq!([metric(&results[0], "memory"), metric(&results[1], "memory")], [120.0, 8.0]);
}
