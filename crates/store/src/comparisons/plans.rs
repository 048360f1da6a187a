//! Saves the planner's result. Labels and commands cause replanning, so saving a plan twice adds nothing.

use photofinish_core::api::Idle;
use photofinish_core::comparison::{Ending, Event};
use photofinish_core::config::{GitHubConfig, Threshold, TimeLimit};
use photofinish_core::judge;
use photofinish_core::model::{Commit, Sha};
use photofinish_core::planning::{Selection, SuitePlan};
use sqlx::PgConnection;

use super::{conclusions, lifecycle, plan_input};
use crate::db::columns::{to_json, to_text};
use crate::db::stored::{StoredPlan, StoredSummary};
use crate::queue::shards;
use crate::{ComparisonId, PlanInput, Result, Store, Task, repositories, tasks};

pub struct Planning {
    pub outcome: PlanOutcome,
    /// `None` where no config could be read.
    pub github: Option<GitHubConfig>,
    /// The rule by which a fork's head may run with no approval.
    pub trusted_by: Option<&'static str>,
}

pub enum PlanOutcome {
    Planned {
        base: Sha,
        commits: Vec<Commit>,
        threshold: Threshold,
        note: Option<String>,
        selection: Selection,
        /// The suites that must be uploaded, each with how long the gate waits for it.
        required_uploads: Vec<(String, TimeLimit)>,
        /// The reason to show if nothing is measured.
        idle: Idle,
    },
    /// With the commits that the approver is asked to read.
    AwaitingApproval(Vec<Commit>),
    /// Nothing can be measured. The string is the message that says why.
    Ended(Ending, String),
}

impl Store {
    pub async fn save_plan(&self, id: ComparisonId, input: &PlanInput, planning: &Planning) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, input.repository).await?;
        let known = sqlx::query!(
            r#"update comparisons c set github = coalesce($2, github), plans_saved = greatest(plans_saved, $3)
               where id = $1 and state <> 'cancelled' and not from_upload
                   and (state = 'queued' or not exists (select from comparisons where pull_request_id = c.pull_request_id and id > $1))
                   and not exists (select from pull_requests where id = c.pull_request_id and closed)
               returning exists (select from jobs where comparison_id = $1) as "has_jobs!""#,
            id.0,
            planning.github.as_ref().map(to_json).transpose()?,
            input.plans_asked,
        );
        let Some(known) = known.fetch_optional(&mut *tx).await? else { return Ok(()) };
        if let Some(rule) = planning.trusted_by {
            approve(&mut tx, id, &input.head, rule).await?;
        }
        match &planning.outcome {
            PlanOutcome::Planned { base, commits, threshold, note, selection, required_uploads, idle } => {
                sqlx::query!(
                    "update comparisons set base_sha = $2, threshold = $3, commit_shas = $4, message = $5, skipped_suites = $6, idle = $7,
                         required_uploads = $8
                     where id = $1",
                    id.0,
                    base.as_str(),
                    threshold.to_string(),
                    &commits.iter().map(|commit| commit.sha.to_string()).collect::<Vec<_>>(),
                    *note,
                    to_json(&selection.skipped)?,
                    to_text(idle)?,
                    to_json(required_uploads)?,
                )
                .execute(&mut *tx)
                .await?;
                plan_input::save_commits(&mut tx, input.repository.0, commits).await?;
                arrange_jobs(&mut tx, id, input, selection).await?;
                conclusions::conclude(&mut tx, id).await?;
            }
            PlanOutcome::AwaitingApproval(commits) => {
                let listed: Vec<String> = commits.iter().map(|commit| commit.sha.to_string()).collect();
                sqlx::query!(
                    "update comparisons set commit_shas = $2 where id = $1 and base_sha is null",
                    id.0,
                    &listed
                )
                .execute(&mut *tx)
                .await?;
                plan_input::save_commits(&mut tx, input.repository.0, commits).await?;
                lifecycle::apply(&mut tx, id, Event::PlanNeedsApproval).await?;
            }
            // Ending without a verdict would hide the results of its existing jobs.
            PlanOutcome::Ended(..) if known.has_jobs => conclusions::conclude(&mut tx, id).await?,
            PlanOutcome::Ended(how, message) => {
                _ = lifecycle::apply(&mut tx, id, Event::PlanEnded(how.clone(), message.clone())).await?
            }
        }
        tasks::judge_uploads(&mut tx, input.repository.0, &[input.head.to_string()]).await?;
        // The check shows the plan even if the phase has not changed.
        tasks::enqueue(&mut tx, Task::Publish(id)).await?;
        Ok(tx.commit().await?)
    }
}

/// Reopens the comparison, so that no verdict stands until the planner has decided whether more must run.
pub(crate) async fn plan_again(tx: &mut PgConnection, id: ComparisonId) -> Result<()> {
    if lifecycle::apply(tx, id, Event::MoreRequested).await? {
        sqlx::query!("update comparisons set plans_asked = plans_asked + 1 where id = $1", id.0).execute(tx).await?;
    }
    Ok(())
}

async fn arrange_jobs(tx: &mut PgConnection, id: ComparisonId, input: &PlanInput, selection: &Selection) -> Result<()> {
    let priority = input.origin.priority();
    // Finished jobs are kept, so that removing a label cannot hide a regression.
    sqlx::query!(
        "update jobs set state = 'cancelled', finished_at = now()
         where comparison_id = $1 and suite = any($2) and filter is null and state in ('queued', 'running')",
        id.0,
        &selection.skipped.iter().map(|suite| suite.name.clone()).collect::<Vec<_>>(),
    )
    .execute(&mut *tx)
    .await?;
    for suite in &selection.wanted {
        add_job_unless(tx, id, (suite, None), priority, &["queued", "running", "done", "failed"]).await?;
    }
    let granted = sqlx::query!(
        "update wishes set is_granted = true where id = any($1) and not is_granted",
        &input.run_requests.iter().map(|request| request.id).collect::<Vec<_>>(),
    );
    if granted.execute(&mut *tx).await?.rows_affected() > 0 {
        for (suite, filter) in &selection.again {
            add_job_unless(tx, id, (suite, filter.as_deref()), priority, &["queued"]).await?;
        }
    }
    Ok(())
}

/// Queues a job, or one for each shard, unless a job in `states` already covers the same benchmarks.
async fn add_job_unless(
    tx: &mut PgConnection,
    id: ComparisonId,
    (suite, filter): (&SuitePlan, Option<&str>),
    priority: i16,
    states: &[&str],
) -> Result<()> {
    // A shard that has ended covers nothing if the others were cancelled, since its group then has no verdict.
    // A queued one stands for its whole group only while none of the others has begun.
    let covering = sqlx::query!(
        "select id from jobs j where comparison_id = $1 and suite = $2 and state = any($4) and (filter is null or filter = $3)
             and profiled_row is null and (finished_at is null or summary is not null)
             and ('running' = any($4) or not exists (select from jobs where shard_group = j.shard_group and state <> 'queued')) limit 1",
        id.0,
        suite.name,
        filter,
        states as _,
    );
    if covering.fetch_optional(&mut *tx).await?.is_some() {
        return Ok(());
    }
    // A dropped suite has its verdict at once, and needs no runner.
    let summary =
        suite.head.is_none().then(|| to_json(StoredSummary::from(&judge::dropped(suite).summary))).transpose()?;
    let (group, plans) = match suite.shards.filter(|_| summary.is_none() && filter.is_none()) {
        Some(count) => shards::split(tx, id, suite, count).await.map(|(group, plans)| (Some(group), plans))?,
        None => (None, vec![suite.clone()]),
    };
    for plan in &plans {
        sqlx::query!(
            "insert into jobs (comparison_id, suite, plan, needs, priority, state, summary, runner_wait, filter, shard_group, shard, shards, repository_id)
             select $1, $2, $3, $4, $5, $6, $7, make_interval(secs => $8), $9, $10, $11, $12, repository_id from comparisons where id = $1",
            id.0,
            plan.name,
            to_json(StoredPlan::from(plan))?,
            &plan.needs.iter().map(ToString::to_string).collect::<Vec<_>>(),
            priority,
            if summary.is_some() { "done" } else { "queued" },
            summary,
            plan.runner_wait.duration().as_secs_f64(),
            filter,
            group,
            plan.shard.as_ref().map(|shard| i16::from(shard.place.number)),
            plan.shard.as_ref().map(|shard| i16::from(shard.place.of)),
        )
        .execute(&mut *tx)
        .await?;
    }
    Ok(())
}

pub(crate) async fn approve(tx: &mut PgConnection, id: ComparisonId, commit: &Sha, by: &str) -> Result<()> {
    sqlx::query!(
        "insert into approvals (pull_request_id, sha, approved_by)
         select pull_request_id, $2, $3 from comparisons where id = $1 and pull_request_id is not null on conflict do nothing",
        id.0,
        commit.as_str(),
        by,
    )
    .execute(tx)
    .await?;
    Ok(())
}
