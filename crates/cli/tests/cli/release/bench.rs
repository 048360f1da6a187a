//! Benchmarks that were written for a release's `photofinish-bench`, and those that were built on it.

#[path = "0.1.0/benchmarks.rs"]
mod benchmarks_0_1_0;

use photofinish_testkit::{Repo, python};

use super::{Recording, items};
use crate::{compare, row, text};

#[test]
fn its_benchmarks_compile_and_run_on_todays_crate() {
    benchmarks_0_1_0::run();
}

#[test]
fn its_worker_is_measured_by_todays_engine() {
    let config = |slowdown: u32| {
        let run = format!("{} -IS replayed_worker.py {slowdown}", python().display());
        format!("[[suite]]\nname = \"rust\"\nharness = \"native\"\nrun = {run:?}\n")
    };
    for recording in Recording::all() {
        let repo = Repo::default();
        repo.write("worker.json", recording.text("worker.json"));
        repo.write("replayed_worker.py", include_str!("replayed_worker.py"));
        repo.write("photofinish.toml", config(1)).commit("Base");
        repo.branch("topic").write("photofinish.toml", config(3)).commit("Head");

        let compared = compare(&repo, &[]);
        assert_eq!(compared.code, 1, "{:#}\n{}", compared.json, compared.stderr);
        let (encode, on_gpu) = (row(&compared.json, "encode"), row(&compared.json, "on-gpu"));
        assert_eq!(
            [&encode["status"], &encode["display"], &on_gpu["status"]],
            ["regression", "×3.0 slower", "skipped"]
        );
        let others: Vec<&str> = items(&encode["other_metrics"]).map(|metric| text(&metric["name"])).collect();
        assert!(others.contains(&"ratio") && others.contains(&"throughput"), "{encode:#}");
    }
}
