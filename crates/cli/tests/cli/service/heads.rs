//! Which commit is a pull request's head, where a clock is wrong.

use chrono::{DateTime, TimeDelta, Utc};
use photofinish_testkit::payloads;
use serde_json::json;

use crate::project::{Project, at_rest, timed};

#[tokio::test]
async fn an_upload_from_the_future_does_not_pin_its_head() {
    let project = Project::new(&["--no-runner"]).await;
    let service = &project.service;
    let base = project.repo.commit("Base");
    let [pinned, later] = [(); 2].map(|()| project.commit_aside());
    let upload = async |number: u32, commit: &str, pushed_at: DateTime<Utc>| {
        let pull = json!({"number": number, "base_branch": "main", "pushed_at": pushed_at});
        let body = json!({"commit": commit, "pull_request": pull, "results": {"benchmarks": timed([("read", 100)])}});
        service.post("/uploads", body).await.error_for_status().unwrap();
    };
    // The next push may well come before the old head's run has ended.
    let pushed_at = Utc::now() - TimeDelta::minutes(1);
    for number in [1, 2] {
        upload(number, &pinned, "2099-01-01T00:00:00Z".parse().unwrap()).await;
    }
    upload(1, &later, pushed_at).await;
    let mut pushed = payloads::synchronize(2, &base, &pinned, &later);
    pushed["pull_request"]["updated_at"] = json!(pushed_at);
    service.deliver("pull_request", &pushed).await;
    at_rest(service).await;
    let head = async |number: u32| service.json(&format!("/pulls/{number}")).await["head"]["sha"].clone();
    assert_eq!([head(1).await, head(2).await], [later.as_str(); 2]);
}
