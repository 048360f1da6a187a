//! Reads one comparison, with its jobs and commits.

use std::collections::BTreeSet;

use photofinish_core::api::{ComparisonView, Job, MeasuredCommit, PullRequest, Review, State};
use photofinish_core::comparison::Revision;
use photofinish_core::model::{Commit, Sha};
use sqlx::PgConnection;

use super::evidence::{self, Assembled};
use super::provenance;
use crate::db::columns::{from_json, from_optional_text, from_text};
use crate::queue::{calibrations, job_logs, shards};
use crate::results::profiles;
use crate::{ComparisonId, Extent, RepositoryId, Result, Store, UnreadRows};

/// A comparison's view, which lacks the `unread` rows.
pub struct Excerpt {
    pub view: ComparisonView,
    pub unread: Vec<UnreadRows>,
}

impl Store {
    /// The comparison of a pull request's newest head.
    pub async fn newest_comparison(&self, repository: RepositoryId, number: i32) -> Result<Option<ComparisonId>> {
        let id = sqlx::query_scalar!(
            "select max(c.id) from comparisons c join pull_requests p on p.id = c.pull_request_id
             where p.repository_id = $1 and p.number = $2",
            repository.0,
            number,
        );
        Ok(id.fetch_one(&self.pool).await?.map(ComparisonId))
    }

    /// The view of the newest comparison. Its verdict is hidden while a waiting delivery may bring a newer head.
    pub async fn pull_request(&self, repository: RepositoryId, number: i32, extent: Extent) -> Result<Option<Excerpt>> {
        let is_behind = self.has_waiting_delivery(repository, number).await?;
        let Some(id) = self.newest_comparison(repository, number).await? else { return Ok(None) };
        let mut found = self.excerpt(repository, id, extent).await?;
        if let Some(Excerpt { view, .. }) = found.as_mut().filter(|_| is_behind) {
            (view.state, view.comparison, view.partial, view.review) = (State::Queued, None, None, Review::default());
            view.message = Some("A newer delivery is stored, and waits for other work on this repository.".to_owned());
        }
        Ok(found)
    }

    /// The newest finished comparison of these two commits.
    pub async fn comparison_between(
        &self,
        repository: RepositoryId,
        base: &Sha,
        head: &Sha,
    ) -> Result<Option<ComparisonId>> {
        let id = sqlx::query_scalar!(
            "select id from comparisons
             where repository_id = $1 and base_sha = $2 and head_sha = $3 and headline is not null and bisection_id is null
             order by state = 'done' desc, from_upload, only_suite is not null, id desc limit 1",
            repository.0,
            base.as_str(),
            head.as_str(),
        );
        Ok(id.fetch_optional(&self.pool).await?.map(ComparisonId))
    }

    /// It reads every row, so pages and GitHub get an [excerpt](Self::excerpt) instead.
    pub async fn comparison(&self, repository: RepositoryId, id: ComparisonId) -> Result<Option<ComparisonView>> {
        Ok(self.excerpt(repository, id, Extent::Whole).await?.map(|whole| whole.view))
    }

    /// It is whole unless the comparison has a list. One that was last judged by 0.1.0 has none, however large it is.
    pub async fn excerpt(&self, repository: RepositoryId, id: ComparisonId, extent: Extent) -> Result<Option<Excerpt>> {
        // One snapshot, so that a report which lands meanwhile is seen whole or not at all.
        let mut tx = self.begin_snapshot().await?;
        let view = view(&mut tx, repository, id, extent).await?;
        tx.commit().await?;
        Ok(view)
    }
}

pub(crate) async fn view(
    tx: &mut PgConnection,
    repository: RepositoryId,
    id: ComparisonId,
    extent: Extent,
) -> Result<Option<Excerpt>> {
    let row = sqlx::query!(
        r#"select c.state, c.head_sha, c.head_branch, c.base_sha, c.base_branch,
               coalesce(c.message, (select 'Trying again: ' || last_error from tasks where kind = 'plan' and comparison_id = c.id)) as message,
               exists (select from tasks where kind = 'judge' and comparison_id = c.id
                       and (attempts < 3 or leased_until is not null)) as "is_being_judged!",
               p.number as "number?", p.title as "title?", p.author, p.closed as "closed?"
           from comparisons c left join pull_requests p on p.id = c.pull_request_id
           where c.id = $1 and c.repository_id = $2"#,
        id.0,
        repository.0,
    );
    let Some(row) = row.fetch_optional(&mut *tx).await? else { return Ok(None) };
    let jobs = jobs(tx, id).await?;
    let state = match from_text(row.state)? {
        State::Queued if jobs.iter().any(|job| job.state == State::Running) => State::Running,
        State::Done | State::Failed if row.is_being_judged => State::Running,
        state => state,
    };
    let Assembled { comparison: assembled, unread, acknowledgements, withdrawals, .. } =
        evidence::assemble(tx, id, extent).await?;
    let mut review = Review { acknowledgements, withdrawals, ..review(tx, id, state).await? };
    let awaited = assembled.iter().flat_map(|comparison| &comparison.suites).filter(|suite| suite.is_awaited());
    review.awaited_uploads = awaited.map(|suite| suite.name.clone()).collect::<BTreeSet<_>>().into_iter().collect();
    let mut assembled = assembled.filter(|comparison| !comparison.only_waits());
    if let Some(comparison) = &mut assembled {
        profiles::attach(tx, id, &mut comparison.benchmarks).await?;
    }
    let (comparison, partial) = match state {
        State::Done | State::Failed => (assembled, None),
        _ => (None, assembled),
    };
    // The fresh verdict overrides the stored columns, which exist for lists.
    if let Some(comparison) = &comparison {
        (review.gate, review.is_acknowledged, review.idle) =
            (Some(comparison.gate), comparison.is_acknowledged(), None);
    }
    let pull_request = row.number.zip(row.title).map(|(number, title)| PullRequest {
        number,
        title,
        author: row.author,
        closed: row.closed.unwrap_or_default(),
    });
    let view = ComparisonView {
        id: id.0,
        state,
        message: row.message,
        pull_request,
        base: from_optional_text(row.base_sha)?.map(|sha| Revision::new(sha, row.base_branch)),
        head: Revision::new(from_text(row.head_sha)?, row.head_branch),
        comparison,
        partial,
        jobs,
        commits: commits(tx, id).await?,
        review,
        provenance: provenance::of(tx, id).await?,
    };
    Ok(Some(Excerpt { view, unread }))
}

async fn review(connection: &mut PgConnection, id: ComparisonId, state: State) -> Result<Review> {
    let row = sqlx::query!(
        r#"select gate, is_acknowledged, idle, refusal, from_upload, coalesce(p.is_fork and not from_upload, false) as "is_fork!",
               (select coalesce(jsonb_agg(s), '[]') from jsonb_array_elements(skipped_suites) s where not exists (
                    select from jobs where comparison_id = $1 and suite = s ->> 'name' and filter is null
                        and (finished_at is null or summary is not null))) as "skipped!",
               (select approved_by from approvals where (pull_request_id, sha) = (p.id, c.head_sha)),
               c.id = (select max(id) from comparisons where pull_request_id = p.id) as is_current
           from comparisons c left join pull_requests p on p.id = c.pull_request_id where c.id = $1"#,
        id.0,
    );
    let row = row.fetch_one(&mut *connection).await?;
    let has_ended = matches!(state, State::Done | State::Failed);
    Ok(Review {
        idle: from_optional_text(row.idle.filter(|_| has_ended && row.gate.is_none()))?,
        gate: from_optional_text(row.gate.filter(|_| has_ended))?,
        is_acknowledged: row.is_acknowledged && has_ended,
        skipped_suites: from_json(row.skipped)?,
        is_current: row.is_current == Some(true),
        is_fork: row.is_fork,
        is_uploaded: row.from_upload,
        approved_by: row.approved_by,
        refusal: row.refusal,
        ..Review::default()
    })
}

async fn jobs(connection: &mut PgConnection, id: ComparisonId) -> Result<Vec<Job>> {
    let rows = sqlx::query!(
        r#"select id, suite, filter, shard, shards, needs, attempt, runner, progress, obstacle,
             case when job_cancelled_by(id) is null then state else 'cancelled' end as "state!",
             case when state = 'queued' and coalesce(seen_at < now() - interval '30 seconds', true)
                  then greatest(seen_at, created_at) + runner_wait end as gives_up_at
         from jobs cross join lateral (
             select case when state = 'queued' then greatest(runner_seen_at, runner_busy_at(repository_id, needs)) end as seen_at) s
         where comparison_id = $1 and profiled_row is null order by id"#,
        id.0
    );
    let mut jobs = Vec::new();
    for row in rows.fetch_all(&mut *connection).await? {
        jobs.push(Job {
            id: row.id,
            suite: row.suite,
            filter: row.filter,
            shard: shards::number(row.shard, row.shards),
            state: from_text(row.state)?,
            needs: row.needs,
            gives_up_at: row.gives_up_at,
            // An obstacle is hidden while another runner that could take the job is merely busy.
            obstacle: row.gives_up_at.and(row.obstacle).map(from_json).transpose()?,
            attempt: row.attempt,
            runner: row.runner,
            calibration: calibrations::before_job(connection, row.id).await?,
            progress: row.progress.map(from_json).transpose()?,
            log: job_logs::tail(connection, row.id, row.attempt).await?,
        });
    }
    Ok(jobs)
}

async fn commits(connection: &mut PgConnection, id: ComparisonId) -> Result<Vec<MeasuredCommit>> {
    let rows = sqlx::query!(
        r#"select k.sha, k.parents, k.author, k.committed_at, k.subject, m.id as "comparison_id?", m.display
           from comparisons c cross join unnest(c.commit_shas) with ordinality as listed (sha, position)
           join commits k on k.repository_id = c.repository_id and k.sha = listed.sha
           left join lateral (
               select id, display from comparisons
               where repository_id = c.repository_id and head_sha = k.sha and headline is not null
                   and (bisection_id is null or id = c.id)
                   and case when requested is null then pull_request_id is not distinct from c.pull_request_id else base_sha = c.base_sha end
               order by id = c.id desc, id desc limit 1) m on true
           where c.id = $1 order by listed.position"#,
        id.0,
    );
    (rows.fetch_all(connection).await?.into_iter())
        .map(|row| {
            let commit = Commit {
                sha: from_text(row.sha)?,
                parents: row.parents.into_iter().map(from_text).collect::<Result<Vec<Sha>>>()?,
                author: row.author,
                committed_at: row.committed_at,
                subject: row.subject,
            };
            Ok(MeasuredCommit { commit, comparison_id: row.comparison_id, display: row.display })
        })
        .collect()
}
