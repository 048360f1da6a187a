//! Pull requests that are opened, pushed to, edited and closed, and what each must have been told in the end.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use photofinish_testkit::payloads;
use serde_json::json;
use tokio::time::sleep;

use super::project::{SHARDS, Times};
use super::trial::Trial;
use crate::calls::Delivery;

/// Of one comparison: the plain suite's, and the shards.
const JOBS: i64 = 1 + SHARDS;
/// This many pushes do not wait for the queue, so that a short trial has several pull requests.
const FIRST_BURST: u32 = 10;

/// Each pull request's newest head, and whether it is a regression.
pub type Heads = BTreeMap<u32, (String, bool)>;

pub async fn push(trial: &Trial, pull_requests: u32, random: Rng, for_titles: Rng) -> Heads {
    let heads = RefCell::default();
    tokio::join!(push_heads(trial, &heads, pull_requests, random), edit_titles(trial, &heads, for_titles));
    heads.into_inner()
}

async fn push_heads(trial: &Trial, heads: &RefCell<Heads>, pull_requests: u32, mut random: Rng) {
    let mut number = 1;
    for pushes in (1..).take_while(|_| !trial.is_over.get()) {
        // Some pushes follow the last on its pull request, so that they cancel its jobs. The first three differ.
        number = match pushes {
            ..=3 => pushes.min(pull_requests),
            _ if random.u8(..4) == 0 => number,
            _ => random.u32(1..=pull_requests),
        };
        let (is_regression, Times { plain, sharded }) = (random.bool(), trial.project.on_main.get());
        let factor = if is_regression { 2.0 } else { 1.0 };
        let times = Times { plain: plain * factor, sharded: sharded.map(|time| time * factor) };
        let head = trial.project.branch_off([times]).remove(0);
        let earlier = heads.borrow_mut().insert(number, (head.clone(), is_regression));
        match earlier {
            None => trial.github.open(number, "maintainer", &head).await,
            Some(_) => trial.github.push(number, "maintainer", &head).await,
        }
        trial.deliver(&mut random).await;
        sleep(Duration::from_millis(random.u64(300..2500))).await;
        // Pull requests go first, so a queue that never empties would keep all bisections back until the faults are over.
        let backlog = "select (select count(*) from jobs where state = 'queued')
                           + (select count(*) from tasks where kind = 'plan' and run_at < now() - interval '3 s')";
        while pushes >= FIRST_BURST && !trial.is_over.get() && trial.database.count(backlog).await > 0 {
            sleep(Duration::from_millis(500)).await;
        }
    }
}

/// So that a delivery is often on its way when a fault comes.
async fn edit_titles(trial: &Trial, heads: &RefCell<Heads>, mut random: Rng) {
    while !trial.is_over.get() {
        sleep(Duration::from_millis(random.u64(..100))).await;
        let Some(number) = random.choice(heads.borrow().keys().copied()) else { continue };
        let title = format!("Title {}", random.u32(..));
        trial
            .github
            .change(number, "maintainer", json!({"action": "edited"}), |pull| pull["title"] = title.into())
            .await;
        trial.deliver(&mut random).await;
    }
}

/// GitHub does not know these pull requests, so no reconciliation can make up for a delivery that is lost. Returns the
/// numbers of those that were acknowledged.
pub async fn close_unknown(trial: &Trial, mut random: Rng) -> Vec<i32> {
    let (commit, mut closed) = (trial.project.tip(), Vec::new());
    for number in (1_000_000..).take_while(|_| !trial.is_over.get()) {
        sleep(Duration::from_millis(random.u64(..100))).await;
        if trial.send(&Delivery::new(&payloads::pull_request("closed", number, &commit, &commit)), &mut random).await {
            closed.push(number.cast_signed());
        }
    }
    closed
}

pub async fn check_deliveries(trial: &Trial, closed: &[i32]) {
    let acknowledged = trial.acknowledged.take();
    assert!(!closed.is_empty(), "nothing was delivered");
    trial.database.assert_has_acted_on(&acknowledged).await;
    let unheeded = sqlx::query_scalar::<_, i32>("select unnest($1::integer[]) except select number from pull_requests");
    assert_eq!(unheeded.bind(closed).fetch_all(&mut trial.database.connect().await).await.unwrap(), [0; 0]);
    println!(
        "{} deliveries were acknowledged, and none was lost; {} attempts were not acknowledged.",
        acknowledged.len(),
        trial.unanswered.get(),
    );
}

pub async fn check_verdicts(trial: &Trial, heads: &Heads, faults: usize) {
    let Trial { journal, github, database, .. } = trial;
    journal.require(heads.len() > faults / 50, || format!("only {} pull requests were opened", heads.len()));
    let mut right = 0;
    for (number, (head, is_regression)) in heads {
        let verdicts = "select gate, (select count(*) from jobs where comparison_id = c.id),
                            (select count(*) from jobs where comparison_id = c.id and state = 'failed' and lost_leases = 2)
                        from comparisons c where head_sha = $1 and gate is not null";
        let verdicts: Vec<(String, i64, i64)> = database.rows(verdicts, &[head]).await;
        let [(gate, JOBS, lost)] = &verdicts[..] else {
            journal.add_problems([format!("#{number} at {head} has the verdicts {verdicts:?}")]);
            continue;
        };
        // A job whose runner is killed three times is rightly given up.
        let (expected, state, title) = match (is_regression, lost) {
            (true, 0..JOBS) => ("regression", "failure", "Regression"),
            (false, 0) => ("passed", "success", "No regression"),
            _ => ("not_measured", "error", "Not fully measured"),
        };
        let (states, comments) = (github.states(head), github.our_comments(*number));
        let is_right = gate == expected
            && states.last().is_some_and(|last| last == state)
            && states.iter().all(|told| ["pending", state].contains(&&**told))
            && matches!(&comments[..], [one] if one.contains(head) && one.contains(title));
        right += usize::from(journal.require(is_right, || {
            format!("#{number} at {head} should be {expected}. It is {gate}, and was told {states:?} and {comments:#?}")
        }));
    }
    println!(
        "{right} of {} pull requests have one verdict on their newest head, the right one, and one comment.",
        heads.len()
    );
}
