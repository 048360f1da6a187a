//! A server whose database, mirrors and log are on a small file system of their own, which fills up.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use photofinish_testkit::payloads::{self, REPOSITORY};
use photofinish_testkit::{Process, eventually, processes_with};

use crate::calls::{self, Delivery};
use crate::database::Database;
use crate::programs::{self, Supervised};
use crate::project::Project;

const DISK_BYTES: usize = 160 << 20;
const PULL_REQUESTS: u32 = 6;

pub async fn run(program: &Path) {
    let (directory, project, http) = (tempfile::tempdir().unwrap(), Project::with_suites(1), calls::client());
    let data = directory.path().join("data");
    fs::create_dir(&data).unwrap();
    let mut command = programs::command("bwrap");
    command
        .args(["--die-with-parent", "--dev-bind", "/", "/", "--size", &DISK_BYTES.to_string(), "--tmpfs"])
        .arg(&data);
    command
        .args(["sh", "-c", r#"exec "$0" serve --no-runner --listen 127.0.0.1:0 --data-dir "$1" 2>"$1/log""#])
        .arg(program)
        .arg(&data);
    let mut server = Process::spawn(programs::with_secrets(&mut command));
    let url = server.line_after("listening on ").await;
    let _runner = Supervised::runner(program, &directory.path().join("runner"), &url, &[]);
    let views = processes_with(data.to_str().unwrap())
        .into_iter()
        .map(|id| PathBuf::from(format!("/proc/{id}/root{}", data.display())));
    let disk = views.into_iter().find(|view| view.join("log").exists()).unwrap();
    let database = Database(disk.join("postgres"));
    calls::add_repository(&http, &url, REPOSITORY, project.repo.url()).await;

    let deliveries: Vec<Delivery> = (1..=PULL_REQUESTS)
        .map(|number| {
            let mut payload = payloads::pull_request("opened", number, &project.base, &project.change(true));
            // The first few fit in pages that exist. The others do not, and cannot be compressed.
            let chars = if number <= PULL_REQUESTS / 2 { 0 } else { 100_000 };
            payload["pull_request"]["body"] = (0..chars).map(|_| fastrand::alphanumeric()).collect::<String>().into();
            Delivery::new(&payload)
        })
        .collect();
    let (mut acknowledged, mut refused) = (Vec::new(), Vec::new());
    for (number, delivery) in deliveries.iter().enumerate() {
        if number == 1 {
            fill(&disk.join("filler"));
        }
        if number == deliveries.len() - 1 {
            // With no room for its next log segment, Postgres stops altogether.
            let crash = "select pg_switch_wal(); create table a (); select pg_switch_wal(); create table b ()";
            assert!(sqlx::raw_sql(crash).execute(&mut database.connect().await).await.is_err());
        }
        match delivery.send(&http, &url, &number.to_string()).await {
            true => acknowledged.push(number.to_string()),
            false => refused.push(delivery),
        }
    }
    assert!(!refused.is_empty(), "the disk never got in the way");
    assert!(http.get(format!("{url}/healthz")).send().await.unwrap().status().is_success());

    fs::remove_file(disk.join("filler")).unwrap();
    for delivery in &refused {
        let guid = fastrand::u64(..).to_string();
        eventually("a delivery to be stored", async || delivery.send(&http, &url, &guid).await.then_some(())).await;
        acknowledged.push(guid);
    }
    database.until_idle().await;
    database.assert_has_acted_on(&acknowledged).await;
    assert_eq!(
        database.count("select count(*) from comparisons where gate = 'regression'").await,
        i64::from(PULL_REQUESTS)
    );
    println!(
        "With a full disk, {} of {} deliveries were refused and the others kept. With room again, and no restart, each got its verdict.",
        refused.len(),
        PULL_REQUESTS - 1,
    );
}

fn fill(path: &Path) {
    let mut file = File::create(path).unwrap();
    let error = std::iter::repeat_with(|| file.write_all(&[1; 1 << 16])).take(DISK_BYTES >> 16).find_map(Result::err);
    assert_eq!(error.map(|error| error.kind()), Some(ErrorKind::StorageFull));
}
