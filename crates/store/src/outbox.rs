//! What there is to tell GitHub about a commit, read at the moment of telling.

use photofinish_core::api::State;
use photofinish_core::gate::Gate;
use photofinish_core::ids::{RepoName, Sha};

use crate::columns::{from_optional_text, from_text};
use crate::{ComparisonId, Result, Store};

#[derive(Clone, Debug)]
pub struct Publication {
    pub repository: RepoName,
    pub sha: Sha,
    pub comparison: ComparisonId,
    pub pull_request: i32,
    /// Whether it is the newest comparison of its pull request.
    pub is_newest: bool,
    pub is_open: bool,
    pub state: State,
    pub gate: Option<Gate>,
    /// The headline, else why there is none.
    pub text: Option<String>,
}

impl Store {
    /// The newest comparison of `comparison`'s head commit, in each pull request that has had it.
    pub async fn publications(&self, comparison: ComparisonId) -> Result<Vec<Publication>> {
        let rows = sqlx::query!(
            r#"select distinct on (p.id) r.name, c.head_sha, c.id, p.number, p.closed, c.state, c.gate,
                   coalesce(c.headline, c.message) as text,
                   c.id = (select max(id) from comparisons where pull_request_id = p.id) as "is_newest!"
               from comparisons asked
               join comparisons c on c.repository_id = asked.repository_id and c.head_sha = asked.head_sha
               join pull_requests p on p.id = c.pull_request_id join repositories r on r.id = c.repository_id
               where asked.id = $1 order by p.id, c.id desc"#,
            comparison.0,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(Publication {
                    repository: from_text(row.name)?,
                    sha: from_text(row.head_sha)?,
                    comparison: ComparisonId(row.id),
                    pull_request: row.number,
                    is_newest: row.is_newest,
                    is_open: !row.closed,
                    state: from_text(row.state)?,
                    gate: from_optional_text(row.gate)?,
                    text: row.text,
                })
            })
            .collect()
    }
}
