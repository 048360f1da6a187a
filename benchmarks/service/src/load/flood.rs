//! Deliveries against pgbench's commits of one such row, in alternating windows.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::task::JoinSet;

use crate::calls::{self, Delivery};
use crate::database::Database;

const CLIENTS: usize = 8;
const WINDOW: Duration = Duration::from_secs(10);
/// For every runner to be at work.
const LEAD: Duration = Duration::from_secs(4);
/// The bare fields, and about as many as GitHub sends.
const FURTHER_FIELDS: [usize; 2] = [0, 250];

pub struct Flood {
    pub acknowledged: Vec<String>,
    pub meets_its_target: bool,
}

pub async fn run(servers: &[String; 2], database: &Database, opened: &[Value], windows: usize) -> Flood {
    sqlx::raw_sql("create table yardstick (like deliveries including all)")
        .execute(&mut database.connect().await)
        .await
        .unwrap();
    let mut flood = Flood { acknowledged: Vec::new(), meets_its_target: true };
    tokio::time::sleep(LEAD).await;
    for fields in FURTHER_FIELDS {
        let deliveries: Arc<[Delivery]> = opened.iter().map(|payload| edit(payload, fields)).collect();
        let (mut ours, mut theirs) = (Vec::new(), Vec::new());
        for _ in 0..windows {
            theirs.push(pgbench(database, &deliveries[0]).await.round());
            let started = Instant::now();
            let acknowledged = deliver(servers, &deliveries).await;
            ours.push((acknowledged.len() as f64 / started.elapsed().as_secs_f64()).round());
            flood.acknowledged.extend(acknowledged);
        }
        let waiting = database.count("select count(*) from jobs where state = 'queued'").await;
        assert!(waiting > 0, "the jobs ended before the windows did: ask for more of them");
        let ratio = ours.iter().sum::<f64>() / theirs.iter().sum::<f64>();
        println!(
            "Deliveries of {} bytes: {ratio:.2} of pgbench's rate; {ours:?} a second against {theirs:?}.",
            deliveries[0].body.len()
        );
        flood.meets_its_target &= ratio >= 1.0 / 3.0;
    }
    flood
}

/// It is stored and acted on like a push, and leaves the number of jobs as it is.
fn edit(opened: &Value, fields: usize) -> Delivery {
    let mut payload = opened.clone();
    payload["action"] = "edited".into();
    for number in 0..fields {
        let address = format!("https://api.example.org/repos/acme/project/things/{}", fastrand::u32(..));
        payload["pull_request"][format!("thing_{number}_url")] = address.into();
    }
    Delivery::new(&payload)
}

async fn deliver(servers: &[String; 2], deliveries: &Arc<[Delivery]>) -> Vec<String> {
    let (ends, mut clients) = (Instant::now() + WINDOW, JoinSet::new());
    for number in 0..CLIENTS {
        let (http, server, deliveries) = (calls::client(), servers[number % 2].clone(), Arc::clone(deliveries));
        clients.spawn(async move {
            let mut acknowledged = Vec::new();
            while Instant::now() < ends {
                let guid = format!("{:032x}", fastrand::u128(..));
                if deliveries[fastrand::usize(..deliveries.len())].send(&http, &server, &guid).await {
                    acknowledged.push(guid);
                }
            }
            acknowledged
        });
    }
    clients.join_all().await.concat()
}

/// Prepared, and with the payload as a constant, which is the fastest way.
async fn pgbench(database: &Database, like: &Delivery) -> f64 {
    let script = tempfile::NamedTempFile::new().unwrap();
    let values = format!("gen_random_uuid(), 1, 'pull_request', decode('{}', 'hex')", hex::encode(&like.body));
    std::fs::write(&script, format!("insert into yardstick (guid, repository_id, event, payload) values ({values});"))
        .unwrap();
    let (_, programs) = photofinish_store::find_programs("pgbench").pop().expect("pgbench is not installed");
    let mut command = std::process::Command::new(programs.join("pgbench"));
    command.args(["--no-vacuum", "--protocol=prepared", "--jobs=2", "--username=photofinish", "--port=5432"]);
    command.args([format!("--client={CLIENTS}"), format!("--time={}", WINDOW.as_secs())]);
    command.arg("--file").arg(script.path()).arg("--host").arg(&database.0).arg("postgres");
    let output = tokio::task::spawn_blocking(move || command.output().unwrap()).await.unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout)
        .unwrap()
        .split_once("tps = ")
        .unwrap()
        .1
        .split(' ')
        .next()
        .unwrap()
        .parse()
        .unwrap()
}
