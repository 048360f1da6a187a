//! GPU runners and GPU benchmarks. CI has no card, so `nvidia-smi` and the driver are small stand-ins.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use photofinish_engine::gpu::{offered_labels, parse_cards};
use photofinish_testkit::{Process, Repo, Service};
use serde_json::json;
use tempfile::TempDir;

use crate::{Change, assert_has, compare, row, text};

/// A GPU suite and a CPU suite, whose set-ups print the cards that they see.
fn two_suites(gpu_settings: &str) -> Change {
    let repo = Repo::default();
    let setup = "setup = 'echo \"cards: [${CUDA_VISIBLE_DEVICES-all}]\"'";
    let config = Repo::scripted_suite("on-gpu", &format!("{setup}\nneeds = [\"gpu\"]\n{gpu_settings}"))
        + &Repo::scripted_suite("on-cpu", setup);
    let base = repo.write("photofinish.toml", config).script(json!({"a": 100})).commit("Base");
    let head = repo.branch("topic").commit("Head");
    Change { repo, base, head }
}

/// A `PATH` whose `nvidia-smi` prints `listing`, and the directory of that program.
fn path_with_nvidia_smi(listing: &str) -> (String, TempDir) {
    let directory = TempDir::new().unwrap();
    let program = directory.path().join("nvidia-smi");
    fs::write(&program, format!("#!/bin/sh\necho '{listing}'\n")).unwrap();
    fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
    (format!("{}:{}", directory.path().display(), std::env::var("PATH").unwrap()), directory)
}

fn runner_with(service: &Service, listing: &str, flags: &[&str]) -> (Process, TempDir) {
    let (path, directory) = path_with_nvidia_smi(listing);
    (
        Process::spawn(service.command(&["runner"]).args(flags).env("PATH", path).env_remove("CUDA_VISIBLE_DEVICES")),
        directory,
    )
}

#[tokio::test]
async fn a_gpu_suite_goes_only_to_the_runner_labelled_gpu() {
    let change = two_suites("");
    let service = change.serve(&["--no-runner"]).await;
    let _plain = runner_with(&service, "", &["--name", "plain"]);
    service.deliver("pull_request", &change.opened()).await;

    let view = service.until("/pulls/1", |view| view["jobs"][1]["state"] == "done").await;
    assert_eq!(
        (text(&view["jobs"][0]["state"]), text(&view["partial"]["benchmarks"][0]["suite"])),
        ("queued", "on-cpu")
    );
    assert_has(
        service.page("/repos/acme/arrays/pulls/1").await,
        "Waiting for a runner labelled gpu. If none has connected by",
    );
    service.github.pending(&change.head).await;

    let _labelled = runner_with(&service, "", &["--name", "labelled", "--label", "gpu"]);
    assert_eq!(service.github.verdict(&change.head).await.state, "success");
    let jobs = &service.json("/pulls/1").await["jobs"];
    assert_eq!([&jobs[0]["runner"], &jobs[1]["runner"]], ["labelled", "plain"]);
}

#[tokio::test]
async fn a_runner_finds_its_card_and_gives_it_to_one_job() {
    let change = two_suites("");
    let service = change.serve(&["--no-runner"]).await;
    let uuid = format!("GPU-test-{}", std::process::id());
    let listing = format!("0, {uuid}, 580.1, NVIDIA H200");
    let card = parse_cards(&listing, None).remove(0);
    let held_elsewhere = card.claim().unwrap();
    assert!(card.claim().is_none());
    assert!(offered_labels(&["gpu".parse().unwrap()], std::slice::from_ref(&card), None).is_empty());

    let _runner = runner_with(&service, &listing, &[]);
    service.deliver("pull_request", &change.opened()).await;
    let view = service.until("/pulls/1", |view| view["jobs"][1]["state"] == "done").await;
    assert_eq!(view["jobs"][0]["state"], "queued");
    assert_has(text(&view["jobs"][1]["log"]), "\ncards: []");

    drop(held_elsewhere);
    let view = service.ended(1).await;
    assert_has(text(&view["jobs"][0]["log"]), &format!("\ncards: [{uuid}]"));
    let suites = &view["comparison"]["suites"];
    assert_eq!(text(&suites[0]["testbed"]), format!("{}, NVIDIA H200", text(&suites[1]["testbed"])));
    assert_has(text(&service.json("/jobs/1/samples").await["system"]), "NVIDIA driver 580.1");
    fs::remove_file(format!("/tmp/photofinish-{uuid}.lock")).unwrap();
}

#[test]
fn cards_are_labelled_by_model_and_follow_cuda_visible_devices() {
    let listing = "0, GPU-aaaa, 580.1, NVIDIA H100 80GB HBM3\n1, GPU-bbbb, 580.1, Tesla T4\nWARNING: something\n";
    let visible =
        |variable| parse_cards(listing, variable).into_iter().map(|card| card.uuid).collect::<Vec<_>>().join(" ");
    assert_eq!(
        [None, Some("1"), Some("GPU-b, 0"), Some(""), Some("-1,0")].map(visible),
        ["GPU-aaaa GPU-bbbb", "GPU-bbbb", "GPU-bbbb GPU-aaaa", "", ""]
    );
    assert_eq!(
        parse_cards(listing, None)[0].labels().map(|label| label.to_string()).collect::<Vec<_>>(),
        ["gpu", "nvidia-h100-80gb-hbm3"]
    );
}

#[tokio::test]
async fn a_suite_for_which_no_runner_comes_is_not_measured_and_not_green() {
    let change = two_suites("runner_wait = \"1s\"");
    let service = change.serve(&["--no-runner"]).await;
    let _plain = runner_with(&service, "", &[]);
    service.deliver("pull_request", &change.opened()).await;
    let status = service.github.verdict(&change.head).await;
    assert_eq!(
        (&*status.state, &*status.description),
        ("error", "on-gpu: no runner labelled gpu came within 1s · 0.0% · 1 untouched")
    );
}

#[tokio::test]
async fn a_job_whose_runner_is_only_busy_is_not_given_up() {
    let repo = Repo::default();
    let config =
        Repo::scripted_suite("slow", "setup = \"sleep 8\"") + &Repo::scripted_suite("patient", "runner_wait = \"10s\"");
    let base = repo.write("photofinish.toml", config).script(json!({"a": 100})).commit("Base");
    let change = Change { head: repo.branch("topic").commit("Head"), repo, base };
    let service = change.serve(&[]).await;
    service.deliver("pull_request", &change.opened()).await;
    assert_eq!(service.github.verdict(&change.head).await.description, "0.0% · 2 untouched");
}

#[tokio::test]
async fn sides_that_do_not_fit_on_the_card_together_take_it_in_rounds() {
    let card = tempfile::NamedTempFile::new().unwrap();
    card.as_file().set_permissions(std::fs::Permissions::from_mode(0o666)).unwrap();
    let script = |time| json!({"large": {"ns": time, "card": card.path()}, "small": 100});
    let change = Change::new("", script(100), script(300));
    let service = change.serve_with(&[], &[("PHOTOFINISH_EXPOSE", &format!("{}:rw", card.path().display()))]).await;
    service.deliver("pull_request", &change.opened()).await;
    let comparison = &service.ended(1).await["comparison"];
    let facts = |name| ["status", "display", "method"].map(|field| text(&row(comparison, name)[field]));
    assert_eq!(
        [facts("large"), facts("small")],
        [["regression", "×3.0 slower", "rounds"], ["untouched", "0.0%", "lockstep"]]
    );
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, "1 benchmark was measured in rounds");
}

#[test]
fn sides_that_cannot_even_start_together_take_rounds_throughout() {
    let card = tempfile::NamedTempFile::new().unwrap();
    let change = Change::new("", json!({"a": 100, "b": 100}), json!({"a": 300, "b": 100}));
    let config = tempfile::NamedTempFile::new().unwrap();
    fs::write(
        &config,
        Repo::scripted_suite("s", "")
            .replace("run = \"", &format!("run = \"flock --nonblock {} ", card.path().display())),
    )
    .unwrap();
    let compared = compare(&change.repo, &["--config", config.path().to_str().unwrap()]);
    assert_eq!(
        (compared.code, text(&compared.json["headline"])),
        (1, "×3.0 slower · 1 regression · 1 untouched"),
        "{}",
        compared.stderr
    );
    assert_eq!([&row(&compared.json, "a")["method"], &row(&compared.json, "b")["method"]], ["rounds"; 2]);
}

#[test]
fn a_python_benchmark_that_never_waits_for_the_gpu_is_timed_to_the_end_of_its_work() {
    let directory = TempDir::new().unwrap();
    let driver = directory.path().join("libcuda.so.1");
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/measuring/stand_in_driver.c");
    assert!(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", source, "-o"])
            .arg(&driver)
            .status()
            .unwrap()
            .success()
    );
    let benchmark = format!(
        "import ctypes\nfrom kernel import MICROSECONDS\ndef test_launch(benchmark): benchmark(ctypes.CDLL({driver:?}).launch, MICROSECONDS)"
    );
    let repo = Repo::default();
    repo.pytest_config("", "").write("test_gpu.py", benchmark).write("kernel.py", "MICROSECONDS = 5000").commit("Base");
    repo.branch("topic").write("kernel.py", "MICROSECONDS = 20000").commit("Head");
    let compared = compare(&repo, &[]);
    let row = row(&compared.json, "test_launch");
    assert!(
        compared.code == 1 && row["base"].as_f64().unwrap() >= 5e6 && row["head"].as_f64().unwrap() >= 20e6,
        "{row}"
    );
}

#[test]
fn the_gpu_check_does_not_pass_without_a_working_card() {
    let check = |listing| {
        let (path, directory) = path_with_nvidia_smi(listing);
        let output = Command::new("python3")
            .args(["-B", "-m", "gpu_check", "stopping"])
            .envs([("PATH", &*path), ("PYTHONPATH", concat!(env!("CARGO_MANIFEST_DIR"), "/../../benchmarks"))])
            .env_remove("CUDA_VISIBLE_DEVICES")
            .current_dir(&directory)
            .output()
            .unwrap();
        let report = fs::read_to_string(directory.path().join("gpu-report.md")).ok();
        (output.status.code(), String::from_utf8(output.stderr).unwrap(), report)
    };
    let (code, said, report) = check("");
    assert_eq!((code, report), (Some(2), None));
    assert_has(said, "this machine has no GPU");

    // CUDA knows no card of this UUID, even on a machine that has one.
    let (code, _, report) = check("0, GPU-ffff, NVIDIA H200, 580.1, Disabled");
    assert_eq!(code, Some(1));
    assert_has(report.unwrap(), "these failed: `stopping`");
}

#[test]
fn a_jax_benchmark_that_never_waits_is_timed_to_the_end_of_its_work() {
    let benchmarks = "import jax
power, matrix = jax.jit(lambda a: a @ a @ a), jax.numpy.ones((768, 768))
def test_waits(benchmark): benchmark.pedantic(lambda: power(matrix).block_until_ready(), rounds=3, warmup_rounds=1)
def test_returns(benchmark): benchmark.pedantic(lambda: {'out': [power(matrix)]}, rounds=3, warmup_rounds=1)
def test_mixed_keys(benchmark): benchmark.pedantic(lambda: {1: 2, 'a': 3})
def test_batch(benchmark):
    results = []
    def call():
        assert len(results) < 3 or results[-1].is_ready(), 'the last call is still running'
        results.append(power(matrix))
        return results[-1]
    benchmark.pedantic(call, rounds=3, iterations=3)";
    let repo = Repo::default();
    repo.pytest_config("", "").write("test_jax.py", benchmarks).commit("Base");
    repo.branch("topic").commit("Head");
    let compared = compare(&repo, &["--threshold", "50%"]);
    let time = |name| row(&compared.json, name)["base"].as_f64().unwrap();
    // Launching alone takes about a hundredth of the time.
    assert!(time("test_returns") > time("test_waits") / 10.0 && time("test_mixed_keys") > 0.0, "{}", compared.json);
    assert!(time("test_batch") > time("test_waits") / 10.0, "{}", compared.json);
}
