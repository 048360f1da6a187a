//! Checks that the shards of each comparison came together as one run of their suite.

use serde_json::Value;

use super::project::{NAMES, SHARDS};
use super::trial::Trial;

pub async fn check(trial: &Trial, faults: usize) {
    let ended = "select c.id, count(*), bool_and(j.state = 'done'), bool_or(attempt > 1)
                 from comparisons c join jobs j on j.comparison_id = c.id
                 where shard_group is not null and c.state <> 'cancelled' group by c.id order by c.id";
    let (mut whole, mut taken_up_again) = (0, 0);
    for (id, jobs, is_whole, was_repeated) in trial.database.rows::<(i64, i64, bool, bool)>(ended, &[]).await {
        trial.journal.require(jobs == SHARDS, || format!("comparison {id} has {jobs} shards"));
        if check_one(trial, id, is_whole).await && is_whole {
            whole += 1;
            taken_up_again += usize::from(was_repeated);
        }
    }
    trial.journal.require(whole > faults / 20 && taken_up_again >= faults / 200, || {
        format!("only {whole} sharded suites were measured whole, and {taken_up_again} of them through a fault")
    });
    println!(
        "{whole} sharded suites have one row and one sample a side for each benchmark. {taken_up_again} of them had a shard taken up again."
    );
}

/// If a shard was given up, its benchmarks may be missing, but none may be doubled or wrong.
async fn check_one(trial: &Trial, id: i64, is_whole: bool) -> bool {
    let comparison = trial.get(&format!("/comparisons/{id}")).await["comparison"].take();
    let rows: Vec<&Value> = comparison["benchmarks"].as_array().into_iter().flatten().collect();
    let samples = "select benchmark, side, median from jobs j join runs r on r.job_id = j.id
                   join samples on run_id = r.id join series s on s.id = series_id
                   where comparison_id = $1::bigint and shard_group is not null and metric = 'time'";
    let samples: Vec<(String, String, Option<f64>)> = trial.database.rows(samples, &[&id.to_string()]).await;
    let mut is_right = true;
    for side in ["base", "head"] {
        let times = trial.project.times_at(comparison[side]["sha"].as_str().unwrap());
        for (name, time) in NAMES.into_iter().zip(times.sharded) {
            let own =
                rows.iter().filter(|row| row["suite"] == "sharded" && row["name"] == name && row["metric"] == "time");
            let shown: Vec<Option<f64>> = own.map(|row| row[side].as_f64()).collect();
            let stored: Vec<Option<f64>> =
                samples.iter().filter(|one| one.0 == name && one.1 == side).map(|one| one.2).collect();
            let is_once = |values: &[Option<f64>]| match values {
                [Some(value)] => (value / time - 1.0).abs() < 0.01,
                [] | [None] => !is_whole,
                _ => false,
            };
            is_right &= trial.journal.require(is_once(&shown) && is_once(&stored), || {
                format!(
                    "comparison {id}: {name} takes {time} on {side}, and has the rows {shown:?} and samples {stored:?}"
                )
            });
        }
    }
    is_right
}
