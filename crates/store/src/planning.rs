//! What the planner reads, and the jobs that it writes.

use photofinish_core::gate::Gate;
use photofinish_core::ids::{Commit, Sha};
use photofinish_core::judge;
use photofinish_core::plan::Plan;
use sqlx::PgConnection;

use crate::columns::{from_optional_text, from_text, to_json, to_text};
use crate::{ComparisonId, RepositoryId, Result, Store, reports, tasks};

/// What a delivery or an upload has said of a comparison.
pub struct Subject {
    pub repository: RepositoryId,
    pub clone_url: String,
    pub fallback_config: Option<String>,
    pub pull_request: Option<i32>,
    pub head: Sha,
    pub base_branch: Option<String>,
    pub base_hint: Option<Sha>,
    pub previous: Option<Sha>,
    /// False once it has been planned or cancelled.
    pub is_unplanned: bool,
    /// No delivery has come for it.
    pub from_upload: bool,
    /// Someone chose both commits, and `base_hint` is the base.
    pub is_requested: bool,
}

pub enum PlanOutcome {
    Planned {
        base: Sha,
        commits: Vec<Commit>,
        plan: Plan,
    },
    /// With no gate there is nothing to tell GitHub.
    Failed {
        message: String,
        gate: Option<Gate>,
    },
}

impl Store {
    pub async fn subject(&self, comparison: ComparisonId) -> Result<Subject> {
        let row = sqlx::query!(
            r#"select c.repository_id, r.clone_url, r.fallback_config, p.number as "number?",
                   c.head_sha, c.base_branch, c.base_hint_sha, c.previous_sha, c.from_upload,
                   c.requested is not null as "is_requested!",
                   c.state = 'queued' and c.base_sha is null as "is_unplanned!"
               from comparisons c join repositories r on r.id = c.repository_id
               left join pull_requests p on p.id = c.pull_request_id where c.id = $1"#,
            comparison.0,
        );
        let row = row.fetch_one(&self.pool).await?;
        Ok(Subject {
            repository: RepositoryId(row.repository_id),
            clone_url: row.clone_url,
            fallback_config: row.fallback_config,
            pull_request: row.number,
            head: from_text(row.head_sha)?,
            base_branch: row.base_branch,
            base_hint: from_optional_text(row.base_hint_sha)?,
            previous: from_optional_text(row.previous_sha)?,
            is_unplanned: row.is_unplanned,
            from_upload: row.from_upload,
            is_requested: row.is_requested,
        })
    }

    /// The first of `ancestors` that the default branch's history holds or will hold, which keeps
    /// its chain of ratios whole. Failing that, the first that any job has measured.
    pub async fn last_measured(&self, repository: RepositoryId, ancestors: &[Sha]) -> Result<Option<Sha>> {
        let ancestors: Vec<String> = ancestors.iter().map(Sha::to_string).collect();
        let found = sqlx::query_scalar!(
            r#"select sha as "sha!" from (
                   select sha, distance,
                       exists (select from comparisons c where c.repository_id = $1 and c.head_sha = a.sha
                               and c.pull_request_id is null and c.requested is distinct from 'request'
                               and exists (select from jobs where comparison_id = c.id union select from tasks where comparison_id = c.id and kind = 'plan')
                               and c.state in ('queued', 'done')) as in_history,
                       exists (select from placed_runs r where r.repository_id = $1 and r.sha = a.sha and r.problem is null
                               and r.job_id is not null and r.requested is distinct from 'request') as has_run
                   from unnest($2::text[]) with ordinality as a (sha, distance)) as candidates
               where in_history or has_run order by in_history desc, distance limit 1"#,
            repository.0,
            &ancestors,
        );
        from_optional_text(found.fetch_optional(&self.pool).await?)
    }

    pub async fn save_plan(&self, comparison: ComparisonId, outcome: &PlanOutcome) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let waiting = sqlx::query!(
            r#"select repository_id, head_sha,
                   case when pull_request_id is not null then 0 when requested = 'backfill' then 2 else 1 end::smallint as "priority!"
               from comparisons where id = $1 and state = 'queued' and base_sha is null for no key update"#,
            comparison.0,
        );
        let Some(waiting) = waiting.fetch_optional(&mut *tx).await? else { return Ok(()) };
        match outcome {
            PlanOutcome::Planned { base, commits, plan } => {
                let shas: Vec<String> = commits.iter().map(|commit| commit.sha.to_string()).collect();
                sqlx::query!(
                    "update comparisons set base_sha = $2, threshold = $3, commit_shas = $4, message = $5 where id = $1",
                    comparison.0,
                    base.as_str(),
                    plan.threshold.to_string(),
                    &shas,
                    plan.note,
                )
                .execute(&mut *tx)
                .await?;
                save_commits(&mut tx, waiting.repository_id, commits).await?;
                // Someone is waiting for a pull request; history can wait.
                queue_jobs(&mut tx, comparison, plan, waiting.priority).await?;
                reports::conclude_if_ended(&mut tx, comparison).await?;
            }
            PlanOutcome::Failed { message, gate } => {
                sqlx::query!(
                    "update comparisons set state = 'failed', message = $2, gate = $3, finished_at = now() where id = $1",
                    comparison.0,
                    message,
                    gate.map(to_text).transpose()?,
                )
                .execute(&mut *tx)
                .await?;
            }
        }
        tasks::judge_uploads(&mut tx, waiting.repository_id, &[waiting.head_sha]).await?;
        tasks::publish(&mut tx, comparison).await?;
        Ok(tx.commit().await?)
    }
}

pub(crate) async fn save_commits(tx: &mut PgConnection, repository: i64, commits: &[Commit]) -> Result<()> {
    sqlx::query!(
        "insert into commits (repository_id, sha, parents, author, committed_at, subject)
         select $1, sha, parents, author, committed_at, subject
         from jsonb_to_recordset($2) as c (sha text, parents text[], author text, committed_at timestamptz, subject text)
         order by sha on conflict do nothing",
        repository,
        to_json(commits)?,
    )
    .execute(tx)
    .await?;
    Ok(())
}

async fn queue_jobs(tx: &mut PgConnection, comparison: ComparisonId, plan: &Plan, priority: i16) -> Result<()> {
    for suite in &plan.suites {
        let needs: Vec<String> = suite.needs.iter().map(ToString::to_string).collect();
        // A dropped suite has its verdict at once, and needs no runner.
        let summary =
            suite.head.is_none().then(|| to_json(judge::not_measured(suite, judge::dropped()).summary)).transpose()?;
        sqlx::query!(
            "insert into jobs (comparison_id, suite, plan, needs, priority, state, summary, runner_wait)
             values ($1, $2, $3, $4, $5, $6, $7, make_interval(secs => $8))",
            comparison.0,
            suite.name,
            to_json(suite)?,
            &needs,
            priority,
            if summary.is_some() { "done" } else { "queued" },
            summary,
            suite.runner_wait.duration().as_secs_f64(),
        )
        .execute(&mut *tx)
        .await?;
    }
    Ok(())
}
