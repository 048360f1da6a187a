//! What an operator relies on: backups, retention, limits, logs, metrics and the doctor.

use std::fs;
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use photofinish_store::PrivateCluster;
use photofinish_testkit::{ADMIN_TOKEN, GITHUB_TOKEN, Service, WEBHOOK_SECRET, eventually, payloads};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::ConnectOptions;

use crate::{Change, PROGRAM, assert_has, refused, succeeded, text};

/// A pull request and a push have been measured, and the server has nothing left to do.
async fn measured(variables: &[(&str, &str)]) -> (Change, Service) {
    let change = Change::new("", json!({"a": 100}), json!({"a": 200}));
    let service = change.serve_with(&[], variables).await;
    service.deliver("pull_request", &change.opened()).await;
    service.deliver("push", &payloads::push("main", &change.base, &change.base)).await;
    let left = "select (select count(*) from tasks) + 2 - (select count(*) from jobs where state = 'done')";
    eventually("the work to end", async || (service.sql(left) == "0").then_some(())).await;
    (change, service)
}

/// With no times, which go by.
async fn pages(service: &Service) -> Vec<String> {
    let mut pages = Vec::new();
    for path in ["", "/pulls/1", "/runs", "/runs/1", "/trends", "/jobs/1/log"] {
        let page = service.page(&format!("/repos/acme/arrays{path}")).await.replace(&service.url, "");
        pages.push(lazy_regex::regex!(r">[^<>]*</time>").replace_all(&page, "").into_owned());
    }
    pages.push(service.json("/jobs/1/samples").await.to_string());
    pages
}

#[tokio::test]
async fn a_backup_restores_to_the_same_pages_and_tokens() {
    let (_change, mut service) = measured(&[]).await;
    let (scratch, data) = (tempfile::tempdir().unwrap(), service.data_dir());
    let command = |verb: &str, file: &str| {
        let mut command = Command::new(PROGRAM);
        command.current_dir(scratch.path()).env_remove("DATABASE_URL").args([verb, file, "--data-dir"]).arg(&data);
        command
    };
    let (before, token) = (pages(&service).await, service.runner_token());
    succeeded(command("backup", "whole").output().unwrap());
    assert_eq!(scratch.path().join("whole").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(refused(&mut command("backup", "whole")), "exists");
    assert_has(refused(&mut command("restore", "whole")), "the database is not empty");
    fs::write(data.join("runner-token"), "changed since").unwrap();
    assert_has(refused(&mut command("restore", "whole")), "has another runner-token");

    service.process.terminate();
    service.process.exit().await;
    fs::remove_dir_all(&data).unwrap();
    assert_has(refused(&mut command("backup", "nothing")), "holds no database");
    let whole = fs::read(scratch.path().join("whole")).unwrap();
    for (length, cause) in [(700, "is not a whole backup"), (whole.len() - 20_000, "nothing was restored")] {
        fs::write(scratch.path().join("cut"), &whole[..length]).unwrap();
        assert_has(refused(&mut command("restore", "cut")), cause);
    }
    succeeded(command("restore", "whole").output().unwrap());
    service.restart(&["serve", "--no-runner"]).await;
    assert_eq!((pages(&service).await, service.runner_token()), (before, token));

    // And by way of a database that is not the private one.
    let other = tempfile::tempdir().unwrap();
    let cluster = PrivateCluster::start(other.path()).await.unwrap();
    let url = format!("postgres://photofinish:p%40ss@localhost/postgres?host={}/postgres", other.path().display());
    succeeded(command("restore", "whole").env("DATABASE_URL", &url).output().unwrap());
    succeeded(command("backup", "again").env("DATABASE_URL", &url).output().unwrap());
    let display = sqlx::query_scalar::<_, String>("select display from comparisons where id = 1");
    assert_eq!(
        display.fetch_one(&mut cluster.connect_options().connect().await.unwrap()).await.unwrap(),
        "×2.0 slower"
    );
}

#[tokio::test]
async fn retention_removes_old_samples_and_logs_and_keeps_the_summaries() {
    let (_change, mut service) = measured(&[("PHOTOFINISH_RETENTION", "30d")]).await;
    let summaries = async |service: &Service| {
        let (pull, run, trends) =
            tokio::join!(service.json("/pulls/1"), service.json("/runs/1"), service.json("/trends"));
        [&pull["comparison"], &run["benchmarks"][0]["metrics"][0]["value"], &trends["benchmarks"]].map(Value::clone)
    };
    let (before, recent) = (summaries(&service).await, service.json("/jobs/2/samples").await);
    assert!(before.iter().all(|summary| !summary.is_null()));
    service.sql(
        "update runs set created_at = now() - interval '31 d' where job_id = 1; update jobs set finished_at = now() - interval '31 d' where id = 1;
         update deliveries set received_at = now() - interval '31 d' where event = 'push'",
    );
    service.process.terminate();
    service.restart(&["serve", "--no-runner"]).await;
    eventually("the payload to go", async || {
        (service.sql("select string_agg(event, '') from deliveries where payload = ''") == "push").then_some(())
    })
    .await;

    assert_eq!((summaries(&service).await, service.json("/jobs/2/samples").await), (before, recent));
    assert_eq!(service.json("/jobs/1/samples").await["head"]["benchmarks"][0]["metrics"][0]["samples"], json!({}));
    assert_has(service.page("/repos/acme/arrays/jobs/1/log").await, "removed after the retention period");
    assert_has(service.page("/repos/acme/arrays/jobs/2/log").await, "Checking out");
    assert_has(service.page("/repos/acme/arrays/pulls/1?open=0").await, "×2.0 slower");
    assert_has(refused(service.command(&["serve"]).env("PHOTOFINISH_RETENTION", "6m")), "must be from 1d");
}

#[tokio::test]
async fn logs_are_json_and_neither_they_nor_the_metrics_hold_a_secret() {
    let (_change, service) = measured(&[("PHOTOFINISH_LOG", "debug"), ("PHOTOFINISH_LOG_FORMAT", "json")]).await;
    let made = succeeded(service.command(&["runner-token", "create", "lab"]).output().unwrap());
    service.request(Method::POST, "/login").form(&[("token", ADMIN_TOKEN)]).send().await.unwrap();
    service.get("/login/github/callback?code=one-time-code").await;
    let clone_url = format!("{}/none.git", service.url.replace("://", "://user:clone-password@"));
    service.command(&["repo", "add", "acme/other", "--clone-url", &clone_url]).output().unwrap();

    let metrics = service.request(Method::GET, "/metrics").send().await.unwrap().text().await.unwrap();
    for line in [
        "database_up 1",
        "jobs_ended_total{outcome=\"measured\"} 2",
        "http_requests_total{route=\"/webhooks/github\",status=\"202\"} 2",
    ] {
        assert_has(&metrics, &format!("\nphotofinish_{line}\n"));
    }
    assert!(!metrics.contains("acme"));
    let log = service.process.output();
    for secret in [
        ADMIN_TOKEN,
        WEBHOOK_SECRET,
        GITHUB_TOKEN,
        &service.runner_token(),
        made.trim(),
        "one-time-code",
        "clone-password",
    ] {
        assert!(!log.contains(secret) && !metrics.contains(secret), "{secret} is shown");
    }
    let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let events: Vec<Value> =
        lines.filter(|line| line["message"] == "received a delivery").map(|line| line["event"].clone()).collect();
    assert_eq!(events, ["pull_request", "push"]);
}

#[tokio::test]
async fn what_passes_a_limit_is_refused_at_once_with_the_limit() {
    let service = Service::start_with(PROGRAM, &["serve", "--no-runner"], &[("PHOTOFINISH_RATE_LIMIT", "1")]).await;
    // The answer comes though the body never does.
    let mut socket = std::net::TcpStream::connect(service.url.trim_start_matches("http://")).unwrap();
    socket.write_all(b"POST /webhooks/github HTTP/1.1\r\nhost: a\r\nconnection: close\r\ncontent-length: 99999999\r\nexpect: 100-continue\r\n\r\n").unwrap();
    let mut answer = String::new();
    socket.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 413") && answer.contains("the limit here is 25 MiB"), "{answer}");
    for (body, status, cause) in [
        (json!({"runner": "r".repeat(3 << 20)}), 413, "the limit here is 2 MiB"),
        (json!({"runner": "r".repeat(101)}), 422, "1 to 100 characters"),
        (json!({"runner": "r", "labels": vec!["a"; 101]}), 400, "The limit is 100 labels"),
    ] {
        let answer = service
            .request(Method::POST, "/api/v1/jobs/lease")
            .bearer_auth(ADMIN_TOKEN)
            .json(&body)
            .send()
            .await
            .unwrap();
        assert_eq!(answer.status(), status);
        assert_has(answer.text().await.unwrap(), cause);
    }

    let from = async |address: &str, path: &str| {
        service.request(Method::GET, path).header("x-forwarded-for", address).send().await.unwrap()
    };
    let forged = async || from(&format!("192.0.2.{}, 198.51.100.1", fastrand::u8(..)), "/").await;
    let refusal = eventually("a refusal", async || Some(forged().await).filter(|answer| answer.status() == 429)).await;
    assert_eq!(refusal.headers()["retry-after"], "1");
    assert_has(refusal.text().await.unwrap(), "the limit is 1 a second");
    assert_eq!([from("198.51.100.2", "/").await.status(), from("198.51.100.1", "/readyz").await.status()], [200, 200]);
    for _ in 0..30 {
        assert_eq!(service.deliver("ping", &json!({})).await, "ignored");
    }
}

#[tokio::test]
async fn a_delivery_is_stored_while_its_repository_is_locked_and_no_old_verdict_is_shown() {
    let (change, service) = measured(&[]).await;
    let newer = change.repo.commit("Newer");
    let options = photofinish_store::PgConnectOptions::new_without_pgpass().socket(service.data_dir().join("postgres"));
    let mut holder = options.port(5432).username("photofinish").database("postgres").connect().await.unwrap();
    sqlx::raw_sql("begin; select from repositories for no key update").execute(&mut holder).await.unwrap();
    assert_eq!(
        service.deliver("pull_request", &payloads::synchronize(1, &change.base, &change.head, &newer)).await,
        "stored"
    );
    assert_has(service.page("/metrics").await, "photofinish_waiting_deliveries{event=\"pull_request\"} 1");
    let view = service.json("/pulls/1").await;
    assert_eq!((&view["state"], &view["comparison"]), (&json!("queued"), &Value::Null));
    drop(holder);
    assert_eq!(service.github.verdict(&newer).await.state, "failure");
}

#[tokio::test]
async fn the_doctor_names_what_is_wrong() {
    let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
    let file = service.data_dir().join("token-as-windows-saves-it");
    fs::write(&file, format!("\u{feff}{ADMIN_TOKEN}\r\n")).unwrap();
    let doctor = |name: &str, value: &str| {
        let mut command = service.command(&["doctor", "--data-dir", service.data_dir().to_str().unwrap()]);
        let output = command
            .env_remove("PHOTOFINISH_TOKEN")
            .env("PHOTOFINISH_TOKEN_FILE", &file)
            .env(name, value)
            .output()
            .unwrap();
        (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
    };
    let (code, report) = doctor("PHOTOFINISH_PUBLIC_URL", "https://bench.example.org");
    assert_eq!(code, 0, "{report}");
    ["ok   database", "ok   sandbox", "has 0 runners"].into_iter().for_each(|line| assert_has(&report, line));
    for (name, value, line) in [
        ("PHOTOFINISH_TOKEN", "wrong", "FAIL server    the server answered 401"),
        ("PHOTOFINISH_RATE_LIMIT", "many", "FAIL settings  PHOTOFINISH_RATE_LIMIT must be"),
        ("DATABASE_URL", "postgres://a:secret@localhost/a?host=/nonexistent", "FAIL database  cannot open"),
        ("PATH", "/nonexistent", "FAIL git"),
    ] {
        let (code, report) = doctor(name, value);
        assert!(code == 2 && report.contains(line) && !report.contains("secret@"), "{report}");
    }
}

#[test]
fn bash_completes_a_command() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(photofinish "$1"); COMP_CWORD=1; _photofinish photofinish "$1" photofinish; echo "${COMPREPLY[*]}""#;
    let complete =
        |start: &str| json!(succeeded(Command::new("bash").args(["-c", script, PROGRAM, start]).output().unwrap()));
    assert_eq!((text(&complete("doc")), text(&complete("cali"))), ("doctor\n", "calibrate\n"));
}
