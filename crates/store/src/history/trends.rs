//! What the trend pages read, and what their buttons write.

use std::collections::{HashMap, HashSet};

use chrono::{DateTime, Utc};
use photofinish_core::api::{Drift, Figure, RecentValue, Series, SetStanding, Tag, Trend, Trends};
use photofinish_core::comparison::Gate;
use photofinish_core::model::Sha;

use crate::db::columns::{from_optional_text, from_text, to_text};
use crate::results::runs;
use crate::{RepositoryId, Result, SeriesId, Store, StreamId};

const PAGE_SIZE: usize = 100;

/// An unset field selects everything, except that ungated metrics and archived benchmarks must be asked for.
#[derive(Default)]
pub struct TrendFilter<'a> {
    pub name: Option<&'a str>,
    /// A part of the name.
    pub search: Option<&'a str>,
    pub suite: Option<&'a str>,
    pub testbed: Option<&'a str>,
    pub metric: Option<&'a str>,
    pub archived: bool,
    pub drifting: bool,
    /// Counts from 0.
    pub page: u32,
}

pub struct StoredTrend {
    pub trend: Trend,
    pub series: SeriesId,
    pub stream: StreamId,
    pub gated: bool,
    pub in_git_order: bool,
    /// The position of the first of its recent values.
    pub recent_start: i32,
}

impl Store {
    pub async fn trends(&self, repository: RepositoryId, filter: &TrendFilter<'_>) -> Result<Trends> {
        let state = sqlx::query!(
            r#"select default_branch, t.key is not null and t.last_error is null as "updating!",
                   t.last_error is not null as "failed!",
                   array(select distinct suite from streams where repository_id = $1 order by 1) as "suites!",
                   array(select distinct metric from series where repository_id = $1 order by 1) as "metrics!"
               from repositories r left join tasks t on t.kind = 'survey' and t.key = r.id::text where r.id = $1"#,
            repository.0,
        );
        let state = state.fetch_one(&self.pool).await?;
        let found = self.stored_trends(repository, filter).await?;
        Ok(Trends {
            branch: state.default_branch,
            updating: state.updating,
            git_failed: state.failed,
            suites: state.suites,
            testbeds: self.testbeds(repository).await?.into_iter().map(|(_, name)| name).collect(),
            metrics: state.metrics,
            next_page: (found.len() > PAGE_SIZE).then(|| filter.page.saturating_add(2)),
            benchmarks: found.into_iter().take(PAGE_SIZE).map(|stored| stored.trend).collect(),
        })
    }

    async fn testbeds(&self, repository: RepositoryId) -> Result<Vec<(i64, String)>> {
        let rows = sqlx::query!(
            "select id, cpu, cores, gpu from testbeds
             where id in (select testbed_id from streams where repository_id = $1) order by cpu, cores, gpu",
            repository.0,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows.map(|row| (row.id, runs::testbed(row.cpu, row.cores, row.gpu).to_string())).collect())
    }

    /// A page of trends and one more, to show that a page follows. With a name: all that benchmark's, newest first.
    pub async fn stored_trends(&self, repository: RepositoryId, filter: &TrendFilter<'_>) -> Result<Vec<StoredTrend>> {
        let mut testbeds = self.testbeds(repository).await?;
        testbeds.retain(|(_, name)| filter.testbed.is_none_or(|wanted| wanted == name));
        let testbeds: HashMap<i64, String> = testbeds.into_iter().collect();
        let rows = sqlx::query!(
            "select s.id, stream_id, in_git_order, s.testbed_id, s.suite, benchmark, metric, unit, better, standing, gated,
                 recent_values, recent_positions, speedup, is_clear, is_dismissed, drift, drift_commits, value_before, value_after, absence
             from series s join trends t on t.series_id = s.id join streams m on m.id = stream_id
             cross join (select max(newest_commit_at) - interval '60 days' as retired from streams where repository_id = $1) r
             where s.repository_id = $1 and s.testbed_id = any($2) and coalesce(s.suite = $3, true)
                 and coalesce(benchmark = $4, coalesce(metric = $5, gated) and (standing = 'archived') = $6)
                 and ($4 is null or md5(benchmark) = md5($4))
                 and coalesce(strpos(lower(benchmark), lower($7)) > 0, true)
                 and (not $8 or drift is not null and standing = 'active' and weight > 0 and newest_commit_at > retired)
             order by standing = 'ignored', newest_commit_at < retired, case when $4 is not null then newest_commit_at end desc,
                 case when $8 then drift else -weight end, benchmark, s.id
             limit $9 offset $10",
            repository.0,
            &testbeds.keys().copied().collect::<Vec<_>>(),
            filter.suite,
            filter.name,
            filter.metric,
            filter.archived,
            filter.search,
            filter.drifting,
            if filter.name.is_some() { 5000 } else { PAGE_SIZE as i64 + 1 },
            PAGE_SIZE as i64 * i64::from(filter.page),
        );
        let rows = rows.fetch_all(&self.pool).await?;
        let places = rows.iter().flat_map(|row| row.recent_positions.iter().map(|position| (row.stream_id, *position)));
        let commits = self.commits_at(places.collect()).await?;
        let mut trends = Vec::new();
        for row in rows {
            let recent = row.recent_positions.iter().zip(row.recent_values).filter_map(|(position, value)| {
                Some(RecentValue { commit: commits.get(&(row.stream_id, *position))?.clone(), value })
            });
            let figure = |speedup: Option<f64>| Figure::new(speedup?, &row.unit);
            let trend = Trend {
                standing: from_text(row.standing)?,
                recent: recent.collect(),
                change: figure(row.speedup),
                is_clear: row.is_clear,
                is_dismissed: row.is_dismissed,
                ends: row.value_before.zip(row.value_after).map(Into::into),
                absence: from_optional_text(row.absence)?,
                drift: figure(row.drift).zip(row.drift_commits).map(|(figure, commits)| Drift { figure, commits }),
                series: Series {
                    suite: row.suite,
                    name: row.benchmark,
                    metric: row.metric,
                    unit: row.unit,
                    better: from_text(row.better)?,
                    testbed: testbeds.get(&row.testbed_id).cloned().unwrap_or_default(),
                },
            };
            let (series, stream) = (SeriesId(row.id), StreamId(row.stream_id));
            let recent_start = row.recent_positions.first().copied().unwrap_or(0);
            trends.push(StoredTrend {
                trend,
                series,
                stream,
                gated: row.gated,
                in_git_order: row.in_git_order,
                recent_start,
            });
        }
        Ok(trends)
    }

    /// The whole names that are `short` after a `::`, which is how pages and badges show them.
    pub async fn names_ending(
        &self,
        repository: RepositoryId,
        short: &str,
        suite: Option<&str>,
    ) -> Result<Vec<String>> {
        let names = sqlx::query_scalar!(
            "select distinct benchmark from series s join trends on series_id = s.id
             where repository_id = $1 and right(benchmark, length($2) + 2) = '::' || $2 and coalesce(suite = $3, true)
             order by 1 limit 10",
            repository.0,
            short,
            suite,
        );
        Ok(names.fetch_all(&self.pool).await?)
    }

    /// Those of `names` that have a history in the suite on the testbed.
    pub async fn names_with_history(
        &self,
        repository: RepositoryId,
        suite: &str,
        testbed: &str,
        names: &[&str],
    ) -> Result<HashSet<String>> {
        let testbeds = self.testbeds(repository).await?.into_iter().filter(|(_, name)| name == testbed);
        let names = sqlx::query_scalar!(
            "select benchmark from series s join trends on series_id = s.id
             where repository_id = $1 and suite = $2 and testbed_id = any($3)
                 and md5(benchmark) = any(array(select md5(unnest($4::text[]))))",
            repository.0,
            suite,
            &testbeds.map(|(id, _)| id).collect::<Vec<_>>(),
            names as _,
        );
        Ok(names.fetch_all(&self.pool).await?.into_iter().collect())
    }

    /// The commit at each pair of stream and position.
    async fn commits_at(&self, mut places: Vec<(i64, i32)>) -> Result<HashMap<(i64, i32), Sha>> {
        places.sort_unstable();
        places.dedup();
        let (streams, positions): (Vec<i64>, Vec<i32>) = places.into_iter().unzip();
        let rows = sqlx::query!(
            "select stream_id, position, sha from unnest($1::bigint[], $2::integer[]) as listed (stream, place)
             cross join lateral (select * from stream_runs where stream_id = stream and position = place limit 1) r",
            &streams,
            &positions,
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        rows.map(|row| Ok(((row.stream_id, row.position), from_text(row.sha)?))).collect()
    }

    /// The first position that lies within `days` of the stream's newest commit.
    pub async fn position_days_back(&self, stream: StreamId, days: i32) -> Result<i32> {
        let newest: Option<DateTime<Utc>> = sqlx::query_scalar!(
            "select committed_at from stream_runs where stream_id = $1 order by position desc limit 1",
            stream.0,
        )
        .fetch_optional(&self.pool)
        .await?;
        let position = sqlx::query_scalar!(
            "select min(position + 0) from stream_runs
             where stream_id = $1 and committed_at >= $2::timestamptz - make_interval(days => $3)",
            stream.0,
            newest,
            days,
        );
        Ok(position.fetch_one(&self.pool).await?.unwrap_or(0))
    }

    /// The tags on the default branch, from the position `first` on.
    pub async fn tags(&self, repository: RepositoryId, first: i32) -> Result<Vec<Tag>> {
        let tags = sqlx::query_as!(
            Tag,
            r#"select name, position as "position!" from refs where repository_id = $1 and is_tag and position >= $2
               order by position, name"#,
            repository.0,
            first,
        );
        Ok(tags.fetch_all(&self.pool).await?)
    }

    /// Sets a benchmark's standing for all its metrics and testbeds. False if there is no such benchmark.
    pub async fn set_standing(&self, repository: RepositoryId, change: &SetStanding) -> Result<bool> {
        let changed = sqlx::query!(
            "update series set standing = $4 where repository_id = $1 and md5(benchmark) = md5($2) and suite = $3",
            repository.0,
            change.name,
            change.suite,
            to_text(change.standing)?,
        );
        Ok(changed.execute(&self.pool).await?.rows_affected() > 0)
    }

    pub async fn subjects(&self, repository: RepositoryId, commits: &[String]) -> Result<HashMap<String, String>> {
        let rows = sqlx::query!(
            "select sha, subject from commits where repository_id = $1 and sha = any($2)",
            repository.0,
            commits
        );
        Ok(rows.fetch_all(&self.pool).await?.into_iter().map(|row| (row.sha, row.subject)).collect())
    }

    /// The gate and the figure of the default branch's tip, else of its newest measured commit, else of its last push.
    pub async fn last_push(&self, repository: RepositoryId) -> Result<Option<(Gate, Option<String>)>> {
        let row = sqlx::query!(
            r#"with judged as not materialized (
                   select * from comparisons where repository_id = $1 and pull_request_id is null and gate is not null
                       and requested is distinct from 'request'),
               branch as (select default_branch as name from repositories where id = $1)
               select gate as "gate!", display from comparisons where id = coalesce(
                   (select max(id + 0) from judged where head_sha = (select sha from refs join branch using (name) where repository_id = $1)),
                   (select max(id + 0) from judged where head_sha = (
                       select sha from streams m cross join lateral (
                           select * from stream_runs where stream_id = m.id order by position desc limit 1) r
                       where repository_id = $1 and in_git_order order by position desc limit 1)),
                   (select max(id) from judged where requested is null and coalesce(head_branch = (select name from branch), true)))"#,
            repository.0,
        );
        row.fetch_optional(&self.pool).await?.map(|row| Ok((from_text(row.gate)?, row.display))).transpose()
    }
}
