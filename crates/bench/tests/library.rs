#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use photofinish_bench::{Benchmark, Better, Clock, Measured, Sampling, Stop, Suite, check, skip};

const FIVE_RUNS: Sampling = Sampling { warm_up: 2, runs: 5, time_limit: None };

fn pause() {
    std::thread::sleep(Duration::from_millis(1));
}

#[test]
fn each_way_for_a_benchmark_to_end_is_told_apart() {
    let mut suite = Suite::new();
    suite.add("ok", |bench| bench.bytes(8).metric("ratio", 2.0, "", Better::Higher).iter(pause));
    suite.add("skips", |_| skip("no card"));
    suite.add("wrong", |bench| check(bench.iter(|| 1 + 1) == 3, "bad sum"));
    suite.add("idle", |_| ());
    suite.add("twice", |bench| (0..2).for_each(|_| bench.iter(pause)));
    suite.add("not a number", |bench| bench.metric("ratio", f64::NAN, "", Better::Higher).iter(pause));
    suite.add("panics later", |bench| {
        let mut calls = 0;
        bench.iter(|| {
            assert!(
                {
                    calls += 1;
                    calls
                } < 3,
                "third call"
            )
        });
    });
    suite.add("ignores an error", |bench| {
        let mut results = [Ok(()), Ok(()), Err("disk full")].into_iter().cycle();
        let _ = bench.try_iter(|| results.next().unwrap());
    });

    // Together, so that each failure also has to leave the others alone.
    let mut results = Benchmark::measure_together(suite.benchmarks(), FIVE_RUNS).into_iter();
    let ok = results.next().unwrap().unwrap();
    assert_eq!((ok.samples_ns.len(), ok.bytes, ok.metrics[0].gated), (5, Some(8), true));
    assert!(ok.median_ns() >= 1e6);
    assert_eq!(results.next().unwrap().unwrap_err(), Stop::Skipped("no card".to_owned()));
    let causes = ["wrong result: bad sum", "never called", "twice", "ratio is NaN", "third call", "disk full"];
    assert_eq!(results.len(), causes.len());
    for (result, cause) in results.zip(causes) {
        assert!(matches!(&result, Err(Stop::Failed(reason)) if reason.contains(cause)), "{result:?}");
    }
}

#[test]
fn variants_form_a_group_and_take_turns() {
    let calls = Rc::new(RefCell::new(String::new()));
    let (mut suite, log) = (Suite::new(), Rc::clone(&calls));
    suite.add_each("alone", [1, 2], |bench, _| bench.iter(pause));
    suite.add_variants("pair", [("a", 'a'), ("b", 'b')], move |bench, letter| {
        bench.iter(|| {
            pause();
            log.borrow_mut().push(*letter);
        });
    });
    let groups: Vec<Vec<&str>> = suite.groups().map(|group| group.iter().map(Benchmark::name).collect()).collect();
    assert_eq!(groups, [vec!["alone/1"], vec!["alone/2"], vec!["pair/a", "pair/b"]]);
    Benchmark::measure_together(suite.groups().last().unwrap(), FIVE_RUNS);
    assert!(calls.borrow().ends_with("abbaabbaabbaab"), "{calls:?}");
}

#[test]
fn set_up_is_not_timed_and_the_native_clock_ignores_sleep() {
    let long_pause = || std::thread::sleep(Duration::from_millis(40));
    let mut suite = Suite::new();
    suite.add("with set-up", move |bench| bench.iter_with_setup(long_pause, |()| pause()));
    suite.add("native", move |bench| {
        bench.clock(Clock::Native).iter(|| {
            long_pause();
            (0..20_000).map(std::hint::black_box).sum::<u64>()
        });
    });
    for benchmark in suite.benchmarks() {
        // A sleep is never short, so any sample below it shows that the sleep was left out.
        assert!(benchmark.measure(FIVE_RUNS).unwrap().quantile_ns(0.0) < 40e6, "{}", benchmark.name());
    }
}

#[test]
fn quantiles_interpolate_as_numpys_do() {
    let measured = Measured { samples_ns: vec![40.0, 10.0, 30.0, 20.0, 50.0], ..Measured::default() };
    assert_eq!([0.0, 0.5, 0.875, 1.0].map(|fraction| measured.quantile_ns(fraction)), [10.0, 30.0, 45.0, 50.0]);
}
