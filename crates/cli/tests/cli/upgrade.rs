//! What an earlier release stored opens whole.

use photofinish_store::PrivateCluster;
use photofinish_testkit::{ADMIN_TOKEN, Process, eventually};
use serde_json::{Value, json};
use sqlx::ConnectOptions;
use sqlx::migrate::Migrator;

use crate::PROGRAM;

#[tokio::test]
async fn a_database_from_before_steady_times_keeps_its_verdicts_and_samples() {
    let directory = tempfile::tempdir().unwrap();
    let cluster = PrivateCluster::start(directory.path()).await.unwrap();
    let mut connection = cluster.connect_options().connect().await.unwrap();
    let migrations = std::path::Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../migrations"));
    Migrator::new(migrations).await.unwrap().run_to(2, &mut connection).await.unwrap();
    sqlx::raw_sql(include_str!("stored_at_migration_2.sql")).execute(&mut connection).await.unwrap();

    let mut command = std::process::Command::new(PROGRAM);
    command.args(["serve", "--no-runner", "--listen", "127.0.0.1:0", "--data-dir"]).arg(directory.path().join("data"));
    let socket = directory.path().join("postgres");
    command.env("DATABASE_URL", format!("postgres://photofinish@localhost/postgres?host={}", socket.display()));
    let mut process = Process::spawn(command.env("PHOTOFINISH_ADMIN_TOKEN", ADMIN_TOKEN));
    let url = process.line_after("listening on ").await;
    let http = reqwest::Client::builder().no_proxy().build().unwrap();
    let get = async |path: &str| -> Value {
        let request = http.get(format!("{}/api/v1/repos/owner/name/{path}", url.trim())).bearer_auth(ADMIN_TOKEN);
        request.send().await.unwrap().json().await.unwrap()
    };

    let row = &get("comparisons/1").await["comparison"]["benchmarks"][0];
    assert_eq!(
        (&row["status"], &row["speedup"], &row["statistic"]),
        (&json!("improvement"), &json!(2.0), &json!("median"))
    );
    let samples = get("jobs/1/samples").await;
    assert_eq!(samples["head"]["benchmarks"][0]["metrics"][0]["samples"], json!({"0": [50.0, 51.0], "1": [49.0]}));
    let run = get("runs/1").await;
    assert_eq!((&run["side"], &run["benchmarks"][0]["metrics"][0]["value"]), (&json!("head"), &json!(50.0)));
    let trend = async || get("trends").await["benchmarks"][0]["recent"][0]["value"].as_f64();
    assert_eq!(eventually("its trend", trend).await, 50.0);
    let lease =
        http.post(format!("{}/api/v1/jobs/lease", url.trim())).bearer_auth(ADMIN_TOKEN).json(&json!({"runner": "r"}));
    let lease: Value = lease.send().await.unwrap().json().await.unwrap();
    assert_eq!((&lease["suite"]["name"], &lease["suite"]["policy"]["rules"]), (&json!("s"), &json!([])));
}
