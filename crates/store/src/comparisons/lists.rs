//! A repository's pull requests and pushes, a page at a time.

use photofinish_core::api::{ComparisonSummary, RepositoryOverview};
use photofinish_core::comparison::Revision;

use super::provenance;
use crate::db::columns::{from_optional_text, from_text};
use crate::{Repository, Result, Store};

const PAGE_SIZE: usize = 50;

impl Store {
    /// Pages count from 1.
    pub async fn overview(&self, repository: &Repository, page: u32) -> Result<RepositoryOverview> {
        let mut pull_requests = self.summaries(repository, true, page).await?;
        let mut history = self.summaries(repository, false, page).await?;
        let has_more = pull_requests.len().max(history.len()) > PAGE_SIZE;
        pull_requests.truncate(PAGE_SIZE);
        history.truncate(PAGE_SIZE);
        let own = sqlx::query!(
            r#"select has_config, is_removed, installation_id is not null as "is_installed!" from repositories where id = $1"#,
            repository.id.0,
        );
        let own = own.fetch_one(&self.pool).await?;
        Ok(RepositoryOverview {
            has_config: own.has_config,
            is_installed: own.is_installed,
            is_removed: own.is_removed,
            name: repository.name.clone(),
            public: repository.public,
            pull_requests,
            history,
            next_page: has_more.then(|| page.max(1).saturating_add(1)),
            health: if page <= 1 { Some(self.health(repository.id).await?) } else { None },
        })
    }

    /// The newest comparison of each pull request or pushed commit. An extra row shows that another page follows.
    async fn summaries(
        &self,
        repository: &Repository,
        of_pull_requests: bool,
        page: u32,
    ) -> Result<Vec<ComparisonSummary>> {
        let (limit, offset) = (PAGE_SIZE as i64 + 1, PAGE_SIZE as i64 * i64::from(page.saturating_sub(1)));
        let ids = if of_pull_requests {
            let newest = sqlx::query_scalar!(
                r#"select newest as "id!" from pull_requests p
                   cross join lateral (select max(id) as newest from comparisons where pull_request_id = p.id) c
                   where repository_id = $1 and newest is not null order by closed, newest desc limit $2 offset $3"#,
                repository.id.0,
                limit,
                offset,
            );
            newest.fetch_all(&self.pool).await?
        } else {
            let newest = sqlx::query_scalar!(
                "select id from comparisons c where repository_id = $1 and pull_request_id is null and requested is null
                     and id = (select max(id + 0) from comparisons
                               where repository_id = $1 and head_sha = c.head_sha and pull_request_id is null and requested is null)
                 order by id desc limit $2 offset $3",
                repository.id.0,
                limit,
                offset,
            );
            newest.fetch_all(&self.pool).await?
        };
        let rows = sqlx::query!(
            r#"select c.id, p.number as "number?", coalesce(p.title, k.subject, '') as "title!", coalesce(p.author, k.author) as author,
                   coalesce(p.closed, false) as "closed!", c.head_sha, c.head_branch, c.gate, c.created_at, c.is_acknowledged,
                   case when c.gate is null and c.state in ('done', 'failed') then c.idle end as idle,
                   coalesce(c.headline, c.message) as headline,
                   case when exists (select from jobs where comparison_id = c.id and state = 'running' and profiled_row is null)
                        then 'running' else c.state end as "state!"
               from comparisons c left join pull_requests p on p.id = c.pull_request_id
               left join commits k on p.id is null and k.repository_id = c.repository_id and k.sha = c.head_sha
               where c.id = any($1) order by coalesce(p.closed, false), c.id desc"#,
            &ids,
        );
        let mut last_verdicts = provenance::last_verdicts(&mut *self.pool.acquire().await?, &ids).await?;
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(ComparisonSummary {
                    id: row.id,
                    number: row.number,
                    title: row.title,
                    author: row.author,
                    closed: row.closed,
                    head: Revision::new(from_text(row.head_sha)?, row.head_branch),
                    state: from_text(row.state)?,
                    gate: from_optional_text(row.gate)?,
                    is_acknowledged: row.is_acknowledged,
                    idle: from_optional_text(row.idle)?,
                    headline: row.headline,
                    created_at: row.created_at,
                    last_verdict: last_verdicts.remove(&row.id),
                })
            })
            .collect()
    }
}
