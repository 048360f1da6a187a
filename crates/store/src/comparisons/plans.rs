//! Saves what the planner has found. It plans again when labels or commands change, so saving twice adds nothing.

use photofinish_core::api::Idle;
use photofinish_core::comparison::Gate;
use photofinish_core::config::{GitHubConfig, Threshold, TimeLimit};
use photofinish_core::judge;
use photofinish_core::model::{Commit, Sha};
use photofinish_core::planning::{Selection, SuitePlan};
use sqlx::PgConnection;

use super::{conclusions, plan_input};
use crate::db::columns::{to_json, to_text};
use crate::{ComparisonId, PlanInput, Result, Store, repositories, tasks};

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
        /// Each with how long the gate waits for it.
        required_uploads: Vec<(String, TimeLimit)>,
        /// What it means if nothing is measured.
        idle: Idle,
    },
    AwaitingApproval,
    Idle(Idle, String),
    Failed(Gate, String),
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
               returning exists (select from jobs where comparison_id = $1) as "has_jobs!",
                   case when pull_request_id is not null or is_merge_group then 0 when requested = 'backfill' then 2 else 1 end::smallint
                       as "priority!""#,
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
                // Someone is waiting for a pull request; history can wait.
                arrange_jobs(&mut tx, id, input, selection, known.priority).await?;
                conclusions::conclude(&mut tx, id).await?;
            }
            PlanOutcome::AwaitingApproval => set_state(&mut tx, id, "awaiting_approval", None, None).await?,
            // The jobs that it has must stay in sight.
            _ if known.has_jobs => conclusions::conclude(&mut tx, id).await.map(drop)?,
            PlanOutcome::Failed(gate, message) => end_unplanned(&mut tx, id, Some(*gate), None, message).await?,
            PlanOutcome::Idle(idle, message) => end_unplanned(&mut tx, id, None, Some(*idle), message).await?,
        }
        tasks::judge_uploads(&mut tx, input.repository.0, &[input.head.to_string()]).await?;
        tasks::publish(&mut tx, id).await?;
        Ok(tx.commit().await?)
    }
}

/// More may have to run, so a verdict does not stand until the planner has looked.
pub(crate) async fn plan_again(tx: &mut PgConnection, id: ComparisonId) -> Result<()> {
    let has_ended = sqlx::query_scalar!(
        r#"update comparisons set plans_asked = plans_asked + 1 where id = $1 and not from_upload
           returning state in ('done', 'failed') as "has_ended!""#,
        id.0
    );
    if has_ended.fetch_optional(&mut *tx).await? == Some(true) {
        set_state(tx, id, "queued", None, None).await?;
        tasks::publish(tx, id).await?;
    }
    tasks::plan(tx, id).await
}

pub(crate) async fn set_state(
    tx: &mut PgConnection,
    id: ComparisonId,
    state: &str,
    gate: Option<Gate>,
    message: Option<&str>,
) -> Result<()> {
    sqlx::query!(
        "update comparisons set state = $2, gate = $3, message = $4, headline = null, display = null, is_acknowledged = false,
             finished_at = case when $2 = 'failed' then now() end
         where id = $1",
        id.0,
        state,
        gate.map(to_text).transpose()?,
        message,
    )
    .execute(tx)
    .await?;
    Ok(())
}

async fn end_unplanned(
    tx: &mut PgConnection,
    id: ComparisonId,
    gate: Option<Gate>,
    idle: Option<Idle>,
    message: &str,
) -> Result<()> {
    sqlx::query!(
        "with unjudged as (delete from upload_verdicts where comparison_id = $1)
         update comparisons set base_sha = null, idle = $2 where id = $1",
        id.0,
        idle.map(to_text).transpose()?,
    )
    .execute(&mut *tx)
    .await?;
    set_state(tx, id, "failed", gate, Some(message)).await
}

async fn arrange_jobs(
    tx: &mut PgConnection,
    id: ComparisonId,
    input: &PlanInput,
    selection: &Selection,
    priority: i16,
) -> Result<()> {
    // What has been measured stays: taking a label off must not take a regression with it.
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

/// Not if a job that measures as much is in one of `states`.
async fn add_job_unless(
    tx: &mut PgConnection,
    id: ComparisonId,
    (suite, filter): (&SuitePlan, Option<&str>),
    priority: i16,
    states: &[&str],
) -> Result<()> {
    // A dropped suite has its verdict at once, and needs no runner.
    let summary = suite.head.is_none().then(|| to_json(judge::dropped(suite).summary)).transpose()?;
    sqlx::query!(
        "insert into jobs (comparison_id, suite, plan, needs, priority, state, summary, runner_wait, filter, repository_id)
         select $1, $2, $3, $4, $5, $6, $7, make_interval(secs => $8), $9, repository_id from comparisons
         where id = $1 and not exists (select from jobs where comparison_id = $1 and suite = $2 and state = any($10) and (filter is null or filter = $9))",
        id.0,
        suite.name,
        to_json(suite)?,
        &suite.needs.iter().map(ToString::to_string).collect::<Vec<_>>(),
        priority,
        if summary.is_some() { "done" } else { "queued" },
        summary,
        suite.runner_wait.duration().as_secs_f64(),
        filter,
        states as _,
    )
    .execute(tx)
    .await?;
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
