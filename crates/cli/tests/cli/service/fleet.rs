//! Runner tokens, turns, and the page of the runners and the queue.

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{ADMIN_TOKEN, Process, Repo, Service, eventually};
use reqwest::{Method, Response};
use serde_json::{Value, json};

use crate::pages::browser::{assert_fits_a_phone, click, in_browser, shown, sign_in};
use crate::{Change, PROGRAM, assert_has, refused, succeeded, text};

const OTHER: &str = "acme/other";

/// Two repositories with the same commits, and no runner but the test itself.
struct Team {
    change: Change,
    service: Service,
}

impl Team {
    /// `more` follows the first suite's table.
    async fn new(more: &str) -> Self {
        let change = Change::new(more, json!({"a": 100}), json!({"a": 100}));
        let service = change.serve(&["--no-runner"]).await;
        let team = Self { change, service };
        team.run(&["repo", "add", OTHER, "--clone-url", team.change.repo.url()]);
        team
    }

    fn run(&self, args: &[&str]) -> String {
        succeeded(self.service.command(args).output().unwrap()).trim().to_owned()
    }

    /// With no number it is a push. Returns once it has its jobs.
    async fn queue(&self, repository: &str, number: Option<u32>) {
        let Change { base, head, .. } = &self.change;
        let (event, payload) = match number {
            Some(number) => ("pull_request", payloads::pull_request("opened", number, base, head)),
            None => ("push", payloads::push("main", base, head)),
        };
        let id = if repository == OTHER { "\"id\":43" } else { "\"id\":42" };
        let payload = payload.to_string().replace(REPOSITORY, repository).replace("\"id\":42", id);
        self.service.deliver(event, &serde_json::from_str(&payload).unwrap()).await;
        let unplanned = "select count(*) from comparisons where base_sha is null";
        eventually("its jobs", async || (self.service.sql(unplanned) == "0").then_some(())).await;
    }

    async fn call(&self, (token, instance): (&str, &str), path: &str, body: Value) -> Response {
        let request = self.service.request(Method::POST, &format!("/api/v1/jobs/{path}")).bearer_auth(token);
        request.header("x-photofinish-instance", instance).json(&body).send().await.unwrap()
    }

    /// The repository and the pull request of the job that a new runner gets.
    async fn lease(&self, token: &str) -> Value {
        let name = fastrand::u32(..).to_string();
        let answer = self.call((token, &name), "lease", json!({"runner": name})).await.error_for_status().unwrap();
        answer.json::<Value>().await.map_or(Value::Null, |lease| json!([lease["repository"], lease["pull_request"]]))
    }

    async fn get(&self, path: &str) -> Value {
        serde_json::from_str(&self.service.page(&format!("/api/v1{path}")).await).unwrap()
    }
}

#[tokio::test]
async fn a_token_serves_its_repositories_and_its_own_lease_until_it_is_revoked() {
    let team = Team::new("").await;
    team.queue(REPOSITORY, Some(1)).await;
    team.queue(OTHER, Some(1)).await;
    assert_has(
        refused(&mut team.service.command(&["runner-token", "create", "x", "--repo", "acme/none"])),
        "no repository acme/none",
    );
    let (token, shared) = (team.run(&["runner-token", "create", "lab", "--repo", OTHER]), team.service.runner_token());
    let stored = format!(
        "select count(*) from runner_tokens t where token_hash = sha256('{token}') and t::text !~ '{}'",
        &token[4..]
    );
    assert_eq!(team.service.sql(&stored), "1");

    let lease: Value = team.call((&token, "one"), "lease", json!({"runner": "one"})).await.json().await.unwrap();
    assert_eq!((&lease["repository"], team.lease(&token).await), (&json!(OTHER), Value::Null));
    let body = json!({"attempt": 1, "result": {"trouble": {"message": "forged"}}});
    for caller in [(&*token, "two"), (&token, ""), (&shared, "one")] {
        for route in ["2/heartbeat", "2/report"] {
            assert_eq!(team.call(caller, route, body.clone()).await.status(), 409);
        }
    }
    assert_eq!(team.call((&token, "one"), "2/heartbeat", body.clone()).await.status(), 204);
    for path in ["/api/v1/fleet", "/api/v1/runner-tokens", "/api/v1/repos"] {
        assert_eq!(team.service.request(Method::GET, path).bearer_auth(&token).send().await.unwrap().status(), 401);
    }

    assert_has(team.run(&["runner-token", "list"]), OTHER);
    team.run(&["runner-token", "revoke", "2"]);
    assert_eq!(team.call((&token, "one"), "2/report", body).await.status(), 401);
    assert_eq!(team.get("/queue").await["queued"], 2);
    assert_has(refused(team.service.command(&["runner"]).env("PHOTOFINISH_TOKEN", &token)), "not revoked");
}

#[tokio::test]
async fn the_shared_token_stays_revoked_and_the_built_in_runner_does_not_need_it() {
    let mut team = Team::new("").await;
    team.run(&["runner-token", "revoke", "1"]);
    team.service.process.terminate();
    team.service.restart(&["serve"]).await;
    assert_eq!(team.call((&team.service.runner_token(), ""), "lease", json!({"runner": "r"})).await.status(), 401);
    team.queue(REPOSITORY, Some(1)).await;
    assert_eq!(team.service.ended(1).await["gate"], "passed");
}

#[tokio::test]
async fn repositories_take_turns_and_history_waits_an_hour_at_most() {
    let team = Team::new("").await;
    team.queue(OTHER, None).await;
    for number in 1..=6 {
        team.queue(REPOSITORY, Some(number)).await;
    }
    team.queue(OTHER, Some(7)).await;
    team.queue(OTHER, Some(8)).await;
    for (repository, number) in
        [(REPOSITORY, 1), (OTHER, 7), (REPOSITORY, 2), (OTHER, 8), (REPOSITORY, 3), (REPOSITORY, 4)]
    {
        assert_eq!(team.lease(ADMIN_TOKEN).await, json!([repository, number]));
    }
    team.service.sql("update jobs set created_at = created_at - interval '2 h', started_at = started_at - interval '2 h', runner_wait = '1 day'");
    assert_eq!(team.lease(ADMIN_TOKEN).await, json!([OTHER, null]));
    assert_eq!(team.lease(ADMIN_TOKEN).await, json!([REPOSITORY, 5]));
}

#[tokio::test]
async fn a_scaler_sees_cpu_and_gpu_jobs_apart_and_a_runner_can_keep_to_its_own() {
    let team = Team::new(&Repo::scripted_suite("cards", "needs = ['gpu']")).await;
    team.queue(REPOSITORY, Some(1)).await;
    let depths = async || {
        let all = tokio::join!(team.get("/queue"), team.get("/queue?only_for=gpu"), team.get("/queue?labels=gpu,big"));
        [all.0, all.1, all.2].map(|depth| depth["queued"].as_i64().unwrap())
    };
    assert_eq!(depths().await, [1, 1, 2]);
    assert_has(team.service.page("/metrics").await, "photofinish_jobs_queued{pool=\"gpu\"} 1");
    assert_has(refused(&mut team.service.command(&["runner", "--only-for", "gpu"])), "has no such label or card");
    assert!(team.service.runner(&["--once", "--label", "gpu", "--only-for", "gpu"]).exit().await.success());
    assert_eq!(depths().await, [1, 0, 1]);
}

#[tokio::test]
async fn a_job_for_a_model_of_card_is_a_gpu_job_and_a_scaler_counts_each_of_its_shards() {
    let model = Repo::scripted_suite("model", "needs = ['nvidia-h200']\nshards = 3");
    let team = Team::new(&(model + &Repo::scripted_suite("large", "needs = ['big']"))).await;
    team.queue(REPOSITORY, Some(1)).await;
    let token = team.run(&["runner-token", "create", "keda"]);
    let depth = async |query: &str| {
        let request = team.service.request(Method::GET, &format!("/api/v1/queue?{query}")).bearer_auth(&token);
        let depth: Value = request.send().await.unwrap().json().await.unwrap();
        ["queued", "running"].map(|state| depth[state].as_i64().unwrap())
    };
    assert_eq!(depth("only_for=gpu&labels=nvidia-h200,big").await, [3, 0]);
    assert_eq!(depth("only_for=nvidia-h200").await, [3, 0]);
    assert_eq!(depth("only_for=gpu&labels=tesla-t4").await, [0, 0]);
    assert_eq!(depth("only_for=big&labels=nvidia-h200").await, [1, 0]);
    assert_eq!(depth("").await, [1, 0]);
    assert_has(team.service.page("/metrics").await, "photofinish_jobs_queued{pool=\"gpu\"} 3");

    let runner = |name, testbed| json!({"runner": name, "labels": ["gpu", "nvidia-h200", "big"], "only_for": ["gpu"], "testbed": testbed});
    let lease: Value = team.call((&token, "one"), "lease", runner("one", "x")).await.json().await.unwrap();
    assert_eq!(lease["suite"]["name"], "model");
    assert_eq!(depth("only_for=gpu&labels=nvidia-h200").await, [2, 1]);
    // The other shards wait for that runner, and stay on its testbed.
    team.call((&token, "one"), &format!("{}/heartbeat", lease["job"]), json!({"attempt": 1})).await;
    assert_eq!(team.call((&token, "two"), "lease", runner("two", "y")).await.status(), 204);
    let jobs = &team.service.json("/pulls/1").await["jobs"];
    assert_eq!((text(&jobs[2]["suite"]), &jobs[2]["gives_up_at"]), ("model", &Value::Null));
    let page = team.service.page("/fleet").await;
    assert_has(&page, "No runner labelled big takes it");
    assert!(!page.contains("No runner labelled nvidia-h200"), "{page}");
}

#[tokio::test]
async fn a_token_cannot_speak_for_the_runner_of_another() {
    let team = Team::new(&Repo::scripted_suite("second", "")).await;
    team.queue(REPOSITORY, Some(1)).await;
    // The names of tokens need not differ either.
    let [own, other] = [(); 2].map(|()| team.run(&["runner-token", "create", "lab"]));
    for (token, threshold, day) in [(&*own, "2%", 1), (&other, "5%", 2), (ADMIN_TOKEN, "10%", 3)] {
        let at = format!("2026-01-0{day}T00:00:00Z");
        let noise = json!({"runner": "lab", "testbed": "CPU", "threshold": threshold, "measured_at": at});
        let request = team.service.request(Method::POST, "/api/v1/calibrations").bearer_auth(token);
        assert_eq!(request.json(&noise).send().await.unwrap().status(), 204);
    }
    let each = |list: &Value, pointer: &str| -> Value {
        list.as_array().unwrap().iter().map(|one| one.pointer(pointer).cloned()).collect()
    };
    for token in [&*own, ADMIN_TOKEN, &other] {
        team.call((token, "one"), "lease", json!({"runner": "lab"})).await;
    }
    assert_eq!(each(&team.service.json("/pulls/1").await["jobs"], "/calibration/threshold"), json!(["2%", "10%"]));
    assert_eq!(each(&team.get("/calibrations").await["calibrations"], "/token"), json!([null, "lab", "lab"]));

    // A namesake neither lends its figure to a runner that has gone, nor hides it.
    team.service.sql("update runners set seen_at = now() - interval '1 h' where token_id = 2");
    team.service.sql("delete from runners where token_id is null");
    assert_eq!(each(&team.get("/fleet").await["runners"], "/calibration/threshold"), json!(["5%", "2%"]));
}

#[tokio::test]
async fn a_job_that_loses_three_runners_fails_with_the_reason_and_can_be_retried() {
    let team = Team::new("").await;
    team.queue(REPOSITORY, Some(1)).await;
    assert_eq!(team.service.post("/jobs/1/retry", json!({})).await.status(), 409);
    for _ in 0..3 {
        eventually("the job", async || team.lease(ADMIN_TOKEN).await.as_array().map(drop)).await;
        team.service.sql("update jobs set lease_expires_at = now()");
    }
    let told = team.service.github.verdict(&team.change.head).await;
    assert_eq!(told.state, "error");
    assert_has(told.description, "stopped answering three times");

    assert_eq!(
        team.service.request(Method::POST, "/api/v1/repos/acme/arrays/jobs/1/retry").send().await.unwrap().status(),
        401
    );
    let elsewhere =
        team.service.request(Method::POST, "/api/v1/repos/acme/other/jobs/1/retry").bearer_auth(ADMIN_TOKEN);
    assert_eq!(elsewhere.send().await.unwrap().status(), 404);
    for status in [202, 409] {
        assert_eq!(team.service.post("/jobs/1/retry", json!({})).await.status(), status);
    }
    team.service.github.pending(&team.change.head).await;
    let _runner = team.service.runner(&[]);
    assert_eq!(team.service.github.verdict(&team.change.head).await.state, "success");
    assert_eq!(team.service.ended(1).await["state"], "done");
}

#[tokio::test]
async fn a_runner_whose_disk_is_full_takes_no_job_and_says_so() {
    let team = Team::new("").await;
    team.queue(REPOSITORY, Some(1)).await;
    let disk = tempfile::tempdir().unwrap();
    let mut command = std::process::Command::new("bwrap");
    command.args(["--die-with-parent", "--dev-bind", "/", "/", "--size", "1000000", "--tmpfs"]).arg(disk.path());
    command.args([PROGRAM, "runner", "--work-dir"]).arg(disk.path());
    let _runner =
        Process::spawn(command.env("PHOTOFINISH_URL", &team.service.url).env("PHOTOFINISH_TOKEN", ADMIN_TOKEN));
    let view = team.service.until("/pulls/1", |view| !view["jobs"][0]["obstacle"].is_null()).await;
    assert_has(text(&team.get("/fleet").await["runners"][0]["obstacle"]), "its disk has under 256 MiB free");
    assert_eq!(view["jobs"][0]["attempt"], 0);
}

#[tokio::test]
async fn the_page_shows_the_waits_and_cancels_and_retries() {
    in_browser(async |browser| {
        let team = Team::new(&Repo::scripted_suite("<i>cards</i>", "needs = ['gpu']\noptional = true")).await;
        team.queue(REPOSITORY, Some(1)).await;
        assert!(team.service.runner(&["--once"]).exit().await.success());
        team.service.sql("update jobs set started_at = finished_at - interval '10 min'; update runners set seen_at = now() - interval '1 h'");
        for number in 2..=4 {
            team.queue(REPOSITORY, Some(number)).await;
        }
        team.call((ADMIN_TOKEN, "busy"), "lease", json!({"runner": "<b>lab</b>"})).await;
        team.service.sql("update runners set seen_at = now() + interval '1 h' where name ~ 'lab'; update jobs set lease_expires_at = 'infinity'");
        let noise = json!({"runner": "<b>lab</b>", "testbed": "CPU", "threshold": "2%", "measured_at": "2026-01-01T00:00:00Z"});
        team.service.request(Method::POST, "/api/v1/calibrations").bearer_auth(ADMIN_TOKEN).json(&noise).send().await.unwrap();

        sign_in(&browser, &team.service.url, "/fleet").await;
        let page = shown(&browser, "Holds a threshold of 2%").await;
        for part in ["<b>lab</b>", "<i>cards</i>", "Busy", "Gone", "Starts in about 10 minutes", "Starts in about 20 minutes", "No runner labelled gpu takes it"] {
            assert_has(&page, part);
        }
        assert_fits_a_phone(&browser).await;
        click(&browser, "#cancel-2").await;
        shown(&browser, "Cancelled by the administrator").await;
        assert_eq!(team.service.ended(1).await["gate"], "not_measured");
        click(&browser, "#retry-2").await;
        team.service.until("/pulls/1", |view| view["state"] == "queued" && view["jobs"][2]["state"] == "queued").await;
    })
    .await;
}

#[tokio::test]
async fn downtime_does_not_count_as_waiting_for_a_runner() {
    let mut team = Team::new(&Repo::scripted_suite("impatient", "runner_wait = '1s'")).await;
    team.queue(REPOSITORY, Some(1)).await;
    team.service.sql("update jobs set created_at = now() - interval '1 day'");
    team.service.process.terminate();
    team.service.restart(&["serve", "--no-runner"]).await;
    let view = team.service.until("/pulls/1", |view| view["jobs"][1]["state"] == "failed").await;
    assert_eq!(view["jobs"][0]["state"], "queued");
}
