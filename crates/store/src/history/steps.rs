//! Lists the steps that trend analysis has found, and stores the decisions on them.

use photofinish_core::api::{Decision, Figure, Series, Step};

use crate::db::columns::{from_optional_text, from_text, to_text};
use crate::results::runs;
use crate::{RepositoryId, Result, SeriesId, Store, StreamId, Task, tasks};

const PAGE_SIZE: usize = 100;

impl Store {
    /// A page of the steps in gated metrics of active benchmarks, and whether more follow. Pages count from 0.
    pub async fn steps(&self, repository: RepositoryId, decision: Decision, page: u32) -> Result<(Vec<Step>, bool)> {
        let ids = sqlx::query_scalar!(
            "select id from steps p where repository_id = $1 and decision = $2
                 and (select gated and standing = 'active' from trends join series s on s.id = series_id where s.id = p.series_id)
             order by committed_at desc, position desc, id desc limit $3 offset $4",
            repository.0,
            to_text(decision)?,
            PAGE_SIZE as i64 + 1,
            PAGE_SIZE as i64 * i64::from(page),
        );
        let ids = ids.fetch_all(&self.pool).await?;
        Ok((self.steps_by_id(&ids[..ids.len().min(PAGE_SIZE)]).await?, ids.len() > PAGE_SIZE))
    }

    pub async fn step(&self, repository: RepositoryId, id: i64) -> Result<Option<Step>> {
        let ids = sqlx::query_scalar!("select id from steps where (repository_id, id) = ($1, $2)", repository.0, id);
        Ok(self.steps_by_id(&ids.fetch_all(&self.pool).await?).await?.pop())
    }

    /// The position of the commit before the series' oldest open step.
    pub async fn start_of_open_steps(&self, stream: StreamId, series: SeriesId) -> Result<Option<i32>> {
        let start = sqlx::query_scalar!(
            "select max(position) from stream_runs where stream_id = $1
                 and position < (select min(position) from steps where series_id = $2 and decision = 'open')",
            stream.0,
            series.0,
        );
        Ok(start.fetch_one(&self.pool).await?)
    }

    /// The series' steps from the position `first` on, newest first.
    pub async fn steps_of(&self, series: SeriesId, first: i32) -> Result<Vec<Step>> {
        let ids = sqlx::query_scalar!(
            "select id from steps where series_id = $1 and position >= $2 order by position desc",
            series.0,
            first,
        );
        self.steps_by_id(&ids.fetch_all(&self.pool).await?).await
    }

    pub(crate) async fn steps_by_id(&self, ids: &[i64]) -> Result<Vec<Step>> {
        let rows = sqlx::query!(
            r#"select p.id, series_id, p.sha, p.committed_at, value_before, value_after, comparison, decision,
                   previous_sha, commits, recovered_sha, search_to is distinct from p.sha as "is_estimate!",
                   (select subject from commits where repository_id = p.repository_id and sha = p.sha) as subject
               from unnest($1::bigint[]) with ordinality as listed (id, place) join steps p on p.id = listed.id order by place"#,
            ids,
        );
        let rows = rows.fetch_all(&self.pool).await?;
        let all = self.series_by_id(&rows.iter().map(|row| row.series_id).collect::<Vec<_>>()).await?;
        let mut bisections = self.bisections_of_steps(ids).await?;
        (rows.into_iter().zip(all))
            .map(|(row, series)| {
                Ok(Step {
                    id: row.id,
                    commit: from_text(row.sha)?,
                    previous: from_optional_text(row.previous_sha)?,
                    commits: row.commits,
                    is_estimate: row.is_estimate,
                    bisection: bisections.remove(&row.id),
                    recovered_at: from_optional_text(row.recovered_sha)?,
                    subject: row.subject,
                    committed_at: row.committed_at,
                    before: row.value_before,
                    after: row.value_after,
                    change: Figure::new(series.better.speedup(row.value_before, row.value_after), &series.unit),
                    decision: from_text(row.decision)?,
                    comparison: row.comparison,
                    series,
                })
            })
            .collect()
    }

    /// In the order of `ids`.
    pub(super) async fn series_by_id(&self, ids: &[i64]) -> Result<Vec<Series>> {
        let rows = sqlx::query!(
            "select suite, benchmark, metric, unit, better, cpu, cores, gpu
             from unnest($1::bigint[]) with ordinality as listed (id, place) join series s using (id)
             join testbeds t on t.id = testbed_id order by place",
            ids,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                let (better, testbed) =
                    (from_text(row.better)?, runs::testbed(row.cpu, row.cores, row.gpu).to_string());
                Ok(Series {
                    suite: row.suite,
                    name: row.benchmark,
                    metric: row.metric,
                    unit: row.unit,
                    better,
                    testbed,
                })
            })
            .collect()
    }

    /// False if the repository has no such step.
    pub async fn decide_step(&self, repository: RepositoryId, id: i64, decision: Decision) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let series = sqlx::query_scalar!(
            "update steps set decision = $3 where repository_id = $1 and id = $2 returning series_id",
            repository.0,
            id,
            to_text(decision)?,
        );
        let Some(series) = series.fetch_optional(&mut *tx).await? else { return Ok(false) };
        // The trend says whether its change is a dismissed one, and a confirmed one may be due a notice.
        sqlx::query!(
            "update streams set stale_from = coalesce(stale_from, $2), revision = revision + 1
             where id = (select stream_id from trends where series_id = $1)",
            series,
            i32::MAX,
        )
        .execute(&mut *tx)
        .await?;
        tasks::enqueue(&mut tx, Task::Index(repository)).await?;
        tx.commit().await?;
        Ok(true)
    }
}
