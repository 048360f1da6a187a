//! Queues a failed job again, as a new job. The failed one stays, with its log.

use photofinish_core::comparison::Event;

use crate::comparisons::lifecycle;
use crate::{CommandOutcome, ComparisonId, JobId, RepositoryId, Result, Store, repositories};

impl Store {
    /// `None` if the repository has no such job.
    pub async fn retry_job(&self, repository: RepositoryId, job: JobId) -> Result<Option<CommandOutcome>> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        let found = sqlx::query_scalar!(
            "select c.id from jobs j join comparisons c on c.id = comparison_id
             where j.id = $1 and j.repository_id = $2 for no key update of c",
            job.0,
            repository.0,
        );
        let Some(comparison) = found.fetch_optional(&mut *tx).await?.map(ComparisonId) else { return Ok(None) };
        if let Some((_, Some(refusal))) = refusals(&mut tx, &[job.0]).await?.pop() {
            return Ok(Some(Err(refusal)));
        }
        sqlx::query!(
            "insert into jobs (repository_id, comparison_id, suite, plan, needs, priority, runner_wait, filter, shard_group, shard, shards, state)
             select repository_id, comparison_id, suite, plan, needs, priority, runner_wait, filter, shard_group, shard, shards, 'queued'
             from jobs where id = $1",
            job.0,
        )
        .execute(&mut *tx)
        .await?;

        lifecycle::apply(&mut tx, comparison, Event::JobRetried).await?;
        tx.commit().await?;
        Ok(Some(Ok(comparison)))
    }
}

/// Each of `jobs`, in order, with the reason why it cannot be retried, if there is one.
pub(super) async fn refusals(connection: &mut sqlx::PgConnection, jobs: &[i64]) -> Result<Vec<(i64, Option<String>)>> {
    let rows = sqlx::query!(
        "select j.id, case
             when j.state <> 'failed' then 'Only a job that has failed can be tried again.'
             when c.from_upload then 'It was uploaded, and an upload cannot ask for its commands to run here.'
             when j.profiled_row is not null then 'A profile is asked for again on the page of its row.'
             when exists (select from jobs where (comparison_id, suite) = (c.id, j.suite) and id > j.id and profiled_row is null
                          and coalesce(shard_group <> j.shard_group or shard = j.shard, true))
                 then 'It has been tried again already.'
             when exists (select from jobs where shard_group = j.shard_group and is_thinned)
                 then 'The samples of the other shards have been removed, so the whole suite must run again.'
             when c.state = 'cancelled' or exists (select from pull_requests where id = c.pull_request_id and closed)
                 or exists (select from comparisons where pull_request_id = c.pull_request_id and id > c.id)
                 then 'Its comparison has been cancelled, closed or superseded.' end as refusal
         from unnest($1::bigint[]) with ordinality as listed (id, place)
         join jobs j using (id) join comparisons c on c.id = comparison_id order by place",
        jobs,
    );
    Ok(rows.fetch_all(connection).await?.into_iter().map(|row| (row.id, row.refusal)).collect())
}
