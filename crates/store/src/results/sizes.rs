//! How many benchmarks runs hold, for the limit on a comparison and for the turns of large reads.

use photofinish_core::model::archive::{MAX_BENCHMARKS_OF_A_COMPARISON, StoredRun};
use sqlx::PgConnection;

use crate::{JobId, RepositoryId, Result, Store, StoreError};

/// Refuses an upload of `count` benchmarks that would take its commit's uploads past the limit.
pub(super) async fn check_upload(
    tx: &mut PgConnection,
    repository: RepositoryId,
    run: &StoredRun,
    count: usize,
) -> Result<()> {
    let stored = sqlx::query_scalar!(
        r#"select coalesce(sum(benchmark_count(id)), 0)::bigint as "count!" from runs
           where job_id is null and repository_id = $1 and sha = $2 and (pull_request is null or pull_request = $3)"#,
        repository.0,
        run.commit.as_str(),
        run.pull_request,
    );
    check(stored.fetch_one(tx).await?, count)
}

/// Refuses a job's `count` benchmarks if they would take its comparison past the limit. A rerun replaces its suite.
pub(super) async fn check_job(connection: &mut PgConnection, job: JobId, count: usize) -> Result<()> {
    let stored = sqlx::query_scalar!(
        r#"select coalesce(sum(count), 0)::bigint as "count!" from (
               select max(benchmark_count(r.id)) as count
               from jobs own join jobs j on j.comparison_id = own.comparison_id and j.suite <> own.suite
               join runs r on r.job_id = j.id and side = 'head' where own.id = $1 group by j.suite) as suites"#,
        job.0,
    );
    check(stored.fetch_one(connection).await?, count)
}

fn check(stored: i64, more: usize) -> Result<()> {
    let total = to_size(stored) + more;
    if total > MAX_BENCHMARKS_OF_A_COMPARISON { Err(StoreError::TooManyBenchmarks(total)) } else { Ok(()) }
}

pub(super) fn to_size(count: i64) -> usize {
    count.try_into().unwrap_or(0)
}

pub(super) async fn of_run(connection: &mut PgConnection, repository: RepositoryId, run: i64) -> Result<usize> {
    let count = sqlx::query_scalar!(
        "select benchmark_count(id) from runs where (repository_id, id) = ($1, $2)",
        repository.0,
        run
    );
    Ok(count.fetch_optional(connection).await?.flatten().map_or(0, to_size))
}

impl Store {
    /// Fails with [`StoreError::TooManyBenchmarks`] if the job's comparison has no room for `count` more.
    pub async fn check_room_for(&self, job: JobId, count: usize) -> Result<()> {
        check_job(&mut *self.pool.acquire().await?, job, count).await
    }

    /// The benchmarks in one run. It is 0 if the repository has no such run.
    pub async fn size_of_run(&self, repository: RepositoryId, run: i64) -> Result<usize> {
        of_run(&mut *self.pool.acquire().await?, repository, run).await
    }

    /// The most benchmarks in a run of the job's suite in its comparison.
    pub async fn size_of_job(&self, job: JobId) -> Result<usize> {
        let count = sqlx::query_scalar!(
            "select max(benchmark_count(r.id)) from jobs own join jobs j using (comparison_id, suite)
             join runs r on r.job_id = j.id where own.id = $1",
            job.0,
        );
        Ok(count.fetch_one(&self.pool).await?.map_or(0, to_size))
    }
}
