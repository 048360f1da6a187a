//! Google Benchmark: Debian's version, which cannot be told its number of iterations, and the newest.

use photofinish_testkit::Repo;
use serde_json::Value;

use super::{amount_of, assert_profile_names, assert_row, config, other_metric, varies_between_pairs};
use crate::project::Project;
use crate::{assert_has, compare, parse, program_in, row, source, text};

const START: &str = r#"
#include <benchmark/benchmark.h>
#include <ctime>
#include <cstring>
#include <sys/personality.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

using benchmark::State;
volatile long sink;
__attribute__((noinline)) void timed(long units) { for (long step = 0; step < units * 3000; step++) sink = sink * 3; }
__attribute__((noinline)) void untimed(long units) { for (long step = 0; step < units * 3000; step++) sink = sink * 5; }

void planted(State& state) {
  for (auto _ : state) timed(state.range(0) * $ * $);
  state.SetBytesProcessed(state.iterations() * 4096);
  state.counters["ratio"] = 1.5 * $;
  state.counters["randomised"] = !(personality(0xffffffff) & ADDR_NO_RANDOMIZE);
}
BENCHMARK(planted)->Arg(10);

void same(State& state) { for (auto _ : state) timed(10); }
BENCHMARK(same);
"#;

const MEANINGS: &str = r#"
struct Fixture : benchmark::Fixture { void SetUp(const State&) override { untimed(300 * $ * $); } };
BENCHMARK_F(Fixture, case)(State& state) { for (auto _ : state) timed(10); }

void paused(State& state) {
  for (auto _ : state) { state.PauseTiming(); untimed(40 * $ * $ * $); state.ResumeTiming(); timed(20 * $); }
}
BENCHMARK(paused);

void manual(State& state) { for (auto _ : state) { timed(20 / $); state.SetIterationTime(3e-6 * $); } }
BENCHMARK(manual)->UseManualTime();

void sleeps(State& state) { for (auto _ : state) usleep(1000 * $ * $ * $); }
BENCHMARK(sleeps)->UseRealTime();
BENCHMARK(sleeps)->UseRealTime()->Threads(2);

void counted(State& state) { for (auto _ : state) timed(10); }
BENCHMARK(counted)->Iterations(50)->Repetitions(6)->Name("counted");
BENCHMARK(counted)->MinTime(0.005)->Name("least");

void clocked(State& state) {
  timespec time;
  for (auto _ : state) { clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time); timed(10 * $ * $); clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time); }
}
BENCHMARK(clocked);

BENCHMARK(counted)->ArgName("iterations")->Arg(1000000)->Name("named");
BENCHMARK(planted)->Arg(10)->Iterations(1)->Name("once");

// Both sides' fixtures want the same socket.
struct Exclusive : benchmark::Fixture {
  int own;
  void SetUp(State& state) override {
    sockaddr_un address{AF_UNIX};
    strcpy(address.sun_path + 1, SOCKET);
    if (bind(own = socket(AF_UNIX, SOCK_STREAM, 0), (sockaddr*)&address, sizeof address)) state.SkipWithError("no");
  }
  void TearDown(State&) override { close(own); }
};
BENCHMARK_F(Exclusive, bound)(State& state) { for (auto _ : state) timed(10 * $ * $); }

void fails(State& state) { for (auto _ : state) if ($ == 2) { state.SkipWithError("boom"); break; } }
BENCHMARK(fails);
"#;

fn write(repo: &Repo, cases: &str, libraries: &str, settings: &str) {
    let setup = format!("c++ -O2 b.cpp -o b {libraries} -pthread");
    repo.write("photofinish.toml", config("google-benchmark", &setup, "./b") + settings);
    repo.commit_both_sides(&[(
        "b.cpp",
        &format!("{START}{cases}{}", if cases.contains(" main(") { "" } else { "BENCHMARK_MAIN();" }),
    )]);
}

fn assert_finds_the_planted_change<'a>(comparison: &'a Value, method: &str) -> &'a Value {
    assert_row(comparison, "same", "untouched", method);
    let planted = assert_row(comparison, "planted/10", "regression", method);
    assert_eq!(other_metric(planted, "ratio")["head"], 3.0);
    planted
}

fn assert_meanings_are_kept(libraries: &str) {
    let repo = Repo::default();
    write(&repo, &MEANINGS.replace("SOCKET", &format!("{:?}", repo.path().file_name().unwrap())), libraries, "");
    let comparison = compare(&repo, &[]).json;
    let planted = assert_finds_the_planted_change(&comparison, "lockstep");
    assert!((2048.0..8192.0).contains(&amount_of(planted, "bytes_per_second")), "{planted:#}");
    assert_eq!(other_metric(planted, "randomised")["head"], 1.0);
    // These all do the work of `same`, with other numbers of iterations.
    let time = |name| assert_row(&comparison, name, "untouched", "lockstep")["head"].as_f64().unwrap();
    for name in ["Fixture/case", "counted/iterations:50/repeats:6", "least/min_time:0.005", "named/iterations:1000000"]
    {
        assert!((0.3..3.0).contains(&(time(name) / time("same"))), "{comparison:#}");
    }
    // The paused part has become eight times slower, and the timed part twice.
    let paused = assert_row(&comparison, "paused", "regression", "lockstep");
    assert!(paused["speedup"].as_f64().unwrap() > 0.3, "{paused:#}");
    assert_profile_names(paused, "timed");
    assert!(!text(&paused["profile"]["functions"][0]["name"]).contains("untimed"), "{paused:#}");
    let manual = assert_row(&comparison, "manual/manual_time", "regression", "lockstep");
    assert_eq!(["base", "head"].map(|side| manual[side].as_f64().unwrap().round()), [3000.0, 6000.0]);
    assert_row(&comparison, "sleeps/real_time", "regression", "lockstep");
    for (name, reason) in [
        ("sleeps/real_time/threads:2", "several threads"),
        ("clocked", "reads a CPU clock itself"),
        ("once/10/iterations:1", "once in a process"),
        ("Exclusive/bound", "the other side has it set up"),
    ] {
        assert_has(text(&assert_row(&comparison, name, "regression", "rounds")["rounds_reason"]), reason);
    }
    assert_eq!([&row(&comparison, "fails")["status"], &row(&comparison, "fails")["note"]], ["failed", "boom"]);
}

#[test]
fn an_old_version_keeps_every_meaning_in_lockstep() {
    assert_meanings_are_kept("-lbenchmark");
}

#[test]
fn the_newest_version_keeps_every_meaning_in_lockstep() {
    let prefix = source("target/google-benchmark");
    assert_meanings_are_kept(&format!("-I{0}/include -L{0}/lib -Wl,-rpath,{0}/lib -lbenchmark", prefix.display()));
}

#[test]
fn an_old_version_is_known_though_its_main_ignores_unknown_flags() {
    let repo = Repo::default();
    let main = "int main(int count, char** words) { benchmark::Initialize(&count, words); benchmark::RunSpecifiedBenchmarks(); }";
    write(&repo, main, "-lbenchmark", "");
    assert_finds_the_planted_change(&compare(&repo, &[]).json, "lockstep");
}

/// Neither package has the library as an archive, so this program is kept from the clock as a fully static one would be.
#[test]
fn a_program_that_does_not_load_the_clock_falls_back_to_rounds_and_says_so() {
    let repo = Repo::default();
    write(&repo, "", "-lbenchmark", "");
    repo.write("static.toml", config("google-benchmark", "c++ -O2 b.cpp -o b -lbenchmark", "env -u LD_PRELOAD ./b"));
    let comparison = compare(&repo, &["--config", "static.toml"]).json;
    assert_has(text(&assert_finds_the_planted_change(&comparison, "rounds")["rounds_reason"]), "fully statically");
}

#[tokio::test]
async fn shards_run_in_the_sandbox() {
    let project = Project::new(&[]).await;
    write(&project.repo, "", "-lbenchmark", "shards = 2");
    project.open(1, "main").await;
    let view = project.service.ended(1).await;
    assert_eq!(view["jobs"].as_array().unwrap().len(), 2);
    assert_finds_the_planted_change(&view["comparison"], "lockstep");
}

#[test]
fn a_bisection_names_the_commit_and_the_function() {
    let repo = Repo::default();
    write(&repo, "", "-lbenchmark", "");
    let culprit = repo.git(&["rev-parse", "HEAD"]);
    repo.write("notes", "").commit("Change nothing");
    let found = parse(program_in(&repo).args(["bisect", "main", "topic", "--format", "json"]).output().unwrap()).json;
    assert_eq!(found["culprits"][0]["sha"], culprit);
    assert_profile_names(assert_row(&found["culprits"][0], "planted/10", "regression", "lockstep"), "timed");
}

#[test]
fn functions_are_aligned_and_move_from_pair_to_pair_unless_the_build_says_otherwise() {
    let case = r#"
        void one() { sink = 1; } void two() { sink = 2; } void three() { sink = 3; }
        void placed(State& state) {
          for (auto _ : state) { timed(10); state.SetIterationTime(1e-9 * (100000 + long(&one) % 4096)); }
          state.counters["offset"] = (long(&one) | long(&two) | long(&three)) % 64;
        }
        BENCHMARK(placed)->UseManualTime();"#;
    let measure = |flags: &str| {
        let repo = Repo::default();
        write(&repo, case, flags, "");
        let comparison = compare(&repo, &["--filter", "placed"]).json;
        let row = assert_row(&comparison, "placed/manual_time", "untouched", "lockstep");
        (other_metric(row, "offset")["head"] == 0.0, varies_between_pairs(row))
    };
    assert_eq!(measure("-lbenchmark"), (true, true));
    assert_eq!(measure("-falign-functions=0 -lbenchmark"), (false, false));
}
