//! What the pages show of bisections.

use photofinish_core::api::{Bisection, BisectionComparison, BisectionSummary};
use sqlx::PgConnection;

use crate::db::columns::from_text;
use crate::{BisectionId, ComparisonId, RepositoryId, Result, Store};

const MOST_LISTED: i64 = 100;

impl Store {
    /// The newest, newest first.
    pub async fn bisections(&self, repository: RepositoryId) -> Result<Vec<BisectionSummary>> {
        let ids = sqlx::query_scalar!(
            "select id from bisections where repository_id = $1 order by id desc limit $2",
            repository.0,
            MOST_LISTED,
        );
        let ids = ids.fetch_all(&self.pool).await?;
        by_id(&mut *self.pool.acquire().await?, repository.0, &ids).await
    }

    pub async fn bisection(&self, repository: RepositoryId, id: BisectionId) -> Result<Option<Bisection>> {
        let Some(summary) = by_id(&mut *self.pool.acquire().await?, repository.0, &[id.0]).await?.pop() else {
            return Ok(None);
        };
        let rows = sqlx::query!(
            r#"select id, base_hint_sha as "base!", head_sha, coalesce(headline, message) as headline,
                   (select subject from commits where (repository_id, sha) = (c.repository_id, head_sha)) as subject,
                   case when exists (select from jobs where comparison_id = c.id and state = 'running' and profiled_row is null)
                        then 'running' else state end as "state!"
               from comparisons c where bisection_id = $1 order by id"#,
            id.0,
        );
        let comparisons = (rows.fetch_all(&self.pool).await?.into_iter()).map(|row| {
            let (base, head, state) = (from_text(row.base)?, from_text(row.head_sha)?, from_text(row.state)?);
            Ok(BisectionComparison { id: row.id, base, head, subject: row.subject, state, headline: row.headline })
        });
        let comparisons = comparisons.collect::<Result<_>>()?;
        Ok(Some(Bisection { summary, findings: self.findings(id).await?, comparisons }))
    }
}

/// The bisections whose bad commit is the comparison's head, unless the comparison is itself part of one.
pub(crate) async fn ending_at_head_of(
    connection: &mut PgConnection,
    id: ComparisonId,
) -> Result<Vec<BisectionSummary>> {
    let found = sqlx::query!(
        "select b.repository_id, b.id from comparisons c join bisections b on (b.repository_id, bad_sha) = (c.repository_id, head_sha)
         where c.id = $1 and c.bisection_id is null order by b.id desc limit 10",
        id.0,
    );
    let found = found.fetch_all(&mut *connection).await?;
    let Some(repository) = found.first().map(|row| row.repository_id) else { return Ok(Vec::new()) };
    by_id(connection, repository, &found.iter().map(|row| row.id).collect::<Vec<_>>()).await
}

async fn by_id(connection: &mut PgConnection, repository: i64, ids: &[i64]) -> Result<Vec<BisectionSummary>> {
    let rows = sqlx::query!(
        r#"select id, plan ->> 'name' as "suite!", sought, commits[1] as "good!", bad_sha, cardinality(commits) - 1 as "commits!",
               pull_request, state, message, created_at
           from bisections where repository_id = $1 and id = any($2) order by id desc"#,
        repository,
        ids,
    );
    (rows.fetch_all(connection).await?.into_iter())
        .map(|row| {
            Ok(BisectionSummary {
                id: row.id,
                suite: row.suite,
                sought: from_text(row.sought)?,
                good: from_text(row.good)?,
                bad: from_text(row.bad_sha)?,
                commits: row.commits,
                pull_request: row.pull_request,
                state: from_text(row.state)?,
                message: row.message,
                created_at: row.created_at,
            })
        })
        .collect()
}
