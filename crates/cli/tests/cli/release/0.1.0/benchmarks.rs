//! Uses every public name of the release's `photofinish-bench`. Its structs are built and taken apart with no `..`,
//! and its enums are matched with no `_`, because a user's code may do so.

use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use photofinish_bench::cuda::Gpu;
use photofinish_bench::cuda::cudarc::driver::CudaStream;
use photofinish_bench::{
    Bencher, Benchmark, Better, Clock, IntoOutcome, Measured, Metric, Sampling, Stop, Suite, Variant, check, is_worker,
    skip,
};

struct OwnOutcome;

impl IntoOutcome for OwnOutcome {
    fn into_outcome(self) -> Result<(), Stop> {
        Ok(())
    }
}

fn suite() -> Suite {
    let mut suite = Suite::new();
    suite.add_each("sum", [10_u64], |bench, &length| {
        let sum: u64 = bench.bytes(8 * length).clock(Clock::Host).iter(|| (0..length).sum());
        bench.metric("ratio", 2.0, "", Better::Higher).detail("passes", 1.0, "", Better::Lower);
        check(sum == 45, "the sum is wrong")
    });
    suite.add_variants("sort", [("up", false), ("down", true)], |bench, &is_down| {
        bench.clock(Clock::Native).iter_with_setup(|| [2, 1, 3], |mut all| all.sort_by_key(|n| (*n > 1) == is_down));
    });
    let variant = Variant { group: "parse".to_owned(), label: "std".to_owned() };
    let parse = |bench: &mut Bencher<'_>| {
        assert_eq!(bench.try_iter(|| "7".parse::<u8>()), Ok(7));
        OwnOutcome
    };
    suite.add(String::from("parse"), parse).defined_in(Some("parse.rs".to_owned())).variant_of(Some(variant));
    suite.add("wrong", |bench| bench.try_iter(|| "seven".parse::<u8>()).map(drop));
    suite.add("absent", |_| skip("no dictionary"));
    suite.add("gpu", on_gpu);
    suite
}

fn on_gpu(bench: &mut Bencher<'_>) -> Result<(), Stop> {
    let gpu: Gpu = Gpu::open()?.clone();
    let stream: &Arc<CudaStream> = gpu.stream();
    let _: (String, f64) = (gpu.name()?, gpu.time(|| stream.synchronize())?);
    bench.iter_cuda(&gpu, || stream.synchronize())
}

fn outcome(benchmark: &Benchmark, sampling: Sampling) -> &'static str {
    match benchmark.measure(sampling) {
        Ok(_) => "ok",
        Err(Stop::Skipped(_)) => "skipped",
        Err(Stop::Failed(_)) => "failed",
    }
}

pub fn run() {
    // These need an engine, a process of their own or a card, so they are only compiled.
    let _: fn(Suite) -> ExitCode = Suite::main;
    let _: fn(&Suite) -> std::io::Result<()> = Suite::serve;
    let mut suite = suite();
    suite.retain(|name| name != "gpu");
    assert!(!is_worker() && Suite::default().benchmarks().is_empty());

    let sampling = Sampling { warm_up: Sampling::default().warm_up, runs: 3, time_limit: Some(Duration::MAX) };
    let outcomes: Vec<_> = suite.benchmarks().iter().map(|one| (one.name(), outcome(one, sampling))).collect();
    let measured = ["sum/10", "sort/up", "sort/down", "parse"].map(|name| (name, "ok"));
    assert_eq!(outcomes, [&measured[..], &[("wrong", "failed"), ("absent", "skipped")]].concat());

    let sorts: &[Benchmark] = suite.groups().nth(1).unwrap();
    assert_eq!(sorts[1].variant(), Some(&Variant { group: "sort".to_owned(), label: "down".to_owned() }));
    assert_eq!(Benchmark::measure_together(sorts, sampling).iter().flatten().count(), 2);

    let sum: Measured = suite.benchmarks()[0].measure(sampling).unwrap();
    assert!(sum.quantile_ns(0.0) <= sum.median_ns() && Measured::default().samples_ns.is_empty());
    let Measured { samples_ns, bytes, metrics } = sum;
    let ratio =
        Metric { name: "ratio".to_owned(), unit: String::new(), better: Better::Higher, value: 2.0, gated: true };
    assert_eq!((samples_ns.len(), bytes, &metrics[0], metrics[1].gated), (3, Some(80), &ratio, false));
    let _ = |(Better::Lower | Better::Higher): Better, (Clock::Host | Clock::Native): Clock| ();
}
