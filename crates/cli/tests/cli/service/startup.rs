//! Starting the service, and its database.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use photofinish_store::PrivateCluster;
use photofinish_testkit::{Process, Service, eventually};
use reqwest::Method;
use sqlx::ConnectOptions;
use tempfile::TempDir;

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
