//! Two servers on one database, under simulated runners and a flood of deliveries. GitHub is told nothing.

mod flood;
mod runners;

use std::path::Path;
use std::time::Instant;

use photofinish_store::PrivateCluster;
use photofinish_testkit::payloads;
use serde_json::Value;

use crate::calls::{self, Delivery};
use crate::database::Database;
use crate::programs::Supervised;
use crate::project::Project;

const REPOSITORIES: usize = 10;
const SUITES: usize = 20;
const MOST_MEBIBYTES: f64 = 150.0;

#[derive(clap::Args)]
pub struct Size {
    #[arg(long, default_value_t = 200)]
    runners: usize,
    /// Rounded down to a multiple of 20
    #[arg(long, default_value_t = 10_000)]
    jobs: usize,
    /// Pairs of windows, for each size of delivery
    #[arg(long, default_value_t = 3)]
    windows: usize,
}

/// Whether every target is met.
pub async fn run(program: &Path, size: &Size) -> bool {
    let directory = tempfile::tempdir().unwrap();
    let _postgres = PrivateCluster::start(directory.path()).await.unwrap();
    let database = Database(directory.path().join("postgres"));
    let url = format!("postgres://photofinish@localhost/postgres?host={}", database.0.display());
    let variables = [("DATABASE_URL", &*url)];
    let (first, second) = (directory.path().join("first"), directory.path().join("second"));
    let (first, second) =
        tokio::join!(Supervised::server(program, &first, &variables), Supervised::server(program, &second, &variables));
    let servers = [first.1.clone(), second.1.clone()];

    let projects: Vec<Project> = (0..REPOSITORIES).map(|_| Project::with_suites(SUITES)).collect();
    let opened = open_pull_requests(&servers, &projects, size.jobs / SUITES).await;
    database
        .until_none(
            "select kind from tasks union all select guid from deliveries where inbox_place is not null limit 30",
            &[],
        )
        .await;
    let jobs = opened.len() * SUITES;
    assert_eq!(database.count("select count(*) from jobs where state = 'queued'").await, jobs as i64);

    let started = Instant::now();
    let fleet = async { (runners::work(&servers, size.runners, jobs).await, started.elapsed()) };
    let ((mut reported, seconds), flood) = tokio::join!(fleet, flood::run(&servers, &database, &opened, size.windows));
    database.until_idle().await;
    database.assert_has_acted_on(&flood.acknowledged).await;
    let edits = database.count("select sum(revision)::bigint from pull_requests").await;
    assert_eq!(edits, flood.acknowledged.len() as i64, "edits that took effect");
    reported.sort_unstable();
    reported.dedup();
    let once = "select count(*) from jobs j where state = 'done' and attempt = 1 and (select count(*) from runs where job_id = j.id) = 2";
    assert_eq!((reported.len(), database.count(once).await), (jobs, jobs as i64), "jobs that were completed once");
    assert_eq!(database.count("select count(*) from comparisons where gate = 'passed'").await, opened.len() as i64);

    let peaks = [&first.0, &second.0].map(|server| peak_mebibytes(server.process.id()));
    println!("{} runners completed each of {jobs} jobs once, in {seconds:.0?}.", size.runners);
    println!("All {} deliveries were acted on {:.0?} after the start.", flood.acknowledged.len(), started.elapsed());
    println!("The servers' peak memory was {:.0} and {:.0} MiB.", peaks[0], peaks[1]);
    flood.meets_its_target && peaks.iter().all(|peak| *peak < MOST_MEBIBYTES)
}

async fn open_pull_requests(servers: &[String; 2], projects: &[Project], count: usize) -> Vec<Value> {
    let (http, mut opened) = (calls::client(), Vec::new());
    for number in 0..count {
        let (place, server) = (number % projects.len(), &servers[number % 2]);
        let (project, name) = (&projects[place], format!("acme/project-{place}"));
        if number == place {
            calls::add_repository(&http, server, &name, project.repo.url()).await;
        }
        let mut payload = payloads::pull_request("opened", number as u32 + 1, &project.base, &project.change(false));
        for pointer in ["/repository", "/pull_request/head/repo", "/pull_request/base/repo"] {
            let repository = payload.pointer_mut(pointer).unwrap();
            (repository["id"], repository["full_name"]) = (place.into(), name.clone().into());
        }
        assert!(Delivery::new(&payload).send(&http, server, &format!("opened-{number}")).await);
        opened.push(payload);
    }
    opened
}

fn peak_mebibytes(process: u32) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<f64>().unwrap() / 1024.0
}
