//! The program, run as a user would.

use std::collections::HashSet;
use std::io;

use photofinish_bench::{Sampling, Stop, Suite};
use photofinish_suite::compressors::{Codec, CpuCodec, Operation, round_trip};
use photofinish_suite::element::ElementType;
use sha2::{Digest, Sha256};

use crate::{benchmarks, metric, refusal, stdout, suite};

const QUICK: [&str; 4] = ["--runs", "2", "--warmup", "0"];

fn quick(args: &[&str]) -> std::process::Output {
    suite(&[args, &QUICK].concat())
}

#[test]
fn the_list_has_every_family_with_its_gpu_cases() {
    let list = stdout(&suite(&["--list"]));
    assert_eq!(list.lines().collect::<HashSet<_>>().len(), list.lines().count());
    // 16 codecs × 2 operations × 4 kinds of data; 3 samplers × 6 sizes × 2 × 2; and of the
    // operators 81 forward, 15 backward and 34 on the GPU.
    for (family, count) in [("compressors", 128), ("indexing", 56), ("samplers", 72), ("operators", 130)] {
        assert_eq!(stdout(&suite(&[family, "--list"])).lines().count(), count, "{family}");
    }
    let on_gpu = stdout(&suite(&["--list", "--device", "gpu"]));
    assert!(
        on_gpu.lines().all(|name| name.contains("/nvcomp-") || name.ends_with("/gpu"))
            && on_gpu.lines().all(|name| list.contains(name))
    );
    let codecs = |args: &[&str]| {
        stdout(&suite(&[&["--list", "--data", "ramp", "--filter", "encode"], args].concat()))
            .replace("/encode/ramp/uint32/10MiB\n", " ")
    };
    assert_eq!(codecs(&["--codecs", "lz4,bitcomp"]), "compressors/lz4 compressors/nvcomp-bitcomp ");
    assert_eq!(codecs(&["--codecs", "LZ4", "--device", "gpu"]), "compressors/nvcomp-lz4 ");
    assert_eq!(codecs(&["--codecs", "blosc-zstd"]).matches("blosc-zstd-").count(), 3);
}

fn assert_all_pass(family: &str) {
    let results = benchmarks(&quick(&[family, "--device", "cpu", "--size", "96KiB", "--format", "json"]));
    assert_eq!(results.len(), stdout(&suite(&[family, "--device", "cpu", "--list"])).lines().count());
    for result in &results {
        assert!(result["status"] == "ok" && result["metrics"][0]["samples"].as_array().unwrap().len() == 2, "{result}");
    }
}

#[test]
fn every_cpu_compressor_and_sampler_passes_its_check() {
    assert_all_pass("compressors");
    assert_all_pass("samplers");
}

#[test]
fn every_indexing_case_passes_its_check() {
    assert_all_pass("indexing");
}

#[test]
fn every_cpu_operator_passes_its_check() {
    assert_all_pass("operators");
}

#[test]
fn operators_report_percentiles_and_memory_by_either_clock() {
    let results = benchmarks(&suite(&[
        "--filter",
        "tile/.*/10000x1/",
        "--type",
        "float64",
        "--clock",
        "host",
        "--format",
        "json",
    ]));
    assert_eq!(results[0]["name"], "operators/tile/forward/10000x1/float64/cpu/host-clock");
    assert_eq!(results[0]["metrics"][0]["samples"].as_array().unwrap().len(), 100);
    assert_eq!([metric(&results[0], "memory"), metric(&results[1], "memory")], [320_000.0, 80_000.0]);
    assert!(
        ["p50", "p90", "p99"].map(|name| metric(&results[0], name)).is_sorted() && metric(&results[0], "mean") > 0.0
    );
}

#[test]
fn the_samplers_table_gives_the_saving_as_a_percentage_and_says_so() {
    let table = stdout(&quick(&["samplers", "--filter", "sequential", "--format", "markdown"]));
    assert!(
        table.contains("| Batch Size | Drop Last | Original (s) | New (s) | Speedup |")
            && table.contains("(original − new) ÷ original")
    );
    let rows: Vec<Vec<&str>> = table
        .lines()
        .filter(|line| line.ends_with("% |"))
        .map(|line| line.split('|').map(str::trim).collect())
        .collect();
    assert_eq!(rows.len(), 12);
    for row in rows {
        let [original, new, percent] =
            [3, 4, 5].map(|column| row[column].trim_end_matches('%').parse::<f64>().unwrap());
        assert!((original * (1.0 - percent / 100.0) - new).abs() < 0.02 * new, "{row:?}");
    }
}

#[test]
fn without_a_gpu_its_cases_are_skipped_and_asking_for_one_is_an_error() {
    for result in benchmarks(&quick(&["--filter", "nvcomp-|/gpu$", "--format", "json"])) {
        assert!(
            result["status"] == "skipped" && result["reason"].as_str().unwrap().starts_with("no GPU: "),
            "{result}"
        );
        assert_eq!(result["metrics"], serde_json::json!([]));
    }
    assert!(refusal(&suite(&["--device", "gpu"])).contains("no GPU: "));
}

#[test]
fn bad_flags_are_refused_with_the_choices() {
    for (args, expected) in [
        (&["--codecs", "lzo"][..], "the known ones are lz4, blosc-lz4-noshuffle"),
        (&["--type", "float8"], "the known ones are uint8"),
        (&["operators", "--type", "uint8"], "float32, float64"),
        (&["compressors", "--size", "1000TB"], "choose a smaller size"),
        (&["--size", "1001"], "not a whole number of float32"),
        (&["--size", "lots"], "not a size"),
        (&["--runs", "0"], "--runs"),
        (&["indexing", "--codecs", "lz4"], "are for the compressors"),
    ] {
        let message = refusal(&suite(args));
        assert!(message.contains(expected), "{message}");
    }
}

fn npy(descr: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{:<117}\n", format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': {shape}, }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat()
}

#[test]
fn the_users_own_data_is_compressed_raw_or_from_npy() {
    let directory = tempfile::tempdir().unwrap();
    let run = |name: &str, bytes: &[u8], flags: &[&str]| {
        let path = directory.path().join(name);
        std::fs::write(&path, bytes).unwrap();
        quick(
            &[&["--input", path.to_str().unwrap(), "--codecs", "blosc-lz4-shuffle", "--format", "json"], flags]
                .concat(),
        )
    };
    let ramp: Vec<u8> = (0..4096_u32).flat_map(u32::to_le_bytes).collect();
    let from_npy = benchmarks(&run("ramp.npy", &npy("<u4", "(64, 64)", &ramp), &[])).remove(0);
    assert_eq!(from_npy["name"], "compressors/blosc-lz4-shuffle/encode/ramp.npy/uint32/16KiB");
    let [as_integers, as_bytes] =
        [&["--type", "uint32"][..], &[]].map(|flags| metric(&benchmarks(&run("ramp.bin", &ramp, flags))[0], "ratio"));
    // The header is left out, and the shuffle is told the element's width.
    assert!(metric(&from_npy, "ratio") == as_integers && as_integers > 5.0 * as_bytes, "{as_integers} {as_bytes}");

    for (name, bytes, cause) in [
        ("short.npy", npy("<u4", "(65, 64)", &ramp), "cut short"),
        ("objects.npy", npy("|O", "(2,)", b"pickle"), "Python objects"),
        ("damaged.npy", b"\x93NUMPY\x01\x00\x04\x00oops".to_vec(), "header is damaged"),
        ("text.npy", b"1,2,3".to_vec(), "does not start as a .npy"),
        ("many.npz", b"PK".to_vec(), "an archive"),
        ("empty", Vec::new(), "no data"),
    ] {
        let message = refusal(&run(name, &bytes, &[]));
        assert!(message.contains(name) && message.contains(cause), "{message}");
    }
}

#[test]
fn a_wrong_round_trip_is_failed() {
    struct FlipsABit(Box<dyn CpuCodec>);
    impl CpuCodec for FlipsABit {
        fn bound(&self, length: usize) -> io::Result<usize> {
            self.0.bound(length)
        }
        fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
            self.0.encode(input, output)
        }
        fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
            self.0.decode(input, output).inspect(|length| output[length - 1] ^= 1)
        }
    }
    for &operation in Operation::ALL {
        let codec = || FlipsABit(Codec::Lz4.open_on_cpu(0, ElementType::Uint8).unwrap());
        let result = Suite::new()
            .add("case", move |bench| round_trip(bench, &mut codec(), operation, &[7; 999]))
            .measure(Sampling::default());
        assert!(matches!(result, Err(Stop::Failed(reason)) if reason.contains("differ from the input")));
    }
}

#[test]
fn the_committed_ptx_was_built_from_the_committed_source() {
    let digest = format!("{:x}", Sha256::digest(include_bytes!("../../kernels/operators.cu")));
    assert!(
        include_str!("../../kernels/operators.ptx").lines().next().unwrap().ends_with(&digest),
        "run scripts/support/build-kernels"
    );
}
