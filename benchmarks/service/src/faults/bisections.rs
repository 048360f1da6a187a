//! Losses with a known culprit. Some are bisected on request, and some by the service itself, which then tells of them.

use std::collections::BTreeSet;

use fastrand::Rng;
use photofinish_testkit::eventually;
use reqwest::Method;
use serde_json::{Value, json};

use super::project::Times;
use super::trial::Trial;

/// The number of the pull request that brought the first loss to `main`. No other pull request has one as high.
const FIRST_MERGED: u32 = 500_000;

/// A line of commits, one of which slows a suite down.
pub struct Loss {
    suite: &'static str,
    culprit: String,
    bad: String,
}

impl Loss {
    /// The first round has the shortest line that needs a search, which keeps a short trial short.
    fn commit(
        (suite, before, after): (&'static str, Times, Times),
        round: u32,
        random: &mut Rng,
        commit: impl FnOnce(Vec<Times>) -> Vec<String>,
    ) -> Self {
        let length = if round == 0 { 2 } else { random.usize(3..=6) };
        let culprit = random.usize(..length);
        let commits = commit((0..length).map(|place| if place < culprit { before } else { after }).collect());
        Self { suite, culprit: commits[culprit].clone(), bad: commits[length - 1].clone() }
    }

    /// Waits until its ends have been compared. False if that job was given up, so that nothing shows the loss.
    async fn is_measured(&self, trial: &Trial) -> bool {
        let unended = "select 'the comparison of ' || $1 where not exists (
                           select from comparisons where head_sha = $1 and only_suite is null and gate is not null)";
        trial.database.until_none(unended, &[&self.bad]).await;
        let lost = "select suite from comparisons c join jobs j on j.comparison_id = c.id
                    where head_sha = $1 and only_suite is null and suite = $2 and j.state = 'failed'";
        trial.database.texts(lost, &[&self.bad, self.suite]).await.is_empty()
    }

    async fn until_bisected(&self, trial: &Trial) {
        let unended = "select 'the bisection up to ' || $1 where not exists (
                           select from bisections where bad_sha = $1 and state not in ('queued', 'running'))";
        trial.database.until_none(unended, &[&self.bad]).await;
        trial.journal.note(&format!("the bisection up to {} has ended", self.bad));
    }
}

pub async fn push_to_main(trial: &Trial, round: u32, random: &mut Rng) -> Loss {
    let (good, before) = (trial.project.tip(), trial.project.on_main.get());
    let change = ("plain", before, Times { plain: before.plain * 1.2, ..before });
    let loss = Loss::commit(change, round, random, |times| trial.project.extend_main(times));
    trial.github.merged(FIRST_MERGED + round, std::slice::from_ref(&loss.culprit));
    let push = json!({"ref": "refs/heads/main", "before": good, "after": loss.bad});
    trial.github.announce("push", "maintainer", push).await;
    trial.deliver(random).await;
    loss
}

/// Pushes one loss after another to `main`, each when the service has bisected the last.
pub async fn leave_to_the_service(trial: &Trial, first: Loss, mut random: Rng) -> Vec<Loss> {
    let mut losses = vec![first];
    for round in 1.. {
        let loss = losses.last().unwrap();
        if loss.is_measured(trial).await {
            loss.until_bisected(trial).await;
        }
        if trial.is_over.get() {
            break;
        }
        losses.push(push_to_main(trial, round, &mut random).await);
    }
    losses
}

/// Has one branch after another measured and bisected, with its loss in each suite by turns.
pub async fn request(trial: &Trial, mut random: Rng) -> Vec<Loss> {
    let mut losses = Vec::new();
    for round in (0..).take_while(|_| !trial.is_over.get()) {
        let (good, before) = (trial.project.tip(), trial.project.on_main.get());
        let [a, b, c] = before.sharded;
        let change = match round % 2 {
            0 => ("plain", before, Times { plain: before.plain * 2.0, ..before }),
            _ => ("sharded", before, Times { sharded: [a, b * 2.0, c], ..before }),
        };
        let loss = Loss::commit(change, round, &mut random, |times| trial.project.branch_off(times));
        trial.project.repo.git(&["branch", &format!("loss-{round}"), &loss.bad]);
        let ended = "select id::text from comparisons where head_sha = $1 and gate is not null";
        insist(trial, "/measure", &json!({"base": good, "head": loss.bad}), (ended, &loss.bad)).await;
        if loss.is_measured(trial).await {
            let path = format!("/comparisons/{}/bisect", trial.database.texts(ended, &[&loss.bad]).await[0]);
            let ended = "select state from bisections where bad_sha = $1 and state not in ('queued', 'running')";
            insist(trial, &path, &json!({}), (ended, &loss.bad)).await;
            loss.until_bisected(trial).await;
        }
        losses.push(loss);
    }
    losses
}

/// Posts until it is answered, which must not double the work. Work that has `ended` would rightly be done again.
async fn insist(trial: &Trial, path: &str, body: &Value, (ended, commit): (&'static str, &str)) {
    let attempt = async || match trial.database.texts(ended, &[commit]).await.is_empty() {
        true => trial.call(Method::POST, path, body).await.map(drop),
        false => Some(()),
    };
    eventually(path, attempt).await;
}

pub async fn check(trial: &Trial, requested: &[Loss], on_main: &[Loss], faults: usize) {
    let Trial { journal, database, github, .. } = trial;
    let (mut found_on_request, mut told) = (0, 0);
    for loss in requested {
        found_on_request += usize::from(has_found_the_culprit(trial, loss, requested).await);
    }
    let mut noticed = database.texts("select sha from notices", &[]).await;
    for (loss, number) in on_main.iter().zip(FIRST_MERGED..) {
        let is_found = has_found_the_culprit(trial, loss, on_main).await;
        let notices = noticed.extract_if(.., |commit| *commit == loss.culprit).count();
        let comments = github.our_comments(number);
        let is_told_once = notices == 1 && matches!(&comments[..], [one] if one.contains(&loss.culprit[..7]));
        journal.require(is_told_once || !is_found && notices + comments.len() == 0, || {
            format!("the culprit {} has {notices} notices, and the comments {comments:#?}", loss.culprit)
        });
        told += usize::from(is_found && is_told_once);
    }
    journal.add_problems(noticed.iter().map(|commit| format!("{commit} has a notice, and is no culprit on main")));

    // The times never vary, so the search has no cause to ask twice, unless a job was given up.
    let doubled = "select format('the comparisons %s of bisection %s are the same', array_agg(id), bisection_id) from comparisons c
                   where bisection_id is not null and not exists (select from jobs where comparison_id = c.id and state = 'failed')
                   group by bisection_id, base_hint_sha, head_sha, only_benchmarks, wants_profiles having count(*) > 1";
    journal.add_problems(database.texts(doubled, &[]).await);
    for (right, all, kind) in [(found_on_request, requested.len(), "on request"), (told, on_main.len(), "on main")] {
        let is_enough = right > faults / 200 && 2 * right > all;
        journal.require(is_enough, || format!("only {right} of {all} losses {kind} were traced to their culprit"));
    }
    let probes = database.count("select count(*) from comparisons where bisection_id is not null").await;
    println!(
        "Bisections found the culprit of {found_on_request} of {} losses on request, and of {told} of {} on main, each told once. \
         They made {probes} comparisons.",
        requested.len(),
        on_main.len(),
    );
}

/// Any other ending is a problem, unless jobs that were given up explain it.
async fn has_found_the_culprit(trial: &Trial, loss: &Loss, all: &[Loss]) -> bool {
    let Trial { journal, database, .. } = trial;
    let Loss { culprit, bad, .. } = loss;
    let ends =
        database.texts("select id::text from comparisons where head_sha = $1 and only_suite is null", &[bad]).await;
    journal.require(ends.len() == 1, || format!("{bad} has the comparisons {ends:?}"));
    let bisections = "select format('%s: %s', id, message), state,
                          array(select case when is_gradual or or_one_of <> '{}' then 'about ' else '' end || sha
                                from findings where bisection_id = b.id),
                          (select count(*) from comparisons c join jobs j on j.comparison_id = c.id
                           where bisection_id = b.id and j.state = 'failed')
                      from bisections b where bad_sha = $1";
    let bisections: Vec<(String, String, Vec<String>, i64)> = database.rows(bisections, &[bad]).await;
    // After a push that was given up, the next one is compared with an earlier commit, and so holds both losses.
    let searched = database.texts("select unnest(commits[2:]) from bisections where bad_sha = $1", &[bad]).await;
    let planted: BTreeSet<&String> =
        all.iter().map(|one| &one.culprit).filter(|one| *one == culprit || searched.contains(one)).collect();
    let is_explained = match &bisections[..] {
        [(_, state, found, _)]
            if state == "done" && found.len() == planted.len() && planted == found.iter().collect() =>
        {
            return true;
        }
        [(_, state, found, given_up)] => {
            state == "failed" && *given_up >= 3 && found.iter().all(|one| planted.contains(one))
        }
        [] => !loss.is_measured(trial).await,
        _ => false,
    };
    journal.require(is_explained, || {
        format!("the culprit up to {bad} is {culprit}, and its bisections are {bisections:?}")
    });
    false
}
