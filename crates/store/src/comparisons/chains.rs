//! The paired comparisons that can be chained between two commits, and the pairs that tie a long chain down.

use std::collections::HashMap;

use photofinish_core::comparison::{Origin, Row};
use photofinish_core::model::Sha;
use sqlx::types::Json;

use super::lifecycle::{self, NewComparison};
use crate::db::columns::{from_optional_text, from_text};
use crate::db::stored::{self, StoredRow};
use crate::{JobId, RepositoryId, Result, Store, Stream};

/// Anyone can ask for a chain, so it is looked for among this many jobs.
const MOST_PAIRED_JOBS: i64 = 2000;

/// A job that has measured its whole suite on two commits.
pub struct PairedJob {
    pub id: JobId,
    pub base: Sha,
    pub head: Sha,
}

impl Store {
    /// The newest, newest first. Those of pull requests count only where their head is one of `ends`. A fork's upload
    /// can claim any commit, so it does not count for one that was measured on a branch.
    pub async fn paired_jobs(
        &self,
        repository: RepositoryId,
        stream: &Stream,
        ends: [&Sha; 2],
    ) -> Result<Vec<PairedJob>> {
        let rows = sqlx::query!(
            r#"select j.id, base_sha as "base!", head_sha from jobs j join comparisons c on c.id = comparison_id
               where j.repository_id = $1 and suite = $2 and j.state = 'done' and filter is null and bisection_id is null
                   and summary ->> 'testbed' = $3 and not summary ? 'substitute_base' and base_sha is not null
                   and (pull_request_id is null or head_sha = any($4) and not (from_upload and exists (
                       select from placed_runs where repository_id = $1 and sha = head_sha and pull_request is null)))
               order by j.id desc limit $5"#,
            repository.0,
            stream.suite,
            stream.testbed.to_string(),
            &ends.map(Sha::to_string),
            MOST_PAIRED_JOBS,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| Ok(PairedJob { id: JobId(row.id), base: from_text(row.base)?, head: from_text(row.head_sha)? }))
            .collect()
    }

    /// Each job's rows, by its id.
    pub async fn rows_of_jobs(&self, jobs: &[i64]) -> Result<HashMap<i64, Vec<Row>>> {
        let rows = sqlx::query!(
            r#"select job_id, jsonb_agg(verdict) as "rows!: Json<Vec<StoredRow>>" from verdicts where job_id = any($1) group by 1"#,
            jobs,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.map(|row| (row.job_id, stored::into_rows(row.rows))).collect())
    }

    /// The positions of the newest commits that this server's runners have added to the suite's chains, oldest first.
    pub async fn chained_positions(&self, repository: RepositoryId, suite: &str, most: i64) -> Result<Vec<i32>> {
        let positions = sqlx::query_scalar!(
            r#"select distinct position as "position!" from streams m cross join lateral (
                   select position from stream_runs r join comparisons c on c.id = r.comparison_id
                   where stream_id = m.id and base_position is not null and not from_upload order by position desc limit $3) newest
               where repository_id = $1 and suite = $2 and in_git_order order by 1"#,
            repository.0,
            suite,
            most,
        );
        Ok(positions.fetch_all(&self.pool).await?)
    }

    pub async fn is_backfilling(&self, repository: RepositoryId) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select exists (select from comparisons where repository_id = $1 and requested = 'backfill'
                   and scheduled_suite is null and state = 'queued') as "found!""#,
            repository.0,
        );
        Ok(found.fetch_one(&self.pool).await?)
    }

    /// The head of the suite's last tie-down.
    pub async fn last_tied_down(&self, repository: RepositoryId, suite: &str) -> Result<Option<Sha>> {
        let head = sqlx::query_scalar!(
            "select head_sha from comparisons where repository_id = $1 and only_suite = $2 and bisection_id is null
             order by id desc limit 1",
            repository.0,
            suite,
        );
        from_optional_text(head.fetch_optional(&self.pool).await?)
    }

    pub async fn tie_down(
        &self,
        repository: RepositoryId,
        suite: &str,
        [base, head]: [&Sha; 2],
        branch: &str,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let new =
            NewComparison { base_hint: Some(base.as_str()), ..NewComparison::on_branch(head.as_str(), Some(branch)) };
        lifecycle::create(&mut tx, repository.0, &Origin::TieDown(suite.to_owned()), new).await?;
        Ok(tx.commit().await?)
    }
}
