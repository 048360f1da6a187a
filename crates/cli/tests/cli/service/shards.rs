//! One suite, shared by several runners.

use photofinish_testkit::{Process, SHORT_LEASE};
use serde_json::{Value, json};

use crate::{Change, assert_has, compare, text};

#[tokio::test]
async fn three_shards_give_the_rows_of_one_run_though_a_runner_is_killed() {
    let signals = tempfile::tempdir().unwrap();
    let go = signals.path().join("go");
    let settings = format!(
        "shards = 3\nsetup = 'until [ -e {} ]; do sleep 0.1; done'\nrenamed = {{ old = 'renamed' }}",
        go.display()
    );
    let base = json!({"slower": 100, "faster": 300, "same": 50, "gone": 5, "old": 70, "breaks": 7, "repaired": {"does": "raise"}, "too": 8});
    let head = json!({"slower": 300, "faster": 100, "same": 50, "new": 9, "renamed": 70, "breaks": {"does": "raise"}, "repaired": 4, "too": 8});
    let change = Change::new(&settings, base, head);
    let service = change.serve_with(&["--no-runner"], &[SHORT_LEASE, ("PHOTOFINISH_CALIBRATE_AFTER", "never")]).await;
    service.deliver("pull_request", &change.opened()).await;
    let jobs = |view: &Value| view["jobs"].as_array().unwrap().clone();
    service.until("/pulls/1", |view| jobs(view).len() == 3).await;
    // This is what an autoscaler reads.
    assert_has(service.page("/api/v1/queue").await, r#""queued":3"#);

    let mut runners: Vec<Process> =
        ["a", "b", "c"].map(|name| service.runner(&["--no-sandbox", "--name", name])).into();
    service.until("/pulls/1", |view| jobs(view).iter().all(|job| job["state"] == "running")).await;
    assert_has(service.page("/repos/acme/arrays/pulls/1").await, "shard 2 of 3");
    runners[1].kill();
    std::fs::write(go, "").unwrap();

    let view = service.ended(1).await;
    let mut attempts: Vec<_> = jobs(&view).iter().map(|job| job["attempt"].as_i64().unwrap()).collect();
    attempts.sort_unstable();
    assert_eq!(attempts, [1, 1, 2]);
    for job in jobs(&view) {
        assert_has(text(&job["log"]), "Pair 1: 3 benchmarks");
        assert_eq!(
            service.json(&format!("/jobs/{}/samples", job["id"])).await["head"]["benchmarks"].as_array().unwrap().len(),
            8
        );
    }
    let whole = compare(&change.repo, &[]).json;
    assert_eq!(whole["benchmarks"].as_array().unwrap().len(), 9);
    for part in ["benchmarks", "suites", "gate", "headline"] {
        assert_eq!(view["comparison"][part], whole[part]);
    }
}
