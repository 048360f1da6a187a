//! Imported history, and what people have decided about it, outlive any reordering.

use photofinish_testkit::payloads;
use serde_json::{Value, json};

use super::trends::indexed;
use crate::project::{Project, at_rest, timed};
use crate::text;

const STEP: usize = 15;

/// Imports a history with one step, and confirms that.
async fn import_and_confirm(project: &Project, commits: &[String]) {
    let run = |(commit, number): (&String, i64)| {
        let milliseconds = if commits[..STEP].contains(commit) { 100 } else { 150 } + number * 7 % 5;
        let metric = json!({"name": "time", "unit": "ns", "better": "lower", "gated": true, "samples": {},
                            "stated": milliseconds * 1_000_000});
        json!({"commit": commit, "suite": "default", "testbed": {"cpu": "default", "cores": 0}, "key": "k",
               "measured_at": chrono::DateTime::from_timestamp(1_700_000_000 + number * 3600, 0),
               "run": {"packages": {},
                       "benchmarks": [{"name": "read", "outcome": {"status": "ok"}, "metrics": [metric]}]}})
    };
    let (service, runs) = (&project.service, commits.iter().zip(0..).map(run).collect::<Value>());
    service.post("/import", json!({"runs": runs})).await.error_for_status().unwrap();
    indexed(service).await;
    let step = service.json("/steps").await["steps"][0].clone();
    assert_eq!(step["commit"], commits[STEP]);
    service.post(&format!("/steps/{}", step["id"]), json!({"decision": "confirmed"})).await.error_for_status().unwrap();
}

/// Commits to `main`, and uploads for that.
async fn measure_one_more(project: &Project, time: u32) -> String {
    let commit = project.repo.commit("One more");
    project.upload(&commit, None, "default", timed([("read", time)])).await;
    indexed(&project.service).await;
    commit
}

/// The commits of the points, of the confirmed steps, and of the open ones.
async fn history(project: &Project) -> [Vec<String>; 3] {
    let commits = |list: &Value| list.as_array().unwrap().iter().map(|one| text(&one["commit"]).to_owned()).collect();
    [
        commits(&project.service.json("/benchmark?name=read&range=all").await["lines"][0]["points"]),
        commits(&project.service.json("/steps?decision=confirmed").await["steps"]),
        commits(&project.service.json("/steps").await["steps"]),
    ]
}

#[tokio::test]
async fn an_upload_keeps_the_imported_commits_that_git_lacks_and_their_confirmed_step() {
    let project = Project::new(&["--no-runner"]).await;
    project.repo.commit("Begin");
    let mut commits: Vec<String> = (0..30).map(|number| format!("{number:07}{}", "a".repeat(33))).collect();
    import_and_confirm(&project, &commits).await;
    for _ in 0..2 {
        commits.push(measure_one_more(&project, 151).await);
        assert_eq!(history(&project).await, [commits.clone(), vec![commits[STEP].clone()], vec![]]);
    }
}

#[tokio::test]
async fn a_decision_outlives_a_forced_push_that_takes_its_commit_away_and_one_that_brings_it_back() {
    let project = Project::new(&["--no-runner"]).await;
    let mut commits: Vec<String> = (0..30).map(|_| project.repo.commit("Work")).collect();
    import_and_confirm(&project, &commits).await;
    let force = async |to: &str| {
        let before = project.repo.git(&["rev-parse", "main"]);
        project.repo.git(&["reset", "--quiet", "--hard", to]);
        project.service.deliver("push", &payloads::push("main", &before, to)).await;
        at_rest(&project.service).await;
    };
    force(&commits[5]).await;
    measure_one_more(&project, 101).await;
    force(&commits[29]).await;
    commits.push(measure_one_more(&project, 151).await);
    let [points, confirmed, open] = history(&project).await;
    assert_eq!((confirmed, open), (vec![commits[STEP].clone()], vec![]));
    assert_eq!(points, commits);
}
