//! divan, and what happens where the hook does not fit.

use std::fs;

use photofinish_testkit::Repo;

use super::{amount_of, assert_profile_names, assert_row, cargo, config, other_metric, work};
use crate::{assert_has, compare, row, text};

const BENCHMARKS: &str = r#"
use divan::{Bencher, counter::BytesCount};

#[global_allocator]
static ALLOCATOR: divan::AllocProfiler = divan::AllocProfiler::system();

fn main() { divan::main() }

#[divan::bench(args = [10, 20])]
fn planted(units: u64) { timed(if units == 10 { 10 * $ } else { 20 }) }

mod inputs {
    #[divan::bench(types = [u8])]
    fn consumed<T>(bencher: super::Bencher) {
        bencher
            .with_inputs(|| { super::untimed(40 * $ * $ * $); 4096_usize })
            .input_counter(|length| super::BytesCount::new(*length))
            .bench_values(|length| { super::timed(20 * $); Vec::<T>::with_capacity(length) });
    }
}

#[divan::bench(threads = [1, 2], sample_size = 5)]
fn threaded() { std::thread::sleep(std::time::Duration::from_millis($ * $ * $)) }

#[divan::bench]
#[ignore]
fn ignored() {}
"#;

fn repository(divan: &str) -> Repo {
    let repo = Repo::default();
    let manifest = format!(
        "[package]\nname = 'a'\nedition = '2021'\n[workspace]\nexclude = ['vendor']\n[profile.bench]\nopt-level = 0\n\
         [dev-dependencies]\ndivan = {divan}\n[[bench]]\nname = 'b'\nharness = false"
    );
    repo.write("Cargo.toml", manifest).write("benches/b.rs", "").write(".gitignore", "target");
    repo.write("photofinish.toml", config("divan", "cargo bench --no-run", "cargo bench"));
    repo
}

fn commit_benchmarks(repo: &Repo) {
    repo.commit_both_sides(&[("benches/b.rs", &format!("{BENCHMARKS}{}{}", work("timed"), work("untimed")))]);
}

fn assert_lockstep(version: &str) {
    let repo = repository(version);
    commit_benchmarks(&repo);
    let comparison = compare(&repo, &[]).json;
    assert_row(&comparison, "b::planted::10", "regression", "lockstep");
    assert_row(&comparison, "b::planted::20", "untouched", "lockstep");
    // Its inputs have become eight times slower to make, and the timed part twice.
    let consumed = assert_row(&comparison, "b::inputs::consumed::u8", "regression", "lockstep");
    assert!(consumed["speedup"].as_f64().unwrap() > 0.3, "{consumed:#}");
    assert_profile_names(consumed, "::timed");
    assert!((2048.0..8192.0).contains(&amount_of(consumed, "throughput")), "{consumed:#}");
    assert_eq!(other_metric(consumed, "alloc size")["head"], 4096.0);
    assert_row(&comparison, "b::threaded::t=1", "regression", "lockstep");
    let threaded = assert_row(&comparison, "b::threaded::t=2", "regression", "rounds");
    assert_eq!(threaded["rounds_reason"], "it runs on several threads");
    assert_eq!(row(&comparison, "b::ignored")["note"], "ignored");
}

#[test]
fn the_oldest_version_runs_in_lockstep() {
    assert_lockstep("'=0.1.15'");
}

#[test]
fn the_newest_version_runs_in_lockstep() {
    assert_lockstep("'=0.1.21'");
}

#[test]
fn a_changed_hook_point_or_an_unknown_version_falls_back_to_rounds_and_says_so() {
    let repo = repository("'=0.1.21'");
    cargo(&repo, &["vendor", "--quiet", "target/all"]);
    fs::create_dir(repo.path().join("vendor")).unwrap();
    fs::rename(repo.path().join("target/all/divan"), repo.path().join("vendor/divan")).unwrap();
    let edit = |path: &str, old: &str, new: &str| {
        let text = fs::read_to_string(repo.path().join(path)).unwrap();
        assert_has(&text, old);
        repo.write(path, text.replace(old, new));
    };
    edit("Cargo.toml", "'=0.1.21'", "{ path = 'vendor/divan' }");
    edit("vendor/divan/src/benchmark/mod.rs", "slowest_sample", "longest_sample");
    commit_benchmarks(&repo);
    let assert_rounds = |reason: &str| {
        let comparison = compare(&repo, &["--filter", "planted::10|t=2"]).json;
        for name in ["b::planted::10", "b::threaded::t=2"] {
            assert_eq!(assert_row(&comparison, name, "regression", "rounds")["rounds_reason"], reason);
        }
        assert_has(text(&comparison["suites"][0]["remarks"][0]), "Measured in rounds");
    };
    assert_rounds("the source of divan 0.1.21 differs where lockstep hooks into it");

    edit("vendor/divan/src/benchmark/mod.rs", "longest_sample", "slowest_sample");
    repo.commit("Restore the hook point");
    let comparison = compare(&repo, &["--filter", "planted::10"]).json;
    let reason = &assert_row(&comparison, "b::planted::10", "regression", "rounds")["rounds_reason"];
    assert_has(text(reason), "on base the source of divan 0.1.21 differs");

    edit("vendor/divan/Cargo.toml", "name = \"divan\"\nversion = \"0.1.21\"", "name = \"divan\"\nversion = \"0.2.0\"");
    repo.commit("Upgrade");
    assert_rounds("lockstep does not know divan 0.2.0");
}
