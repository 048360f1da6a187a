//! The queue, the list of runs, and one run's page.

use photofinish_core::api::{QueuedJob, RunList, RunSummary, RunView, Trigger};
use photofinish_core::comparison::Revision;
use photofinish_core::model::TIME;
use photofinish_core::model::results::Benchmark;

use super::{batches, runs};
use crate::db::columns::{from_json, from_optional_text, from_text};
use crate::queue::job_logs;
use crate::queue::shards;
use crate::{RepositoryId, Result, Store};

const PAGE_SIZE: usize = 50;
const MOST_QUEUED_LISTED: i64 = 10;

impl Store {
    /// `search` is the start of a commit, a tag, a pull request's number, or a part of a branch or a title.
    pub async fn runs(&self, repository: RepositoryId, search: Option<&str>, before: Option<i64>) -> Result<RunList> {
        let before = before.unwrap_or(i64::MAX);
        let ids = match search {
            Some(search) => self.search_runs(repository, search, before).await?,
            None => {
                let newest = sqlx::query_scalar!(
                    "select id from runs where repository_id = $1 and id < $2 order by id desc limit $3",
                    repository.0,
                    before,
                    PAGE_SIZE as i64 + 1,
                );
                newest.fetch_all(&self.pool).await?
            }
        };
        let runs = self.run_summaries(repository, &ids[..ids.len().min(PAGE_SIZE)]).await?;
        let next = runs.last().filter(|_| ids.len() > PAGE_SIZE).map(|run| run.id);
        let (queue, queue_length) = self.queue(repository).await?;
        Ok(RunList { queue, queue_length, runs, next })
    }

    async fn search_runs(&self, repository: RepositoryId, search: &str, before: i64) -> Result<Vec<i64>> {
        let ids = sqlx::query_scalar!(
            r#"select r.id as "id!" from placed_runs r
               where repository_id = $1 and r.id < $2 and (
                   starts_with(sha, lower($3)) or strpos(lower(branch), lower($3)) > 0 or pull_request = $4
                   or pull_request in (select number from pull_requests where repository_id = $1 and strpos(lower(title), lower($3)) > 0)
                   or sha in (select sha from commits where repository_id = $1 and strpos(lower(subject), lower($3)) > 0
                              union all select sha from refs where repository_id = $1 and is_tag and name = $3))
               order by r.id desc limit $5"#,
            repository.0,
            before,
            search,
            search.trim_start_matches('#').parse::<i32>().ok(),
            PAGE_SIZE as i64 + 1,
        );
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// The summaries of the runs in `ids`, newest first.
    pub async fn run_summaries(&self, repository: RepositoryId, ids: &[i64]) -> Result<Vec<RunSummary>> {
        let rows = sqlx::query!(
            r#"select r.id as "id!", r.sha as "sha!", created_at as "created_at!", suite as "suite!", side as "side!",
                   branch, pull_request, job_id, comparison_id, problem, cpu as "cpu!", cores as "cores!", gpu as "gpu!",
                   (select case when is_merge_group then 'merge_queue' when scheduled_suite is not null then 'schedule' else c.requested end
                    from comparisons c where c.id = comparison_id) as requested,
                   (select subject from commits where repository_id = $1 and sha = r.sha) as subject,
                   (select nullif(title, '') from pull_requests where repository_id = $1 and number = pull_request) as title
               from placed_runs r join testbeds t on t.id = testbed_id
               where repository_id = $1 and r.id = any($2) order by r.id desc"#,
            repository.0,
            ids,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                let usual = match (row.job_id, row.pull_request) {
                    (None, _) => Trigger::Upload,
                    (Some(_), Some(_)) => Trigger::PullRequest,
                    (Some(_), None) => Trigger::Push,
                };
                Ok(RunSummary {
                    id: row.id,
                    trigger: from_optional_text(row.requested)?.unwrap_or(usual),
                    measured_at: row.created_at,
                    commit: Revision::new(from_text(row.sha)?, row.branch),
                    subject: row.subject,
                    pull_request: row.pull_request,
                    title: row.title,
                    suite: row.suite,
                    testbed: runs::testbed(row.cpu, row.cores, row.gpu).to_string(),
                    side: from_optional_text(row.job_id.map(|_| row.side))?,
                    job: row.job_id,
                    comparison_id: row.comparison_id,
                    problem: row.problem.map(from_json).transpose()?,
                })
            })
            .collect()
    }

    pub(crate) async fn queue(&self, repository: RepositoryId) -> Result<(Vec<QueuedJob>, i64)> {
        let rows = sqlx::query!(
            r#"select c.id, suite, shard, shards, j.state, head_sha, head_branch, p.number as "number?", runner, progress, j.created_at,
                   count(*) over () as "length!"
               from jobs j join comparisons c on c.id = comparison_id left join pull_requests p on p.id = pull_request_id
               where c.repository_id = $1 and (j.state = 'queued' or j.state = 'running')
               order by j.state = 'queued', priority, j.id limit $2"#,
            repository.0,
            MOST_QUEUED_LISTED,
        );
        let (mut queue, mut length) = (Vec::new(), 0);
        for row in rows.fetch_all(&self.pool).await? {
            length = row.length;
            queue.push(QueuedJob {
                comparison_id: row.id,
                suite: row.suite,
                shard: shards::number(row.shard, row.shards),
                state: from_text(row.state)?,
                head: Revision::new(from_text(row.head_sha)?, row.head_branch),
                pull_request: row.number,
                runner: row.runner,
                progress: row.progress.map(from_json).transpose()?,
                queued_at: row.created_at,
            });
        }
        Ok((queue, length))
    }

    pub async fn run_view(&self, repository: RepositoryId, id: i64) -> Result<Option<RunView>> {
        let Some(summary) = self.run_summaries(repository, &[id]).await?.pop() else { return Ok(None) };
        let mut tx = self.begin_snapshot().await?;
        let row = sqlx::query!(
            r#"select system, packages, attempt as "attempt?" from runs r left join jobs j on j.id = job_id where r.id = $1"#,
            id,
        );
        let Some(row) = row.fetch_optional(&mut *tx).await? else { return Ok(None) };
        let mut benchmarks = Vec::new();
        batches::visit(&mut tx, repository, id, |batch| benchmarks.extend(batch.into_iter().map(Benchmark::of_run)))
            .await?;
        let times = benchmarks.iter().flat_map(|benchmark| &benchmark.metrics).filter(|metric| metric.name == TIME);
        let total = times.map(|metric| metric.value).reduce(|sum, time| sum + time);
        let log = match summary.job.zip(row.attempt) {
            Some((job, attempt)) => job_logs::tail(&mut tx, job, attempt).await?,
            None => String::new(),
        };
        tx.commit().await?;
        Ok(Some(RunView { summary, system: row.system, packages: from_json(row.packages)?, benchmarks, total, log }))
    }
}
