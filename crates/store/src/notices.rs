//! Notices of regressions on the default branch. Each is stored with the tasks that tell it, so none is lost.

use photofinish_core::api::{Notice, NoticeContent, NoticeKind, Step};
use photofinish_core::model::Sha;
use sqlx::PgConnection;

use crate::db::columns::{from_json, from_text, to_json};
use crate::{RepositoryId, Result, Store, Task, tasks};

const MOST_LISTED: i64 = 50;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Channel {
    GitHub,
    Webhook,
}

pub struct DueNotice {
    pub notice: Notice,
    /// For a recovery: where its regression was told on GitHub.
    pub regression_told: Option<Told>,
}

/// A place on GitHub.
#[derive(Clone, Copy)]
pub struct Told {
    pub number: i32,
    pub is_an_issue: bool,
}

impl Store {
    /// The losses that a bisection has ended on, or a person has confirmed, and that are still there and not told.
    ///
    /// A step waits for the other suites' bisections of its range, so that one notice tells all.
    pub async fn untold_steps(&self, repository: RepositoryId) -> Result<Vec<Step>> {
        let ids = sqlx::query_scalar!(
            "select p.id from steps p join series s on s.id = series_id join trends t using (series_id)
             left join bisections b on b.id = bisection_id
             where p.repository_id = $1 and decision in ('open', 'confirmed') and not is_told and recovered_sha is null and position >= 0
                 and (p.value_after > p.value_before) = (better = 'lower') and gated and standing = 'active'
                 and (decision = 'confirmed' or b.state in ('done', 'failed') and exists (select from findings where bisection_id = b.id))
                 and not exists (select from bisections where (repository_id, bad_sha) = ($1, b.bad_sha)
                                 and commits[1] = b.commits[1] and sought = 'regression' and state in ('queued', 'running'))
             order by position, p.id",
            repository.0,
        );
        self.steps_by_id(&ids.fetch_all(&self.pool).await?).await
    }

    /// Each regression comes with the steps that it explains. A commit that has a notice gets no second,
    /// though a notice of a range that ends there is rewritten once the commit is found guilty.
    pub async fn add_notices(&self, repository: RepositoryId, regressions: &[(NoticeContent, Vec<i64>)]) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        for (content, steps) in regressions {
            sqlx::query!(
                "with told as (
                     update steps set is_told = true where id = any($4)
                     returning series_id, position - coalesce(commits, 1) + 1 as first, position as last)
                 insert into notices as n (repository_id, sha, content, is_exact, places)
                 select $1, $2, $3, $5, coalesce(jsonb_agg(told), '[]') from told
                 on conflict (repository_id, sha) where regression_id is null do update set places = n.places || excluded.places,
                     content = case when $5 > n.is_exact then $3 else n.content end, is_exact = n.is_exact or $5,
                     is_due_on_github = n.is_due_on_github or $5 > n.is_exact and n.github_number is null",
                repository.0,
                content.commit.as_str(),
                to_json(content)?,
                steps,
                !content.suspects().is_empty(),
            )
            .execute(&mut *tx)
            .await?;
        }
        if add_recoveries(&mut tx, repository).await? || !regressions.is_empty() {
            tasks::enqueue(&mut tx, Task::TellGitHub(repository)).await?;
            tasks::enqueue(&mut tx, Task::TellWebhook(repository)).await?;
        }
        Ok(tx.commit().await?)
    }

    /// The newest, newest first.
    pub async fn notices(&self, repository: RepositoryId) -> Result<Vec<Notice>> {
        let ids = sqlx::query_scalar!(
            "select id from notices where repository_id = $1 order by id desc limit $2",
            repository.0,
            MOST_LISTED,
        );
        let all = self.notices_by_id(&ids.fetch_all(&self.pool).await?).await?;
        Ok(all.into_iter().map(|due| due.notice).collect())
    }

    /// The oldest notice that the channel has not had, so that a recovery never comes before its regression.
    pub async fn next_notice(&self, repository: RepositoryId, channel: Channel) -> Result<Option<DueNotice>> {
        let id = sqlx::query_scalar!(
            "select min(id) from notices where repository_id = $1 and case when $2 then is_due_on_github else is_due_at_webhook end",
            repository.0,
            channel == Channel::GitHub,
        );
        Ok(self.notices_by_id(id.fetch_one(&self.pool).await?.as_slice()).await?.pop())
    }

    /// The channel is done with the notice. The error says why it was not told.
    pub async fn finish_notice(
        &self,
        id: i64,
        channel: Channel,
        outcome: std::result::Result<Option<Told>, String>,
    ) -> Result<()> {
        let (told, problem) = (outcome.as_ref().ok().copied().flatten(), outcome.err());
        let statement = match channel {
            Channel::GitHub => sqlx::query!(
                "update notices set is_due_on_github = false, github_number = $2, is_an_issue = $3, github_problem = $4 where id = $1",
                id,
                told.map(|told| told.number),
                told.is_some_and(|told| told.is_an_issue),
                problem,
            ),
            Channel::Webhook => {
                sqlx::query!(
                    "update notices set is_due_at_webhook = false, webhook_problem = $2 where id = $1",
                    id,
                    problem
                )
            }
        };
        statement.execute(&self.pool).await?;
        Ok(())
    }

    async fn notices_by_id(&self, ids: &[i64]) -> Result<Vec<DueNotice>> {
        let rows = sqlx::query!(
            r#"select n.id, n.marker::text as "uuid!", n.regression_id, n.content, n.created_at, n.github_number, n.is_an_issue,
                   n.github_problem, n.webhook_problem, r.github_number as told_on, r.is_an_issue as "was_an_issue?"
               from notices n left join notices r on r.id = n.regression_id where n.id = any($1) order by n.id desc"#,
            ids,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                let notice = Notice {
                    id: row.id,
                    uuid: row.uuid,
                    kind: if row.regression_id.is_some() { NoticeKind::Recovery } else { NoticeKind::Regression },
                    created_at: row.created_at,
                    content: from_json(row.content)?,
                    github_number: row.github_number,
                    is_an_issue: row.is_an_issue,
                    problems: row.github_problem.into_iter().chain(row.webhook_problem).collect(),
                };
                let told = row.told_on.zip(row.was_an_issue).map(|(number, is_an_issue)| Told { number, is_an_issue });
                Ok(DueNotice { notice, regression_told: told })
            })
            .collect()
    }
}

/// Makes a notice for each regression whose steps have all been undone. False if there is none.
async fn add_recoveries(tx: &mut PgConnection, repository: RepositoryId) -> Result<bool> {
    let recovered = sqlx::query!(
        r#"select n.id, content, repair.sha as "sha!", repair.step as "step!" from notices n cross join lateral (
               select (array_agg(p.recovered_sha order by later.position desc))[1] as sha, min(p.id) as step
               from jsonb_to_recordset(places) as place (series_id bigint, first integer, last integer)
               join steps p on p.series_id = place.series_id and p.position between place.first and place.last
               join series s on s.id = p.series_id
               left join steps later on (later.series_id, later.sha) = (p.series_id, p.recovered_sha)
               where (p.value_after > p.value_before) = (better = 'lower') and p.decision <> 'dismissed' having bool_and(p.recovered_sha is not null)) repair
           where repository_id = $1 and regression_id is null and not exists (select from notices where regression_id = n.id)
           order by n.id"#,
        repository.0,
    );
    let recovered = recovered.fetch_all(&mut *tx).await?;
    for row in &recovered {
        let recovered_at: Sha = from_text(row.sha.clone())?;
        let page = format!("steps/{}", row.step);
        let content = NoticeContent { recovered_at: Some(recovered_at), page, ..from_json(row.content.clone())? };
        sqlx::query!(
            "insert into notices (repository_id, regression_id, sha, content) values ($1, $2, $3, $4) on conflict do nothing",
            repository.0,
            row.id,
            row.sha,
            to_json(content)?,
        )
        .execute(&mut *tx)
        .await?;
    }
    Ok(!recovered.is_empty())
}
