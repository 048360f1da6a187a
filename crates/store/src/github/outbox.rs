//! What to publish on GitHub. It is read just before posting, so it is never an old state.

use photofinish_core::config::GitHubConfig;
use photofinish_core::model::Sha;

use crate::db::columns::{from_json, from_text};
use crate::{ComparisonId, RepositoryId, Result, Store};

#[derive(Clone, Debug)]
pub struct Publication {
    pub repository: RepositoryId,
    pub sha: Sha,
    pub comparison: ComparisonId,
    /// `None` for a merge group.
    pub pull_request: Option<i32>,
    pub config: GitHubConfig,
    /// The comparison is not planned yet, and its commit has had no status, so it may turn out to need none.
    pub may_have_no_config: bool,
}

/// A pull request's one comment, and what it is to show.
pub struct OwnComment {
    pub id: Option<i64>,
    pub digest: Option<Vec<u8>>,
    /// The marker that identifies the comment. It is set before posting, so the comment may not exist.
    pub marker: Option<String>,
    pub comparison: ComparisonId,
    pub config: GitHubConfig,
}

impl Store {
    /// The newest comparison of `comparison`'s head commit, in each pull request that has had it and in the merge queue.
    pub async fn publications(&self, comparison: ComparisonId) -> Result<Vec<Publication>> {
        let rows = sqlx::query!(
            r#"select distinct on (p.id) c.repository_id, c.head_sha, c.id, p.number as "number?", coalesce(c.github, (select github from comparisons where repository_id = c.repository_id and github is not null
                                       and pull_request_id is not null order by id desc limit 1), '{}') as "github!",
                   c.state = 'queued' and c.base_sha is null and not exists (
                       select from comparisons where (repository_id, head_sha) = (c.repository_id, c.head_sha) and id < c.id
                           and idle is distinct from 'no_config') as "may_have_no_config!"
               from comparisons asked
               join comparisons c on c.repository_id = asked.repository_id and c.head_sha = asked.head_sha
               left join pull_requests p on p.id = c.pull_request_id
               where asked.id = $1 and (p.id is not null or c.is_merge_group) order by p.id, c.id desc"#,
            comparison.0,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(Publication {
                    repository: RepositoryId(row.repository_id),
                    sha: from_text(row.head_sha)?,
                    comparison: ComparisonId(row.id),
                    pull_request: row.number,
                    may_have_no_config: row.may_have_no_config,
                    config: from_json(row.github)?,
                })
            })
            .collect()
    }

    pub async fn own_comment(&self, repository: RepositoryId, number: i32) -> Result<Option<OwnComment>> {
        let row = sqlx::query!(
            r#"select comment_id, comment_digest, comment_marker::text, c.id,
                   coalesce((select github from comparisons where pull_request_id = p.id and github is not null order by id desc limit 1),
                            (select github from comparisons where repository_id = $1 and github is not null
                                 and pull_request_id is not null order by id desc limit 1), '{}')
                       as "github!"
               from pull_requests p join comparisons c on c.pull_request_id = p.id
               where p.repository_id = $1 and number = $2 order by c.id desc limit 1"#,
            repository.0,
            number,
        );
        let Some(row) = row.fetch_optional(&self.pool).await? else { return Ok(None) };
        Ok(Some(OwnComment {
            id: row.comment_id,
            digest: row.comment_digest,
            marker: row.comment_marker,
            comparison: ComparisonId(row.id),
            config: from_json(row.github)?,
        }))
    }

    /// Makes a marker and forgets any earlier comment. Nobody can guess it, so the first comment with it is ours.
    pub async fn new_comment_marker(&self, repository: RepositoryId, number: i32) -> Result<String> {
        let marker = sqlx::query_scalar!(
            r#"update pull_requests set comment_id = null, comment_digest = null, comment_marker = gen_random_uuid()
               where repository_id = $1 and number = $2 returning comment_marker::text as "marker!""#,
            repository.0,
            number,
        );
        Ok(marker.fetch_one(&self.pool).await?)
    }

    /// Records the comment's id and the digest of its text. With no digest, the next attempt rewrites the text.
    pub async fn save_comment(
        &self,
        repository: RepositoryId,
        number: i32,
        id: i64,
        digest: Option<&[u8]>,
    ) -> Result<()> {
        sqlx::query!(
            "update pull_requests set comment_id = $3, comment_digest = $4 where repository_id = $1 and number = $2",
            repository.0,
            number,
            id,
            digest,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }
}
