//! Comparisons of two commits that a user has chosen, and the lookup of commits by prefix or name.

use std::collections::HashSet;

use photofinish_core::comparison::{Origin, Revision};
use photofinish_core::model::Sha;

use super::lifecycle::{self, NewComparison};
use crate::db::columns::{from_optional_text, from_text};
use crate::{ComparisonId, RepositoryId, Result, Store, repositories};

const MOST_REFS_LISTED: i64 = 500;

pub struct NamedRef {
    pub name: String,
    pub is_tag: bool,
}

impl Store {
    /// Up to two known commits that start with these digits, which are in lower case.
    pub async fn commits_starting(&self, repository: RepositoryId, start: &str) -> Result<Vec<Sha>> {
        let found = sqlx::query_scalar!(
            r#"select sha as "sha!" from runs where repository_id = $1 and sha >= $2 and sha < $3
               union select sha from commits where repository_id = $1 and sha >= $2 and sha < $3
               union select head_sha from comparisons where repository_id = $1 and head_sha >= $2 and head_sha < $3
               union select base_sha from comparisons where repository_id = $1 and base_sha >= $2 and base_sha < $3
               limit 2"#,
            repository.0,
            start,
            format!("{start}g"),
        );
        found.fetch_all(&self.pool).await?.into_iter().map(from_text).collect()
    }

    /// The commit of a branch or tag at the last indexing. A branch that git lacks resolves to its last upload.
    pub async fn named_commit(&self, repository: RepositoryId, name: &str) -> Result<Option<Sha>> {
        let found = sqlx::query_scalar!(
            "select coalesce(
                 (select sha from refs where repository_id = $1 and name = $2),
                 (select sha from runs where repository_id = $1 and branch = $2 and pull_request is null
                  order by created_at desc limit 1))",
            repository.0,
            name,
        );
        from_optional_text(found.fetch_one(&self.pool).await?)
    }

    /// The default branch, and then the tags: those on that branch first, from the newest.
    pub async fn ref_names(&self, repository: RepositoryId) -> Result<Vec<NamedRef>> {
        let refs = sqlx::query_as!(
            NamedRef,
            "select f.name, is_tag from refs f join repositories r on r.id = repository_id
             where repository_id = $1 and (is_tag or f.name = default_branch)
             order by is_tag, position desc nulls last, f.name desc limit $2",
            repository.0,
            MOST_REFS_LISTED,
        );
        Ok(refs.fetch_all(&self.pool).await?)
    }

    /// A pair that is being measured already is not queued again.
    pub async fn request_comparisons(
        &self,
        repository: RepositoryId,
        pairs: &[[Revision; 2]],
        origin: Origin,
    ) -> Result<Vec<ComparisonId>> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        let mut ids = Vec::new();
        for [base, head] in pairs {
            let known = sqlx::query_scalar!(
                "select max(id) from comparisons
                 where repository_id = $1 and base_hint_sha = $2 and head_sha = $3 and (requested = 'backfill') = $4
                     and state = 'queued' and scheduled_suite is null and only_suite is null and not is_merge_group",
                repository.0,
                base.sha.as_str(),
                head.sha.as_str(),
                origin == Origin::Backfill,
            );
            let (base_hint, base_branch) = (Some(base.sha.as_str()), base.label.as_deref());
            let new = NewComparison {
                base_hint,
                base_branch,
                ..NewComparison::on_branch(head.sha.as_str(), head.label.as_deref())
            };
            ids.push(match known.fetch_one(&mut *tx).await? {
                Some(id) => ComparisonId(id),
                None => lifecycle::create(&mut tx, repository.0, &origin, new).await?,
            });
        }
        tx.commit().await?;
        Ok(ids)
    }

    /// The base and head of each comparison that links two commits of the history, or will once it has run.
    pub async fn linked_pairs(&self, repository: RepositoryId) -> Result<HashSet<(String, String)>> {
        let rows = sqlx::query!(
            r#"select coalesce(base_sha, base_hint_sha, previous_sha, '') as "base!", head_sha from comparisons c
               where repository_id = $1 and pull_request_id is null and not from_upload and scheduled_suite is null and only_suite is null
                   and (state = 'queued' or state = 'done' and exists (select from jobs where comparison_id = c.id))"#,
            repository.0,
        );
        Ok(rows.fetch_all(&self.pool).await?.into_iter().map(|row| (row.base, row.head_sha)).collect())
    }

    /// The median time that runners spent on each of the last 20 comparisons.
    pub async fn usual_seconds(&self, repository: RepositoryId) -> Result<Option<f64>> {
        let seconds = sqlx::query_scalar!(
            "select percentile_cont(0.5) within group (order by seconds) from (
                 select sum(extract(epoch from j.finished_at - j.started_at))::float8 as seconds
                 from comparisons c join jobs j on j.comparison_id = c.id
                 where c.repository_id = $1 and c.state = 'done' and j.started_at is not null and profiled_row is null
                     and only_suite is null
                 group by c.id order by c.id desc limit 20) as recent",
            repository.0,
        );
        Ok(seconds.fetch_one(&self.pool).await?)
    }
}
