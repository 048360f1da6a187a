//! Starting the service, and its database.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use photofinish_store::{PgConnectOptions, PrivateCluster};
use photofinish_testkit::{Process, Service, eventually};
use reqwest::Method;
use serde_json::{Value, json};
use sqlx::ConnectOptions;
use tempfile::TempDir;

use crate::project::Project;
use crate::{PROGRAM, assert_has};

fn serve(data_dir: &std::path::Path, address: &str) -> Command {
    let mut command = Command::new(PROGRAM);
    command.args(["serve", "--listen", address, "--data-dir"]).arg(data_dir).env_remove("DATABASE_URL");
    command
}

fn refusal(command: &mut Command) -> String {
    let output = command.stdout(Stdio::piped()).stderr(Stdio::piped()).output().unwrap();
    assert_eq!(output.status.code(), Some(2), "{output:?}");
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn what_keeps_the_service_from_starting_is_named() {
    let (directory, taken) = (TempDir::new().unwrap(), TcpListener::bind("127.0.0.1:0").unwrap());
    let address = taken.local_addr().unwrap().to_string();
    assert_has(refusal(&mut serve(directory.path(), &address)), &format!("{address}: the port is already in use"));

    drop(taken);
    let message = refusal(
        serve(directory.path(), "127.0.0.1:0").env("DATABASE_URL", format!("postgres://me:hunter2@{address}/db")),
    );
    assert!(message.contains("cannot open the database in DATABASE_URL") && !message.contains("hunter2"), "{message}");

    let running = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
    assert_has(refusal(&mut serve(&running.data_dir(), "127.0.0.1:0")), "another Photofinish is using");
}

#[tokio::test]
async fn a_postgres_that_is_killed_comes_back() {
    let service = Service::start(PROGRAM, &["serve", "--no-runner"]).await;
    let status = async |path| service.request(Method::GET, path).send().await.unwrap().status().as_u16();
    assert_eq!((status("/healthz").await, status("/readyz").await), (200, 200));
    let pid = || {
        Some(
            fs::read_to_string(service.data_dir().join("postgres/data/postmaster.pid"))
                .ok()?
                .lines()
                .next()?
                .to_owned(),
        )
    };
    let first = pid().unwrap();
    nix::sys::signal::kill(nix::unistd::Pid::from_raw(first.parse().unwrap()), nix::sys::signal::SIGKILL).unwrap();
    eventually("a new Postgres", async || (pid()? != first && status("/readyz").await == 200).then_some(())).await;
}

#[tokio::test]
async fn the_private_cluster_is_durable_and_private_and_serves_as_a_database_url() {
    // Far longer than a socket's path may be.
    let directory = TempDir::new().unwrap();
    let long = directory.path().join("a long name ".repeat(12));
    let cluster = PrivateCluster::start(&long).await.unwrap();
    let mut connection = cluster.connect_options().connect().await.unwrap();
    let settings = "select current_setting('fsync') || ',' || current_setting('listen_addresses')";
    assert_eq!(sqlx::query_scalar::<_, String>(settings).fetch_one(&mut connection).await.unwrap(), "on,");
    assert_eq!(fs::metadata(long.join("postgres")).unwrap().permissions().mode() & 0o777, 0o700);

    let (short, data_dir) = (directory.path().join("socket"), directory.path().join("data"));
    std::os::unix::fs::symlink(long.join("postgres"), &short).unwrap();
    let mut command = serve(&data_dir, "127.0.0.1:0");
    command.env("DATABASE_URL", format!("postgres://photofinish@localhost/postgres?host={}", short.display()));
    command.env_remove("PHOTOFINISH_ADMIN_TOKEN");
    let mut process = Process::spawn(&mut command);
    process.line_after("listening on ").await;
    assert!(!data_dir.join("postgres").exists());
    let token = data_dir.join("admin-token");
    assert_eq!(fs::metadata(&token).unwrap().permissions().mode() & 0o777, 0o600);
    assert!(!process.output().contains(fs::read_to_string(token).unwrap().trim()));
    drop(process);

    sqlx::query("insert into _sqlx_migrations values (9999, 'from the future', now(), true, '', 0)")
        .execute(&mut connection)
        .await
        .unwrap();
    assert_has(refusal(&mut command), "written by a newer Photofinish");
}

#[tokio::test]
async fn the_service_works_through_pgbouncer_in_session_mode() {
    let directory = TempDir::new().unwrap();
    let _cluster = PrivateCluster::start(directory.path()).await.unwrap();
    let sockets = directory.path().join("postgres");
    let (config, place) = (sockets.join("pgbouncer.ini"), sockets.display());
    let settings = format!(
        "[databases]\npostgres = host={place} user=photofinish\n\
         [pgbouncer]\nunix_socket_dir = {place}\nlisten_port = 6432\nauth_type = any\npool_mode = session\n"
    );
    fs::write(&config, settings).unwrap();
    // It refuses to run as root.
    let owner = fs::metadata(&sockets).unwrap();
    let mut pooler = Process::spawn(Command::new("/usr/sbin/pgbouncer").arg(config).uid(owner.uid()).gid(owner.gid()));
    pooler.line_after("process up").await;

    let url = format!("postgres://photofinish@localhost:6432/postgres?host={place}");
    let project = Project::with(&["--no-runner"], &[("DATABASE_URL", &url)]).await;
    // These need all 17 digits.
    let values = [0.1 + 0.2, 1.000_000_000_000_000_2];
    let metric = json!({"name": "time", "unit": "ns", "better": "lower", "value": 0.65, "samples": values});
    let benchmarks = json!([{"name": "a", "status": "ok", "metrics": [metric]}]);
    project.upload(&project.repo.commit("One"), None, "s", benchmarks).await;
    let export = project.service.page("/api/v1/repos/acme/arrays/export").await;
    values.iter().for_each(|value| assert_has(&export, &value.to_string()));
    assert_has(pooler.output(), "login attempt");
    // Some statements turn floats into JSON, which goes through their text.
    let options = url.parse::<PgConnectOptions>().unwrap().extra_float_digits(None);
    let as_json = sqlx::query_scalar::<_, Value>("select to_jsonb($1::float8[])").bind(values);
    assert_eq!(as_json.fetch_one(&mut options.connect().await.unwrap()).await.unwrap(), json!(values));
}
