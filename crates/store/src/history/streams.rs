//! What the indexer reads, and the order that it gives a repository's runs along the default branch.

use std::collections::HashMap;

use chrono::{DateTime, Utc};
use photofinish_core::model::{Commit, Ref, Run, Sha};
use photofinish_core::planning::SideConfig;
use serde::Serialize;
use serde_json::json;
use sqlx::types::Json;

use crate::comparisons::plan_input;
use crate::db::columns::{from_json, from_optional_text, from_stored_config, from_text};
use crate::{RepositoryId, Result, Store, StreamId, Task, tasks};

/// What is needed to read a repository in git: its fallback config and the name of its default branch.
pub struct GitSource {
    pub fallback_config: SideConfig,
    /// The default branch, as the last push named it.
    pub delivered_branch: Option<String>,
    /// The default branch, as the last indexing found it.
    pub known_branch: Option<String>,
}

/// A run that no pull request made.
pub struct Candidate {
    pub run: i64,
    pub commit: Sha,
    pub branch: Option<String>,
    pub measured_at: DateTime<Utc>,
    /// `base` and `comparison` are set only for the head run of a job.
    pub base: Option<Sha>,
    pub comparison: Option<i64>,
    pub is_of_a_job: bool,
    /// The run came from an import: its commit has had no push and no upload.
    pub is_imported: bool,
}

/// A run in its place in the history.
#[derive(Clone, Debug, Serialize)]
pub struct PlacedRun {
    pub position: i32,
    pub run_id: i64,
    pub sha: Sha,
    pub committed_at: DateTime<Utc>,
    pub base_position: Option<i32>,
    pub comparison_id: Option<i64>,
    pub note: Option<String>,
    pub is_of_a_job: bool,
}

impl PlacedRun {
    /// The page that best explains the run, relative to the repository's path.
    pub fn page(&self, previous: Option<&Self>) -> String {
        match (self.comparison_id, previous) {
            (Some(id), _) => format!("comparisons/{id}"),
            (None, Some(previous)) => format!("compare/{}...{}", previous.sha, self.sha),
            (None, None) => format!("runs/{}", self.run_id),
        }
    }
}

/// A run whose system or packages differ from the previous run's. Each side is a system and a `Run` of packages only.
pub struct EnvironmentChange {
    pub run: i64,
    pub before: (String, Run),
    pub after: (String, Run),
}

impl Store {
    pub async fn git_source(&self, repository: RepositoryId) -> Result<GitSource> {
        let source = sqlx::query!(
            "select fallback_config, default_branch as known_branch,
                 (select head_branch from comparisons
                  where repository_id = $1 and pull_request_id is null and not from_upload and requested is null
                  order by id desc limit 1) as delivered_branch
             from repositories where id = $1",
            repository.0,
        );
        let row = source.fetch_one(&self.pool).await?;
        let fallback_config = from_stored_config(row.fallback_config);
        Ok(GitSource { fallback_config, delivered_branch: row.delivered_branch, known_branch: row.known_branch })
    }

    /// Queues an indexing. Any visitor can cause this, so it happens once a minute at most.
    pub async fn index_if_old(&self, repository: RepositoryId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let old = sqlx::query!(
            "update repositories set surveyed_at = now()
             where id = $1 and coalesce(surveyed_at < now() - interval '1 minute', true)",
            repository.0,
        );
        if old.execute(&mut *tx).await?.rows_affected() > 0 {
            tasks::enqueue(&mut tx, Task::Index(repository)).await?;
        }
        Ok(tx.commit().await?)
    }

    pub async fn save_refs(
        &self,
        repository: RepositoryId,
        default_branch: Option<&str>,
        refs: &[Ref],
        positions: &HashMap<Sha, i32>,
    ) -> Result<()> {
        let row = |one: &Ref| json!({"name": one.name, "is_tag": one.is_tag, "sha": one.commit, "position": positions.get(&one.commit)});
        // A longer name does not fit an index entry.
        let refs: serde_json::Value = refs.iter().filter(|one| one.name.len() <= 1000).map(row).collect();
        let mut tx = self.pool.begin().await?;
        sqlx::query!(
            "update repositories set default_branch = $2, surveyed_at = now() where id = $1",
            repository.0,
            default_branch,
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!(
            "with listed as (
                 select distinct on (name) * from jsonb_to_recordset($2) as l (name text, is_tag boolean, sha text, position integer)
                 order by name, is_tag desc),
             gone as (delete from refs where repository_id = $1 and name not in (select name from listed))
             insert into refs select $1, name, is_tag, sha, position from listed
             on conflict (repository_id, name) do update
                 set (is_tag, sha, position) = (excluded.is_tag, excluded.sha, excluded.position)
                 where (refs.is_tag, refs.sha, refs.position) is distinct from (excluded.is_tag, excluded.sha, excluded.position)",
            repository.0,
            refs,
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// Adds any new streams, and lists them all, each with whether it is in git's order.
    pub async fn streams_to_index(&self, repository: RepositoryId) -> Result<Vec<(StreamId, bool)>> {
        sqlx::query!(
            "insert into streams (repository_id, testbed_id, suite)
             select distinct repository_id, testbed_id, suite from placed_runs where repository_id = $1 and pull_request is null
             on conflict do nothing",
            repository.0,
        )
        .execute(&self.pool)
        .await?;
        let rows =
            sqlx::query!("select id, in_git_order from streams where repository_id = $1 order by id", repository.0);
        Ok(rows.fetch_all(&self.pool).await?.into_iter().map(|row| (StreamId(row.id), row.in_git_order)).collect())
    }

    /// The stream's runs outside pull requests, in the order of measuring.
    pub async fn candidates(&self, stream: StreamId) -> Result<Vec<Candidate>> {
        let rows = sqlx::query!(
            r#"select r.id as "id!", sha as "sha!", branch, created_at as "created_at!",
                   (select sha from runs where r.side = 'head' and job_id = r.job_id and side = 'base') as base,
                   case side when 'head' then comparison_id end as comparison, job_id is not null as "is_of_a_job!",
                   job_id is null and not exists (
                       select from comparisons where (repository_id, head_sha) = (s.repository_id, r.sha) and pull_request_id is null)
                       as "is_imported!"
               from streams s join placed_runs r using (repository_id, testbed_id, suite)
               where s.id = $1 and pull_request is null order by created_at, r.id"#,
            stream.0,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(Candidate {
                    run: row.id,
                    commit: from_text(row.sha)?,
                    branch: row.branch,
                    measured_at: row.created_at,
                    base: from_optional_text(row.base)?,
                    comparison: row.comparison,
                    is_of_a_job: row.is_of_a_job,
                    is_imported: row.is_imported,
                })
            })
            .collect()
    }

    /// The stream's placed runs from the position `first` on, in order.
    pub async fn stream_runs(&self, stream: StreamId, first: i32) -> Result<Vec<PlacedRun>> {
        let rows = sqlx::query!(
            r#"select position, run_id, sha, committed_at, base_position, comparison_id, note,
                   (select job_id from runs where id = run_id) is not null as "is_of_a_job!"
               from stream_runs where stream_id = $1 and position >= $2 order by position, run_id"#,
            stream.0,
            first,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(PlacedRun {
                    position: row.position,
                    run_id: row.run_id,
                    sha: from_text(row.sha)?,
                    committed_at: row.committed_at,
                    base_position: row.base_position,
                    comparison_id: row.comparison_id,
                    note: row.note,
                    is_of_a_job: row.is_of_a_job,
                })
            })
            .collect()
    }

    /// The changes between neighbours in `runs`. Base runs, failed runs and runs with no such data are skipped.
    /// A job's run is not compared with an imported one, which describes its system in another way.
    pub async fn environment_changes(&self, runs: &[i64]) -> Result<Vec<EnvironmentChange>> {
        let rows = sqlx::query!(
            r#"select id as "id!", system as "system!", packages as "packages!",
                   old_system as "old_system!", old_packages as "old_packages!"
               from (select id, system, packages, lag(system) over w as old_system, lag(packages) over w as old_packages
                     from unnest($1::bigint[]) with ordinality as listed (id, place) join runs using (id)
                     where side = 'head' and problem is null and (system <> '' or packages <> '{}')
                     window w as (partition by job_id is null order by place)) as neighbours
               where (system, packages) <> (old_system, old_packages)"#,
            runs,
        );
        let with = |packages| Ok::<_, crate::StoreError>(Run { packages: from_json(packages)?, ..Run::default() });
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                let (before, after) = ((row.old_system, with(row.old_packages)?), (row.system, with(row.packages)?));
                Ok(EnvironmentChange { run: row.id, before, after })
            })
            .collect()
    }

    /// Replaces the stream's placed runs from the position `first` on, and marks its trends as stale from there.
    pub async fn place_runs(
        &self,
        stream: StreamId,
        in_git_order: bool,
        first: i32,
        runs: &[PlacedRun],
        commits: &[Commit],
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        let repository = sqlx::query_scalar!(
            "update streams set in_git_order = $2, stale_from = least(stale_from, $3) where id = $1 returning repository_id",
            stream.0,
            in_git_order,
            first,
        );
        let repository = repository.fetch_one(&mut *tx).await?;
        sqlx::query!("delete from stream_runs where stream_id = $1 and position >= $2", stream.0, first)
            .execute(&mut *tx)
            .await?;
        sqlx::query!(
            "insert into stream_runs select $1, r.* from jsonb_to_recordset($2) as r (
                 position integer, run_id bigint, sha text, committed_at timestamptz, base_position integer,
                 comparison_id bigint, note text)",
            stream.0,
            Json(runs) as _,
        )
        .execute(&mut *tx)
        .await?;
        sqlx::query!(
            "update streams set newest_commit_at = (select max(committed_at) from stream_runs where stream_id = $1) where id = $1",
            stream.0,
        )
        .execute(&mut *tx)
        .await?;
        plan_input::save_commits(&mut tx, repository, commits).await?;
        Ok(tx.commit().await?)
    }
}
