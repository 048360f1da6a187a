//! Today's server with a release's runner, whose real requests are sent again.

use photofinish_core::config::Harness;
use photofinish_testkit::{ADMIN_TOKEN, Repo, Service, eventually};
use reqwest::Method;
use serde_json::{Value, json};

use super::losses::losses;
use super::upgraded::{FORK, Upgraded, WAITING};
use super::{Recording, api, fields, items};
use crate::{PROGRAM, assert_has, row, text};

const LEASE: &str = "/api/v1/jobs/lease";

fn assert_readable(recording: &Recording, lease: &Value) {
    recording.assert_none(&api::unreadable(recording, &format!("POST {LEASE}"), lease));
}

/// Declines a job, and then leases one and reports it. Returns the recorded lease, and today's.
async fn replay(recording: &Recording, upgraded: &Upgraded) -> (Value, Value) {
    let (mut recorded, mut lease) = (Value::Null, Value::Null);
    for exchange in items(&recording.json("runner.json")) {
        let path = text(&exchange["path"]).replace(&format!("/{}/", recorded["job"]), &format!("/{}/", lease["job"]));
        let mut request = upgraded.service.request(Method::POST, &path).bearer_auth(upgraded.token("runner"));
        for (name, value) in fields(&exchange["headers"]) {
            request = request.header(name, text(value));
        }
        let response = request.json(&exchange["body"]).send().await.unwrap();
        let (status, answer) = (response.status().as_u16(), response.text().await.unwrap());
        assert_eq!(exchange["status"], status, "{path}: {answer}");
        if path == LEASE {
            (recorded, lease) = (exchange["answer"].clone(), serde_json::from_str(&answer).unwrap());
            assert_readable(recording, &lease);
        }
    }
    recorded["clone_url"] = upgraded.repo.url().into();
    (recorded, lease)
}

#[tokio::test]
async fn its_runner_takes_and_reports_a_job_of_its_own_time_and_one_of_today() {
    for recording in Recording::all() {
        let upgraded = Upgraded::from_data_directory(&recording).await;
        let (recorded, lease) = replay(&recording, &upgraded).await;
        recording.assert_none(&losses("lease", &recorded, &lease));

        upgraded.approve_the_fork();
        upgraded.settle().await;
        let (recorded, lease) = replay(&recording, &upgraded).await;
        recording.assert_none(&losses("lease.suite", &recorded["suite"], &lease["suite"]));

        for number in [WAITING, FORK] {
            let view = upgraded.service.ended(number).await;
            let status = |name: &str| &row(&view["comparison"], name)["status"];
            assert_eq!([&view["gate"], status("read"), status("write")], ["regression", "regression", "untouched"]);
            assert_has(text(&view["jobs"][0]["log"]), "Pair 5");
        }
    }
}

#[tokio::test]
async fn its_config_keys_are_accepted_and_tell_a_runner_the_same() {
    for recording in Recording::all() {
        let (service, repo) = (Service::start(PROGRAM, &["serve", "--no-runner"]).await, Repo::default());
        let commits = json!({"base": repo.commit("Base"), "head": repo.commit("Head")});
        service.add(&repo, &["--config", &recording.path("every-key.toml")]);
        service.post("/measure", commits).await.error_for_status().unwrap();

        let (recorded, mut plans) = (recording.json("every-key-plans.json"), json!({}));
        for _ in fields(&recorded) {
            let lease: Value = eventually("a job for each suite", async || {
                let request = service.request(Method::POST, LEASE).bearer_auth(ADMIN_TOKEN);
                request.json(&json!({"runner": "lab-1", "labels": ["gpu"]})).send().await.unwrap().json().await.ok()
            })
            .await;
            assert_readable(&recording, &lease);
            plans[text(&lease["suite"]["name"])] = lease["suite"].clone();
        }
        recording.assert_none(&losses("plans", &recorded, &plans));
    }
}

#[tokio::test]
async fn its_runner_gets_no_job_of_a_harness_that_it_lacks() {
    let (service, repo) = (Service::start(PROGRAM, &["serve", "--no-runner"]).await, Repo::default());
    let harnesses = || Harness::SINCE_FIRST_RELEASE.into_iter().chain(["pytest"]);
    let config: String =
        harnesses().map(|name| format!("[[suite]]\nname = '{name}'\nharness = '{name}'\nrun = 'x'\n")).collect();
    let commits = json!({"base": repo.write("photofinish.toml", config).commit("Base"), "head": repo.commit("Head")});
    service.add(&repo, &[]);
    service.post("/measure", commits).await.error_for_status().unwrap();
    let leased = async |runner: Value| {
        let request = service.request(Method::POST, LEASE).bearer_auth(ADMIN_TOKEN);
        Some(request.json(&runner).send().await.unwrap().json::<Value>().await.ok()?["suite"]["name"].clone())
    };
    assert_eq!(eventually("a job", async || leased(json!({"runner": "old"})).await).await, "pytest");
    assert_eq!(leased(json!({"runner": "old"})).await, None);
    for name in Harness::SINCE_FIRST_RELEASE {
        assert_eq!(leased(json!({"runner": "new", "harnesses": [name]})).await.unwrap(), name);
    }
}
