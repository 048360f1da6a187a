//! What the planner reads.

use std::collections::BTreeSet;

use chrono::{DateTime, Utc};
use photofinish_core::comparison::{Lifecycle, Origin, Phase};
use photofinish_core::model::{Commit, Sha};
use photofinish_core::planning::{RunRequest, SideConfig, SuitePlan};
use sqlx::PgConnection;

use super::lifecycle;
use crate::db::columns::{from_optional_text, from_stored_config, from_text, to_json};
use crate::db::stored;
use crate::{ComparisonId, RepositoryId, Result, Store};

/// What a delivery or an upload has said of a comparison.
pub struct PlanInput {
    pub repository: RepositoryId,
    pub fallback_config: SideConfig,
    pub origin: Origin,
    pub head: Sha,
    pub base_branch: Option<String>,
    pub base_hint: Option<Sha>,
    pub previous: Option<Sha>,
    /// The base, once the comparison has jobs. Further jobs must measure against the same commit.
    pub settled_base: Option<Sha>,
    pub is_cancelled: bool,
    /// For a bisection's comparison: that bisection's plan, and the benchmarks to measure.
    pub bisected: Option<(SuitePlan, BTreeSet<String>)>,

    /// The pull request's labels. A merge group has those of the pull request that it merges.
    pub labels: Vec<String>,
    pub is_draft: bool,
    /// Set for a fork's head that has not been approved.
    pub unapproved: Option<Fork>,
    pub run_requests: Vec<RunRequest>,
    /// The count of requests to plan again when this was read. A later request keeps the comparison open.
    pub(crate) plans_asked: i32,
    pub created_at: DateTime<Utc>,
}

pub struct Fork {
    pub author: Option<String>,
    pub pusher: Option<String>,
    pub repository: Option<String>,
    pub branch: Option<String>,
}

impl Store {
    pub async fn plan_input(&self, comparison: ComparisonId) -> Result<PlanInput> {
        let Lifecycle { origin, phase, .. } = lifecycle::read(&mut *self.pool.acquire().await?, comparison).await?;
        let row = sqlx::query!(
            r#"select c.repository_id, r.fallback_config, p.author, p.head_repository, c.head_sha, c.head_branch,
                      c.base_branch, c.base_hint_sha, c.previous_sha, c.pusher, c.plans_asked, c.created_at, c.only_benchmarks,
                   (select plan from bisections where id = c.bisection_id) as bisected_plan, coalesce(p.is_draft, false) as "is_draft!",
                   coalesce(p.labels, merged.labels, '{}') as "labels!",
                   case when exists (select from jobs where comparison_id = c.id) then c.base_sha end as settled_base,
                   coalesce(p.is_fork, false) and not exists (select from approvals where (pull_request_id, sha) = (p.id, c.head_sha))
                       as "is_unapproved!"
               from comparisons c join repositories r on r.id = c.repository_id
               left join pull_requests p on p.id = c.pull_request_id
               left join pull_requests merged on (merged.repository_id, merged.number) = (r.id, c.merged_number)
               where c.id = $1"#,
            comparison.0,
        );
        let row = row.fetch_one(&self.pool).await?;
        let run_requests = sqlx::query_as!(
            RunRequest,
            "select id, filter, is_granted from wishes where comparison_id = $1 order by id",
            comparison.0
        );
        let fork =
            Fork { author: row.author, pusher: row.pusher, repository: row.head_repository, branch: row.head_branch };
        Ok(PlanInput {
            repository: RepositoryId(row.repository_id),
            fallback_config: from_stored_config(row.fallback_config),
            origin,
            head: from_text(row.head_sha)?,
            base_branch: row.base_branch,
            base_hint: from_optional_text(row.base_hint_sha)?,
            previous: from_optional_text(row.previous_sha)?,
            settled_base: from_optional_text(row.settled_base)?,
            bisected: (row.bisected_plan.map(stored::into_plan).transpose()?)
                .zip(row.only_benchmarks.map(BTreeSet::from_iter)),
            is_cancelled: phase == Phase::Cancelled,
            labels: row.labels,
            is_draft: row.is_draft,
            plans_asked: row.plans_asked,
            created_at: row.created_at,
            unapproved: row.is_unapproved.then_some(fork),
            run_requests: run_requests.fetch_all(&self.pool).await?,
        })
    }

    /// The first of `ancestors` that the default branch's history holds or will hold, so that its chain of ratios has
    /// no gap. Failing that, the first that any job has measured.
    pub async fn last_measured(&self, repository: RepositoryId, ancestors: &[Sha]) -> Result<Option<Sha>> {
        let ancestors: Vec<String> = ancestors.iter().map(Sha::to_string).collect();
        let found = sqlx::query_scalar!(
            r#"select sha as "sha!" from (
                   select sha, distance,
                       exists (select from comparisons c where c.repository_id = $1 and c.head_sha = a.sha
                               and c.pull_request_id is null and c.requested is distinct from 'request' and c.scheduled_suite is null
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
}

pub(crate) async fn save_commits(tx: &mut PgConnection, repository: i64, commits: &[Commit]) -> Result<()> {
    sqlx::query!(
        "insert into commits (repository_id, sha, parents, author, committed_at, subject)
         select distinct on (sha) $1::bigint, sha, parents, author, committed_at, subject
         from jsonb_to_recordset($2) as c (sha text, parents text[], author text, committed_at timestamptz, subject text)
         where not exists (select from commits where (repository_id, sha) = ($1, c.sha) and not is_imported)
         order by sha on conflict (repository_id, sha) do update set (parents, author, committed_at, subject, is_imported)
             = (excluded.parents, excluded.author, excluded.committed_at, excluded.subject, false)
         where commits.is_imported",
        repository,
        to_json(commits)?,
    )
    .execute(tx)
    .await?;
    Ok(())
}
