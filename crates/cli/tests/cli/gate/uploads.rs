//! Uploads pass the same gate as jobs.

use serde_json::json;

use crate::project::{Project, timed};
use crate::row;

#[tokio::test]
async fn past_noise_never_makes_a_figure_beyond_the_threshold_untouched() {
    let project = Project::new(&["--no-runner"]).await;
    for time in [100, 110, 100] {
        project.upload(&project.repo.commit("Work"), None, "default", timed([("read", time)])).await;
    }
    let head = project.commit_aside();
    project.upload(&head, Some((1, "main")), "default", timed([("read", 145)])).await;
    assert_ne!(row(&project.service.ended(1).await["comparison"], "read")["status"], "untouched");
    assert_ne!(project.service.github.verdict(&head).await.state, "success");
}

#[tokio::test]
async fn an_upload_that_moves_loses_or_cannot_decide_its_benchmarks_is_not_green() {
    let project = Project::new(&["--no-runner"]).await;
    let base = project.repo.commit("Base");
    let many = |stem: &str, count: u32, time: u32| timed((0..count).map(|number| (format!("{stem}{number}"), time)));
    let beside = |mut others: serde_json::Value, one| {
        others.as_array_mut().unwrap().push(one);
        others
    };
    let kept = timed([("kept", 100)])[0].clone();
    let cases = [
        ("moved", beside(many("a.py::test_", 1, 100), kept.clone()), beside(many("b.py::test_", 1, 300), kept.clone())),
        ("lost", many("read", 100, 100), many("read", 1, 100)),
        // A time of zero is never decided.
        (
            "undecided",
            beside(many("read", 9, 100), json!({"name": "kept", "status": "failed"})),
            beside(many("read", 9, 0), kept),
        ),
    ];
    let mut heads = Vec::new();
    for (number, (suite, before, after)) in (1..).zip(cases) {
        project.upload(&base, None, suite, before).await;
        project.repo.switch("main");
        let head = project.commit_aside();
        project.upload(&head, Some((number, "main")), suite, after).await;
        heads.push(head);
    }
    assert_eq!(project.verdicts(&heads).await, ["failure", "error", "error"]);
}

#[tokio::test]
async fn a_later_upload_that_cannot_decide_leaves_the_regression() {
    let project = Project::new(&["--no-runner"]).await;
    project.upload(&project.repo.commit("Base"), None, "default", timed([("read", 100), ("kept", 100)])).await;
    let head = project.commit_aside();
    let mut states = Vec::new();
    for time in [300, 0, 100] {
        let results = json!({"benchmarks": timed([("read", time), ("kept", 100)])});
        let pull = json!({"number": 1, "base_branch": "main"});
        let body = json!({"commit": head, "key": "ci", "pull_request": pull, "results": results});
        project.service.post("/uploads", body).await.error_for_status().unwrap();
        states.push(project.state(&head).await);
    }
    assert_eq!(states, ["failure", "failure", "success"]);
}

#[tokio::test]
async fn a_head_that_names_a_suite_of_its_own_is_green_only_as_the_first_to_upload() {
    let project = Project::new(&["--no-runner"]).await;
    let base = project.repo.commit("Base");
    let propose = async |number| {
        project.repo.switch("main").write("photofinish.toml", "[[upload]]\nsuite = 'other'");
        let head = project.commit_aside();
        project.upload(&head, Some((number, "main")), "other", timed([("read", 300)])).await;
        project.state(&head).await
    };
    assert_eq!(propose(1).await, "success");
    project.upload(&base, None, "default", timed([("read", 100)])).await;
    assert_eq!(propose(2).await, "error");
}
