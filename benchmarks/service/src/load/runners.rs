//! Runners that speak the real API at the real pace, and measure nothing.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use reqwest::StatusCode;
use serde_json::{Value, json};
use tokio::task::JoinSet;
use tokio::time::sleep;

use crate::calls;
use crate::programs::RUNNER_TOKEN;

const BENCHMARKS: usize = 10;

/// Returns the jobs that were reported.
pub async fn work(servers: &[String; 2], runners: usize, jobs: usize) -> Vec<i64> {
    let (taken, mut fleet) = (Arc::new(AtomicUsize::new(0)), JoinSet::new());
    for number in 0..runners {
        fleet.spawn(run(servers[number % 2].clone(), format!("runner-{number}"), Arc::clone(&taken), jobs));
    }
    fleet.join_all().await.concat()
}

async fn run(server: String, name: String, taken: Arc<AtomicUsize>, jobs: usize) -> Vec<i64> {
    let (http, mut reported) = (calls::client(), Vec::new());
    let post = async |path: &str, body: &str| loop {
        let request = http.post(format!("{server}/api/v1/jobs/{path}")).bearer_auth(RUNNER_TOKEN);
        let request = request.header("x-photofinish-instance", &name).header("content-type", "application/json");
        let response = request.body(body.to_owned()).send().await.unwrap();
        if response.status() != StatusCode::SERVICE_UNAVAILABLE {
            break response.error_for_status().unwrap();
        }
        sleep(Duration::from_secs(1)).await;
    };
    let report = json!({"attempt": 1, "result": {"measured": measurement()}}).to_string();
    sleep(Duration::from_millis(fastrand::u64(..3000))).await;
    while taken.load(Ordering::Relaxed) < jobs {
        let answer = post("lease", &json!({"runner": name}).to_string()).await;
        if answer.status() == StatusCode::NO_CONTENT {
            sleep(Duration::from_secs(1)).await;
            continue;
        }
        taken.fetch_add(1, Ordering::Relaxed);
        let job = answer.json::<Value>().await.unwrap()["job"].as_i64().unwrap();
        for (offset, pause) in [(0, 2000), (100, fastrand::u64(..2000))] {
            let beat = json!({"attempt": 1, "log": {"offset": offset, "text": "x".repeat(100)}});
            post(&format!("{job}/heartbeat"), &beat.to_string()).await;
            sleep(Duration::from_millis(pause)).await;
        }
        post(&format!("{job}/report"), &report).await;
        reported.push(job);
    }
    reported
}

fn measurement() -> Value {
    let samples: serde_json::Map<_, _> = (0..5).map(|pair| (pair.to_string(), json!(vec![100.0; 10]))).collect();
    let metric = json!({"name": "time", "unit": "ns", "better": "lower", "gated": true, "samples": samples});
    let benchmark =
        |number| json!({"name": format!("case-{number}"), "outcome": {"status": "ok"}, "metrics": [metric]});
    let run = json!({"packages": {}, "benchmarks": (0..BENCHMARKS).map(benchmark).collect::<Value>()});
    json!({"testbed": {"cpu": "simulated", "cores": 1}, "system": "simulated", "base": run, "head": run})
}
