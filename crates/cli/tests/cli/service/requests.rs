//! Measuring on request: two commits, and the past of the default branch.

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Repo, Service};
use serde_json::{Value, json};

use crate::history::trends::indexed;
use crate::project::Project;
use crate::{Change, PROGRAM, assert_has, text};

fn backfill(service: &Service, flags: &[&str]) -> String {
    let output = service.command(&["backfill", "--repo", REPOSITORY]).args(flags).output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[tokio::test]
async fn a_backfill_makes_a_chain_from_commits_that_are_older_than_the_config() {
    let repo = Repo::default();
    let mut commits = [800, 800, 1600].map(|time| repo.script(json!({"a": time})).commit("Early")).to_vec();
    commits.push(repo.scripted_config("").commit("Adopt Photofinish"));
    repo.git(&["tag", "v1", &commits[1]]);
    let service = Service::start(PROGRAM, &["serve"]).await;
    service.add(&repo, &[]);

    assert_has(
        backfill(&service, &["--tags", "--dry-run"]),
        "Would queue 1 commit of main; 0 measured or queued already.\nBy the suites' budgets, one runner needs up to 30 minutes",
    );
    assert_has(backfill(&service, &["--last", "0"]), "fewer than two commits");
    assert_has(backfill(&service, &["--last", "1"]), "Queued 1 commit of main");
    assert_has(backfill(&service, &[]), "Queued 2 commits of main; 1 measured or queued already");
    service.until("/runs", |list| list["runs"].as_array().unwrap().len() == 6).await;
    assert_has(backfill(&service, &["--every", "2", "--dry-run"]), "By the recent jobs");
    indexed(&service).await;

    let line = &service.json("/benchmark?name=a").await["lines"][0];
    let values = line["points"].as_array().unwrap().iter().map(|point| point["value"].as_f64().unwrap().round());
    assert_eq!((values.collect::<Vec<_>>(), &line["is_chained"]), (vec![800.0, 800.0, 1600.0, 1600.0], &json!(true)));
    assert_eq!(
        (text(&line["steps"][0]["commit"]), text(&line["steps"][0]["change"]["display"])),
        (&*commits[2], "×2.0 slower")
    );
    assert_eq!(service.json("/runs?q=v1").await["runs"][0]["trigger"], "backfill");

    // Never measured together, so it is a chain until someone asks.
    let chained = service.json("/compare/v1...main").await;
    assert_has(text(&chained["suites"][0]["remarks"][0]), "from the 2 paired comparisons");
    assert_eq!([&chained["display"], &chained["gate"]], ["×2.0 slower", "regression"]);
    let queued: Value = service.post("/measure", json!({"base": "v1", "head": "main"})).await.json().await.unwrap();
    service.until(&format!("/comparisons/{}", queued["comparison_id"]), |view| view["state"] == "done").await;
    let direct = service.json("/compare/v1...main").await;
    assert_eq!([&direct["benchmarks"][0]["method"], &direct["suites"][0]["remarks"]], [&json!("lockstep"), &json!([])]);
    indexed(&service).await;
    assert_eq!(service.json("/steps").await["steps"].as_array().unwrap().len(), 1);
    assert_eq!((service.github.states(&commits[3]), &service.json("").await["history"]), (Vec::new(), &json!([])));
}

#[tokio::test]
async fn a_request_cannot_run_a_forks_commit_and_a_stranger_can_request_nothing() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 200}));
    change.repo.git(&["update-ref", "refs/pull/1/head", &change.head]);
    change.repo.switch("main").git(&["branch", "--quiet", "-D", "topic"]);
    let service = change.serve(&["--no-runner"]).await;
    // The server has fetched it, for a pull request.
    service.deliver("pull_request", &payloads::pull_request("opened", 1, &change.base, &change.head)).await;
    service.until("/runs", |list| list["queue_length"] == 1).await;

    let refused = service.post("/measure", json!({"base": "main", "head": change.head})).await;
    assert_eq!(refused.status(), 400);
    assert_has(refused.text().await.unwrap(), "may be a fork's code");
    for path in ["measure", "backfill", "benchmark"] {
        let request = service.request(reqwest::Method::POST, &format!("/api/v1/repos/{REPOSITORY}/{path}"));
        assert_eq!(request.json(&json!({"base": "main", "head": "main"})).send().await.unwrap().status(), 401);
    }
    for path in ["runs", "trends", "steps", "badge.svg", "compare", "benchmark?name=a"] {
        let request = service.request(reqwest::Method::GET, &format!("/repos/{REPOSITORY}/{path}"));
        assert_has(request.send().await.unwrap().text().await.unwrap(), "or it is private");
    }
}

#[tokio::test]
async fn a_database_that_fails_on_the_way_to_git_is_not_blamed_on_the_repository() {
    let Project { repo, service } = Project::new(&["--no-runner"]).await;
    let [base, head] = ["One", "Two"].map(|subject| repo.commit(subject));
    // Only the look-up of the mirror reads this column.
    service.sql("alter table repositories rename cache_key to hidden");
    assert_eq!(service.get("/api/v1/repos/acme/arrays/bisections").await.status(), 200);
    assert_eq!(service.post("/measure", json!({"base": base, "head": head})).await.status(), 503);
}
