//! Starts bisections, and lists the steps that call for one.

use std::collections::BTreeSet;

use photofinish_core::model::{Better, Sha};
use photofinish_core::planning::SuitePlan;
use photofinish_core::stats::verdict::Status;

use crate::db::columns::{from_text, to_json, to_text};
use crate::db::stored::StoredPlan;
use crate::{BisectionId, RepositoryId, Result, Store, Task, repositories, tasks};

pub struct NewBisection<'a> {
    pub plan: &'a SuitePlan,
    pub sought: Status,
    /// From the good commit to the bad one.
    pub commits: &'a [Sha],
    pub benchmarks: BTreeSet<String>,
    pub pull_request: Option<i32>,
    /// The steps that it is to explain.
    pub steps: Vec<i64>,
    pub is_requested: bool,
}

pub struct UnexplainedStep {
    pub id: i64,
    pub suite: String,
    pub name: String,
    pub sought: Status,
    /// The ends of the range to search.
    pub ends: [Sha; 2],
    /// The suites that have measured a benchmark of this name.
    pub suites_with_it: Vec<String>,
}

impl Store {
    /// The steps of the last `days` that nobody has dismissed and nothing has undone, and that have no bisection.
    pub async fn unexplained_steps(&self, repository: RepositoryId, days: i32) -> Result<Vec<UnexplainedStep>> {
        let ids = sqlx::query_scalar!(
            "select p.id from steps p join series s on s.id = series_id join trends t using (series_id)
             where p.repository_id = $1 and decision in ('open', 'confirmed') and committed_at > now() - make_interval(days => $2)
                 and bisection_id is null and recovered_sha is null and not is_told and gated and standing = 'active'",
            repository.0,
            days,
        );
        self.as_unexplained(&ids.fetch_all(&self.pool).await?).await
    }

    /// The step, and the others of its suite, range and direction that one bisection can explain with it.
    pub async fn step_and_its_like(&self, repository: RepositoryId, id: i64) -> Result<Vec<UnexplainedStep>> {
        let ids = sqlx::query_scalar!(
            "select o.id from steps p join series s on s.id = p.series_id
             join steps o on (o.repository_id, o.search_from, o.search_to) = ($1, p.search_from, p.search_to)
             join series so on so.id = o.series_id and so.suite = s.suite join trends t on t.series_id = so.id
             where (p.repository_id, p.id) = ($1, $2)
                 and ((o.value_after > o.value_before) = (so.better = 'lower')) = ((p.value_after > p.value_before) = (s.better = 'lower'))
                 and (o.id = p.id or o.bisection_id is not distinct from p.bisection_id and o.decision <> 'dismissed'
                      and gated and so.standing = 'active')",
            repository.0,
            id,
        );
        self.as_unexplained(&ids.fetch_all(&self.pool).await?).await
    }

    /// Newest first.
    async fn as_unexplained(&self, ids: &[i64]) -> Result<Vec<UnexplainedStep>> {
        let rows = sqlx::query!(
            r#"select p.id, suite, benchmark, better, value_before, value_after,
                   search_from as "search_from!", search_to as "search_to!",
                   array(select distinct suite from series where repository_id = p.repository_id and md5(benchmark) = md5(s.benchmark))
                       as "suites!"
               from steps p join series s on s.id = series_id
               where p.id = any($1) and num_nulls(search_from, search_to) = 0 order by position desc, p.id"#,
            ids,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                let is_worse = from_text::<Better>(row.better)?.is_worse(row.value_before, row.value_after);
                Ok(UnexplainedStep {
                    id: row.id,
                    suite: row.suite,
                    name: row.benchmark,
                    sought: if is_worse { Status::Regression } else { Status::Improvement },
                    ends: [from_text(row.search_from)?, from_text(row.search_to)?],
                    suites_with_it: row.suites,
                })
            })
            .collect()
    }

    /// Lets an open bisection go on whatever the budget.
    pub async fn request_bisection(&self, repository: RepositoryId, id: BisectionId) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        sqlx::query!("update bisections set is_requested = true where id = $1", id.0).execute(&mut *tx).await?;
        tasks::enqueue(&mut tx, Task::Bisect(repository)).await?;
        Ok(tx.commit().await?)
    }

    /// A bisection that is open and covers the same is not started again.
    pub async fn start_bisection(&self, repository: RepositoryId, new: &NewBisection<'_>) -> Result<BisectionId> {
        let mut tx = self.pool.begin().await?;
        repositories::lock(&mut tx, repository).await?;
        let id = sqlx::query_scalar!(
            r#"with known as (
                   update bisections set is_requested = is_requested or $7
                   where repository_id = $1 and state in ('queued', 'running') and plan -> 'name' = $2::jsonb -> 'name'
                       and sought = $3 and commits = $4 and benchmarks @> $5 returning id),
               added as (
                   insert into bisections (repository_id, plan, sought, commits, bad_sha, benchmarks, pull_request, is_requested)
                   select $1, $2, $3, $4, $4[cardinality($4)], $5, $6, $7 where not exists (select from known) returning id)
               select id as "id!" from known union all select id from added limit 1"#,
            repository.0,
            to_json(StoredPlan::from(new.plan))?,
            to_text(new.sought)?,
            &new.commits.iter().map(Sha::to_string).collect::<Vec<_>>(),
            &new.benchmarks.iter().cloned().collect::<Vec<_>>(),
            new.pull_request,
            new.is_requested,
        );
        let id = id.fetch_one(&mut *tx).await?;
        sqlx::query!("update steps set bisection_id = $1, is_told = false where id = any($2)", id, &new.steps)
            .execute(&mut *tx)
            .await?;
        tasks::enqueue(&mut tx, Task::Bisect(repository)).await?;
        tx.commit().await?;
        Ok(BisectionId(id))
    }
}
