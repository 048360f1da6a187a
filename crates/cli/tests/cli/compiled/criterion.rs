//! criterion, from 0.5.0 to the newest, and CodSpeed's compatible crate.

use photofinish_testkit::Repo;
use serde_json::json;

use super::{amount_of, assert_profile_names, assert_row, cargo, config, other_metric, varies_between_pairs, work};
use crate::project::Project;
use crate::{assert_has, row, text};

const MEANINGS: &str = r#"
use std::time::Duration;
use criterion::async_executor::AsyncExecutor;
use criterion::measurement::{Measurement, ValueFormatter};
use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};

struct Polls;
impl AsyncExecutor for Polls {
    fn block_on<T>(&self, future: impl std::future::Future<Output = T>) -> T {
        let mut context = std::task::Context::from_waker(std::task::Waker::noop());
        match std::pin::pin!(future).poll(&mut context) { std::task::Poll::Ready(value) => value, _ => panic!() }
    }
}

struct Steps;
impl Measurement for Steps {
    type Intermediate = ();
    type Value = u64;
    fn start(&self) {}
    fn end(&self, _: ()) -> u64 { 0 }
    fn add(&self, a: &u64, b: &u64) -> u64 { a + b }
    fn zero(&self) -> u64 { 0 }
    fn to_f64(&self, value: &u64) -> f64 { *value as f64 }
    fn formatter(&self) -> &dyn ValueFormatter { self }
}
impl ValueFormatter for Steps {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str { "steps" }
    fn scale_throughputs(&self, _: f64, _: &Throughput, _: &mut [f64]) -> &'static str { "steps" }
    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str { "steps" }
}

fn main() {
    let mut criterion = Criterion::default().configure_from_args();
    let mut group = criterion.benchmark_group("group");
    group.throughput(Throughput::Elements(500));
    group.bench_with_input(BenchmarkId::new("input", 7), &7, |b, input| b.iter(|| timed(input * $ * $)));
    group.finish();
    criterion.bench_function("panics", |b| b.iter(|| assert!($ == 1, "boom")));
    criterion.bench_function("batched", |b| {
        b.iter_batched(|| untimed(40 * $ * $ * $), |()| timed(20 * $), BatchSize::PerIteration)
    });
    criterion.bench_function("slow closure", |b| {
        std::thread::sleep(Duration::from_millis(55));
        b.iter_custom(|calls| Duration::from_nanos(100_000 + calls * 1000))
    });
    criterion.bench_function("async", |b| b.to_async(Polls).iter(|| async { timed(10 * $) }));
    for time in [3000, 5000 * $] {
        criterion.bench_function("twice", |b| b.iter_custom(|calls| Duration::from_nanos(calls * time)));
    }
    criterion.bench_function(&format!("{}\"end\"", "long ".repeat(30)), |b| b.iter(|| timed(10)));
    let offset = (timed as *const () as u64) % 4096;
    assert_eq!((offset | untimed as *const () as u64) % 64, 0, "functions are not aligned");
    criterion.bench_function("placed", |b| b.iter_custom(|calls| Duration::from_nanos(calls * (100_000 + offset))));
    let mut counting = Criterion::default().with_measurement(Steps).configure_from_args();
    counting.bench_function("steps", |b| b.iter_custom(|calls| { timed(calls); calls * 10 * $ + calls % 2 }));
}
"#;

const PLANTED: &str = r#"
fn all(criterion: &mut criterion::Criterion) {
    criterion.bench_function(concat!(env!("CARGO_PKG_NAME"), "/slower"), |b| b.iter(|| timed(10 * $)));
    criterion.bench_function(concat!(env!("CARGO_PKG_NAME"), "/same"), |b| b.iter(|| timed(10)));
}
criterion::criterion_group!(group, all);
criterion::criterion_main!(group);
"#;

fn manifest(name: &str, criterion: &str) -> String {
    format!(
        "[package]\nname = '{name}'\nedition = '2021'\n[dev-dependencies]\n\
         criterion = {{ {criterion}, default-features = false }}\n[[bench]]\nname = '{name}'\nharness = false"
    )
}

/// All versions are in one workspace, since they share most of a slow build.
#[tokio::test]
async fn every_version_and_kind_of_benchmark_runs_locked_and_in_the_sandbox() {
    let project = Project::new(&[]).await;
    let repo: &Repo = &project.repo;
    let members = [
        ("oldest", "version = '=0.5.0'", PLANTED),
        ("newest", "version = '0.8', features = ['async']", MEANINGS),
        ("compat", "package = 'codspeed-criterion-compat', version = '6'", PLANTED),
    ];
    let workspace = "[workspace]\nresolver = '2'\nmembers = ['*est', 'compat']\n[profile.bench]\nopt-level = 0";
    // The last command fails if the build has changed or added a file.
    let setup = "cargo bench --locked --no-run && test -z \"`git status --porcelain`\"";
    repo.write("Cargo.toml", workspace).write(".gitignore", "target");
    repo.write("photofinish.toml", config("criterion", setup, "cargo bench --locked"));
    let write_benchmarks = |side: &str| {
        for (name, criterion, benchmarks) in members {
            repo.write(&format!("{name}/Cargo.toml"), manifest(name, criterion));
            let source = benchmarks.replace('$', side) + &work("timed") + &work("untimed");
            repo.write(&format!("{name}/benches/{name}.rs"), source);
        }
    };
    write_benchmarks("1");
    cargo(repo, &["generate-lockfile"]);
    repo.commit("Base");
    write_benchmarks("2");
    project.open(1, "main").await;
    // The builds can outlast the usual wait. The job's own limits end them.
    project.service.until("/pulls/1", |view| view["state"] == "running").await;
    while project.service.json("/pulls/1").await["state"] == "running" {
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    let view = project.service.ended(1).await;
    let comparison = &view["comparison"];

    for name in ["oldest", "compat"] {
        assert_row(comparison, &format!("{name}/slower"), "regression", "lockstep");
        assert_row(comparison, &format!("{name}/same"), "untouched", "lockstep");
    }
    let input = assert_row(comparison, "group/input/7", "regression", "lockstep");
    assert_eq!(other_metric(input, "throughput")["unit"], "elem/s");
    assert!((250.0..1000.0).contains(&amount_of(input, "throughput")), "{input:#}");
    assert_has(text(&assert_row(comparison, "panics", "failed", "lockstep")["log"]), "boom");
    // Its set-up has become eight times slower, and the timed part twice.
    let batched = assert_row(comparison, "batched", "regression", "lockstep");
    assert!(batched["speedup"].as_f64().unwrap() > 0.3, "{batched:#}");
    assert_profile_names(batched, "::timed");
    // The cost of each sample is spread over a large batch, however slow the closure around it is.
    assert!(assert_row(comparison, "slow closure", "untouched", "lockstep")["head"].as_f64().unwrap() < 1100.0);
    assert!(varies_between_pairs(assert_row(comparison, "placed", "untouched", "lockstep")));
    assert_row(comparison, "async", "regression", "lockstep");
    assert_eq!([&row(comparison, "twice")["head"], &row(comparison, "twice #2")["base"]], [&json!(3e3), &json!(5e3)]);
    assert_eq!(assert_row(comparison, "twice #2", "regression", "lockstep")["display"], "×2.0 slower");
    assert_row(comparison, &format!("{}\"end\"", "long ".repeat(30)), "untouched", "lockstep");
    assert_has(text(&assert_row(comparison, "steps", "regression", "rounds")["rounds_reason"]), "is not a time");
    assert_has(text(&comparison["suites"][0]["remarks"][0]), "1 benchmark was measured in rounds");
    assert_has(project.service.page("/repos/acme/arrays/pulls/1").await, "in rounds, since its");
}
