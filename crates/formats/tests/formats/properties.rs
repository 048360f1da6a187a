//! No input panics a reader, and our own format survives a round trip.

use photofinish_core::model::Better;
use photofinish_core::model::results::{Benchmark, Reading, Results, Status};
use photofinish_core::stats;
use photofinish_formats::{FORMATS, Options, read_bytes};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};

use crate::{read, samples};

const SCRAPS: [&str; 24] = [
    "\n",
    " ",
    "\t",
    "\"",
    "\\",
    "[",
    "]",
    "{",
    "}",
    ",",
    ":",
    "│",
    "├─ ",
    "╰─ ",
    "µ",
    "NaN",
    "-",
    "1e999",
    "0",
    "null",
    " ... ",
    "time:   [",
    "\x1b[",
    "\u{feff}",
];

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

/// A sample with stretches cut out, and scraps put in their place.
fn damaged() -> impl Strategy<Value = Vec<u8>> {
    let texts: Vec<String> = samples().into_iter().map(|(_, text)| text).filter(|text| text.len() < 7000).collect();
    (select(texts), vec((any::<Index>(), 0..30_usize, select(&SCRAPS[..])), 1..6)).prop_map(|(text, edits)| {
        let mut bytes = text.into_bytes();
        for (place, length, scrap) in edits {
            let start = place.index(bytes.len());
            bytes.splice(start..(start + length).min(bytes.len()), scrap.bytes());
        }
        bytes
    })
}

fn reading() -> impl Strategy<Value = (String, Better, f64, Vec<f64>, bool)> {
    let number = || prop::num::f64::NORMAL | prop::num::f64::ZERO;
    let unit = select(&["ns", "B", "MB/s", "", "rows/op"][..]).prop_map(str::to_owned);
    (unit, select(&[Better::Lower, Better::Higher][..]), number(), vec(number(), 0..4), any::<bool>())
}

fn results() -> impl Strategy<Value = Results> {
    let text = || "[!-~]\\PC{0,12}[!-~]";
    let benchmark =
        (select(&[Status::Ok, Status::Skipped, Status::Failed][..]), text(), btree_map("[a-z]{5}", reading(), 1..4));
    btree_map(text(), (benchmark, btree_map(text(), text(), 0..2)), 1..5).prop_map(|benchmarks| {
        let benchmarks = benchmarks.into_iter().map(|(name, ((status, reason, metrics), parameters))| {
            let metrics = metrics.into_iter().filter(|_| status == Status::Ok).map(
                |(name, (unit, better, value, samples, gated))| Reading {
                    name,
                    unit,
                    better,
                    value: stats::median(samples.iter().copied()).unwrap_or(value),
                    samples,
                    gated,
                },
            );
            let reason = (status != Status::Ok).then_some(reason);
            let mut benchmark = Benchmark { name, status, reason, file: None, parameters, metrics: metrics.collect() };
            benchmark.settle_gates();
            benchmark
        });
        Results { benchmarks: benchmarks.collect(), problem: None }
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn damage_never_panics_and_what_is_read_reads_back(bytes in damaged()) {
        if let Ok(parsed) = read_bytes("file", &bytes, Options::default()) {
            prop_assert_eq!(read(serde_json::to_vec(&parsed.results).unwrap()).results, parsed.results);
        }
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn scraps_are_never_results_in_any_format(scraps in vec(select(&SCRAPS[..]), 0..40)) {
        for format in &FORMATS {
            let options = Options { format: format.name.parse().ok(), ..Options::default() };
            prop_assert!(read_bytes("file", scraps.concat().as_bytes(), options).is_err());
        }
    }

    #[test]
    fn our_own_format_survives_a_round_trip(results in results()) {
        prop_assert_eq!(read(serde_json::to_vec_pretty(&results).unwrap()).results, results);
    }
}
