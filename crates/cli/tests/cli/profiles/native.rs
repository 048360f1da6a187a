//! Rust and C++ workers, which are sampled from outside.

use std::fs;
use std::path::Path;

use photofinish_testkit::Repo;
use serde_json::{Value, json};

use super::{assert_first, functions};
use crate::{PROGRAM, assert_has, compare, row, text};

const RUST: &str = r#"
use std::hint::black_box;
use photofinish_bench::Suite;

#[inline(never)]
fn hotter() { for step in 0..1_000_000_u64 { black_box(step); } }

#[inline(always)]
fn inlined() { for step in 0..50_000 + ($ - 1) * 900_000_u64 { black_box(step); } }

#[inline(never)]
fn outer() { hotter(); inlined(); black_box(()); }

#[inline(never)]
fn spawned() { for step in 0..200_000 + ($ - 1) * 5_000_000_u64 { black_box(step); } }

#[inline(never)]
fn sleeps() { std::thread::sleep(std::time::Duration::from_millis(1 + ($ - 1) * 9)); black_box(()); }

#[inline(never)]
fn prepare() { for step in 0..($ - 1) * 500_000_u64 { black_box(step); } }

#[inline(never)]
fn consume() { for step in 0..10_000 + ($ - 1) * 90_000_u64 { black_box(step); } }

fn main() -> std::process::ExitCode {
    let mut suite = Suite::new();
    suite.add("inlined", |bencher| bencher.iter(outer));
    suite.add("thread", |bencher| bencher.iter(|| std::thread::spawn(spawned).join().unwrap()));
    suite.add("sleep", |bencher| bencher.iter(sleeps));
    suite.add("set-up", |bencher| bencher.iter_with_setup(prepare, |()| consume()));
    suite.main()
}
"#;

/// A worker of its own, which knows nothing of profiles.
const CPP: &str = r#"
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

volatile long sink;
namespace codec {
__attribute__((noinline)) void hotter() { for (long step = 0; step < 1000000; step++) sink = step; }
template <class Number> __attribute__((noinline)) void encode(Number steps) {
  for (Number step = 0; step < steps + ($ - 1) * 900000; step++) sink = step;
}
}

int main() {
  sockaddr_un address{AF_UNIX};
  strcpy(address.sun_path, getenv("PHOTOFINISH_WORKER_SOCKET"));
  int engine = socket(AF_UNIX, SOCK_STREAM, 0);
  connect(engine, (sockaddr*)&address, sizeof address);
  dprintf(engine, "{\"type\":\"hello\",\"version\":1}\n{\"type\":\"catalog\",\"benchmarks\":[{\"name\":\"encode\"}]}\n");
  char line[999];
  for (FILE* lines = fdopen(engine, "r"); fgets(line, sizeof line, lines) && !strstr(line, "\"exit\"");) {
    if (const char* batch = strstr(line, "\"batch\":")) {
      auto started = std::chrono::steady_clock::now();
      for (long call = atol(batch + 8); call > 0; call--) codec::hotter(), codec::encode(sink % 2 + 50000);
      dprintf(engine, "{\"type\":\"sample\",\"wall_ns\":%ld}\n", (long)(std::chrono::steady_clock::now() - started).count());
    } else {
      dprintf(engine, "{\"type\":\"%s\"}\n", strstr(line, "\"start\"") ? "ready" : "finished");
    }
  }
}
"#;

fn repository(file: (&str, &str), setup: &str, run: &str) -> Repo {
    let repo = Repo::default();
    let config =
        format!("threshold = '20%'\n[[suite]]\nname = 'native'\nharness = 'native'\nsetup = {setup:?}\nrun = {run:?}");
    repo.write("photofinish.toml", config).commit_both_sides(&[file]);
    repo
}

fn compare_cpp(source: &str) -> Value {
    compare(&repository(("codec.cpp", source), "c++ -O1 codec.cpp -o codec", "exec ./codec"), &[]).json
}

/// Compiles against the `photofinish-bench` that cargo has built for these tests.
fn in_rust(flags: &str) -> Repo {
    let libraries = Path::new(PROGRAM).with_file_name("deps");
    let built = fs::read_dir(&libraries).unwrap().map(|entry| entry.unwrap().path()).filter(|path| {
        path.file_name().unwrap().to_string_lossy().starts_with("libphotofinish_bench-")
            && path.extension().unwrap() == "rlib"
    });
    let newest = built.max_by_key(|path| path.metadata().unwrap().modified().unwrap()).unwrap();
    let rustc = Path::new(env!("CARGO")).with_file_name("rustc");
    let setup = format!(
        "{rustc:?} --edition 2024 -O {flags} src/codec.rs -L {libraries:?} --extern photofinish_bench={newest:?}"
    );
    repository(("src/codec.rs", RUST), &setup, "./codec")
}

#[test]
fn in_rust_with_line_tables_even_an_inlined_function_is_named() {
    let found = compare(&in_rust("-C debuginfo=limited"), &["--profile"]).json;
    for (benchmark, function, line) in
        [("inlined", "inlined", 9), ("thread", "spawned", 15), ("sleep", "sleeps", 18), ("set-up", "consume", 24)]
    {
        let first = assert_first(&found, benchmark, &format!("codec::{function}"));
        assert_eq!(
            [&first["file"], &first["line"], &first["changed"]],
            [&json!("src/codec.rs"), &json!(line), &json!(true)]
        );
    }
    assert!(functions(&found, "set-up").iter().all(|function| function["name"] != "codec::prepare"), "{found:#}");
}

#[test]
fn in_rust_without_line_tables_the_function_around_it_is_named() {
    let found = compare(&in_rust(""), &["--filter", "inlined"]).json;
    assert!(assert_first(&found, "inlined", "codec::outer")["file"].is_null());
}

#[test]
fn a_worker_in_cpp_is_profiled_in_the_sandbox() {
    let repo = repository(("codec.cpp", CPP), "c++ -O1 -g codec.cpp -o codec", "./codec");
    let found = compare(&repo, &["--sandbox"]).json;
    let first = assert_first(&found, "encode", "void codec::encode<long>(long)");
    assert_eq!((&first["file"], &first["changed"]), (&json!("codec.cpp"), &json!(true)));
}

#[test]
fn the_stops_during_a_long_call_are_not_taken_for_the_workers_end() {
    assert_first(&compare_cpp(&CPP.replace("codec::hotter(),", "usleep(450000 * ($ - 1)),")), "encode", "main");
}

#[test]
fn a_late_reply_does_not_leave_the_batches_too_short_for_a_profile() {
    // A busy machine delays a reply now and then. Here it is each reply to the first batch size.
    let late = CPP
        .replace("codec::hotter(), ", "")
        .replace("auto started", "if (atol(batch + 8) == 1) usleep(30000); auto started");
    assert_first(&compare_cpp(&late), "encode", "void codec::encode<long>(long)");
}

#[test]
fn where_short_batches_cannot_grow_the_row_says_why_it_has_no_profile() {
    let bounded = CPP
        .replace("codec::hotter(), ", "")
        .replace("sink % 2 + 50000", "sink % 2 + 500")
        .replace(r#"\"%s\"}"#, r#"\"%s\",\"max_batch\":2}"#);
    assert_has(text(&row(&compare_cpp(&bounded), "encode")["profile_note"]), "its batches are under 1 ms");
}

#[test]
fn where_the_kernel_refuses_the_row_says_what_to_set() {
    // A process can have one tracer only, so the kernel refuses us as it would under a strict policy.
    let traced = CPP.replace(
        "int main() {",
        "#include <sys/ptrace.h>\n#include <sys/wait.h>\nint main() {
  if (pid_t child = fork()) {
    for (int status; waitpid(child, &status, 0) > 0 && WIFSTOPPED(status);) ptrace(PTRACE_CONT, child, 0, 0);
    return 0;
  }
  ptrace(PTRACE_TRACEME, 0, 0, 0);",
    );
    let compared = compare(&repository(("codec.cpp", &traced), "c++ -O1 codec.cpp -o codec", "./codec"), &[]);
    assert_eq!(compared.code, 1, "{:#}", compared.json);
    assert_has(text(&row(&compared.json, "encode")["profile_note"]), "set kernel.yama.ptrace_scope to 1 or less");
}
