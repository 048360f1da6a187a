//! Reads runs for unpaired judging (a commit's, its nearest base and the history before that), and for export.

use chrono::{DateTime, Utc};
use photofinish_core::judge::History;
use photofinish_core::model::archive::StoredRun;
use photofinish_core::model::{Run, Sha, Testbed};
use photofinish_core::stats;

use super::sizes::{self, to_size};
use super::{runs, series};
use crate::db::columns::{from_json, from_optional_text, from_text};
use crate::{BATCH, RepositoryId, Result, Store};

pub struct ExportedRun {
    pub id: i64,
    pub stored: StoredRun,
    /// It is large, so its benchmarks are left to [`Store::visit_benchmarks`].
    pub lacks_benchmarks: bool,
}

/// One suite on one testbed.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    repository: RepositoryId,
    testbed_id: i64,
    pub testbed: Testbed,
    pub suite: String,
}

/// Whose uploads of a commit count.
#[derive(Clone, Copy)]
pub enum Source {
    /// Only uploads for branches, since a fork's upload can claim any commit.
    Branches,
    PullRequest(i32),
    /// Uploads for branches, or if there are none, for any pull request.
    Any,
}

impl Source {
    /// The pull request's number as the queries take it, where 0 stands for every pull request.
    fn number(self) -> Option<i32> {
        match self {
            Self::Branches => None,
            Self::PullRequest(number) => Some(number),
            Self::Any => Some(0),
        }
    }
}

/// A commit's uploads of one stream, which count as one run. [`Store::send_batches`] reads their benchmarks.
pub struct MergedRun {
    pub commit: Sha,
    /// Oldest first.
    pub ids: Vec<i64>,
    /// The benchmarks in all of them.
    pub size: usize,
    /// It holds only the first problem.
    pub run: Run,
    pub measured_at: DateTime<Utc>,
    pub branch: Option<String>,
    /// The job's id, if this is a job's run and not an upload.
    pub job: Option<i64>,
}

impl Store {
    pub async fn uploaded_streams(
        &self,
        repository: RepositoryId,
        commit: &Sha,
        source: Source,
    ) -> Result<Vec<Stream>> {
        let rows = sqlx::query!(
            r#"select distinct suite as "suite!", t.id, cpu, cores, gpu from runs r join testbeds t on t.id = r.testbed_id
               where job_id is null and repository_id = $1 and sha = $2 and (pull_request is null or $3 in (0, pull_request))
               order by 1, cpu, t.id"#,
            repository.0,
            commit.as_str(),
            source.number(),
        );
        let rows = rows.fetch_all(&self.pool).await?.into_iter();
        Ok(rows
            .map(|row| Stream {
                repository,
                testbed_id: row.id,
                testbed: runs::testbed(row.cpu, row.cores, row.gpu),
                suite: row.suite,
            })
            .collect())
    }

    /// Whether the commit has an upload that came after [`Store::last_upload`] gave `last`.
    pub async fn has_upload_after(
        &self,
        repository: RepositoryId,
        commit: &Sha,
        source: Source,
        last: i64,
    ) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select exists (select from runs where job_id is null and repository_id = $1 and sha = $2
                   and (pull_request is null or $3 in (0, pull_request)) and id > $4) as "found!""#,
            repository.0,
            commit.as_str(),
            source.number(),
            last,
        );
        Ok(found.fetch_one(&self.pool).await?)
    }

    /// `None` if the commit has no such upload.
    pub async fn uploaded(&self, stream: &Stream, commit: &Sha, source: Source) -> Result<Option<MergedRun>> {
        let rows = sqlx::query!(
            "select id, benchmark_count(id) as size, problem, created_at, branch, pull_request from runs
             where job_id is null and repository_id = $1 and sha = $2 and suite = $3 and testbed_id = $4
                 and (pull_request is null or $5 in (0, pull_request))
             order by created_at, id",
            stream.repository.0,
            commit.as_str(),
            stream.suite,
            stream.testbed_id,
            source.number(),
        );
        let mut rows = rows.fetch_all(&self.pool).await?;
        if matches!(source, Source::Any) && rows.iter().any(|row| row.pull_request.is_none()) {
            rows.retain(|row| row.pull_request.is_none());
        }
        let Some((measured_at, branch)) = rows.last().map(|row| (row.created_at, row.branch.clone())) else {
            return Ok(None);
        };
        let ids = rows.iter().map(|row| row.id).collect();
        let size = rows.iter().filter_map(|row| row.size).map(to_size).sum();
        let run = with_problem(rows.into_iter().find_map(|row| row.problem))?;
        Ok(Some(MergedRun { commit: commit.clone(), ids, size, run, measured_at, branch, job: None }))
    }

    /// The index of the first of `commits` with an upload for a branch. Uploads with no samples are a last resort.
    pub async fn first_uploaded(&self, stream: &Stream, commits: &[Sha]) -> Result<Option<usize>> {
        let commits: Vec<String> = commits.iter().map(Sha::to_string).collect();
        let place = sqlx::query_scalar!(
            "select coalesce(min(place) filter (where exists (select from samples where run_id = runs.id)), min(place)) - 1
             from unnest($4::text[]) with ordinality as c (sha, place) join runs using (sha)
             where job_id is null and pull_request is null and repository_id = $1 and suite = $2 and testbed_id = $3",
            stream.repository.0,
            stream.suite,
            stream.testbed_id,
            &commits,
        );
        Ok(place.fetch_one(&self.pool).await?.and_then(|place| place.try_into().ok()))
    }

    /// A base for a commit that git cannot find: the last commit uploaded before it, on `branch`.
    pub async fn uploaded_before(
        &self,
        stream: &Stream,
        head: &MergedRun,
        branch: Option<&str>,
    ) -> Result<Option<Sha>> {
        let found = sqlx::query_scalar!(
            "select sha from runs
             where job_id is null and pull_request is null and repository_id = $1 and suite = $2 and testbed_id = $3
                 and sha <> $4 and created_at <= $5 and coalesce(branch = $6, true)
             order by created_at desc, id desc limit 1",
            stream.repository.0,
            stream.suite,
            stream.testbed_id,
            head.commit.as_str(),
            head.measured_at,
            branch,
        );
        from_optional_text(found.fetch_optional(&self.pool).await?)
    }

    /// False if [`Self::history`] cannot find this many commits. Asking saves a large suite a search for each batch.
    pub async fn may_have_history(
        &self,
        stream: &Stream,
        (base, head): (&MergedRun, &Sha),
        commits: usize,
    ) -> Result<bool> {
        let found = sqlx::query_scalar!(
            r#"select count(*) as "count!" from (select from runs where job_id is null and pull_request is null
                   and repository_id = $1 and suite = $2 and testbed_id = $3 and sha <> $4 group by sha limit $5) as commits"#,
            stream.repository.0,
            stream.suite,
            stream.testbed_id,
            head.as_str(),
            commits as i64,
        );
        Ok(base.job.is_some() || to_size(found.fetch_one(&self.pool).await?) == commits)
    }

    /// The values of the last `commits` that were measured up to `base` on its branch, leaving `head` out.
    pub async fn history(
        &self,
        stream: &Stream,
        (base, head): (&MergedRun, &Sha),
        commits: usize,
        only: Option<&[String]>,
    ) -> Result<History> {
        // `offset 0` keeps each lookup on its index. With no statistics yet, Postgres would loop over whole tables.
        let rows = sqlx::query!(
            r#"with uploaded as (
                   select id, sha, created_at from runs
                   where job_id is null and pull_request is null and repository_id = $1 and suite = $2 and testbed_id = $3
                       and created_at <= $4 and coalesce(branch = $5, true)
                   order by created_at desc limit 40 * $7::bigint),
               of_jobs as (
                   select run_id, sha, committed_at from streams m join stream_runs r on r.stream_id = m.id
                   where $9::text is not null and repository_id = $1 and suite = $2 and testbed_id = $3 and comparison_id is not null
                       and coalesce(position <= (select min(position) from stream_runs where stream_id = m.id and sha = $9), true)
                   order by position desc limit $7),
               wanted as materialized (
                   select array_agg(id) as ids from (select distinct unnest($8::text[]) as name) as names cross join lateral (
                       select id from series
                       where repository_id = $1 and suite = $2 and testbed_id = $3 and md5(benchmark) = md5(name) offset 0) s),
               earlier as materialized (
                   select array_agg(id) as runs, row_number() over (order by max(created_at), max(id))::integer as place
                   from (select * from uploaded union all select * from of_jobs) as both_kinds where sha <> $6
                   group by sha order by 2 desc limit $7)
               select benchmark, metric, unit, places as "places!", medians as "medians!" from (
                   select series_id, array_agg(place) as places, array_agg(median) as medians
                   from (select place, unnest(runs) as run from earlier) as each_run cross join lateral (
                       (select * from samples where $8::text[] is null and run_id = run offset 0) union all
                       (select * from samples where $8 is not null and run_id = run and series_id = any((select ids from wanted)::bigint[]) offset 0)) v
                   where gated and median is not null group by series_id) h
               cross join lateral (select * from series where id = series_id offset 0) s
               where repository_id = $1 and suite = $2 and testbed_id = $3"#,
            stream.repository.0,
            stream.suite,
            stream.testbed_id,
            base.measured_at,
            base.branch,
            head.as_str(),
            commits as i64,
            only,
            base.job.map(|_| base.commit.as_str()),
        );
        let by_commit = |places: Vec<i32>, values: Vec<f64>| {
            let mut placed: Vec<(i32, f64)> = places.into_iter().zip(values).collect();
            placed.sort_by_key(|(place, _)| *place);
            let commits = placed.chunk_by(|one, other| one.0 == other.0);
            commits.filter_map(|runs| stats::median(runs.iter().map(|(_, value)| *value))).collect()
        };
        let mut tx = self.begin_snapshot().await?;
        series::plan_afresh(&mut tx).await?;
        let rows = rows.fetch_all(&mut *tx).await?.into_iter();
        tx.commit().await?;
        Ok(rows.map(|row| ((row.benchmark, row.metric, row.unit), by_commit(row.places, row.medians))).collect())
    }

    /// For each suite and testbed, the newest run that a job has made of `commit`.
    pub async fn job_runs(&self, repository: RepositoryId, commit: &Sha) -> Result<Vec<i64>> {
        let ids = sqlx::query_scalar!(
            r#"select distinct on (suite, testbed_id) id as "id!" from placed_runs
               where repository_id = $1 and sha = $2 and job_id is not null
               order by suite, testbed_id, problem is not null, id desc"#,
            repository.0,
            commit.as_str(),
        );
        Ok(ids.fetch_all(&self.pool).await?)
    }

    /// Reads any single run in the form of an upload, so that it can be judged without pairs.
    pub async fn single_run(&self, repository: RepositoryId, id: i64) -> Result<Option<(Stream, MergedRun)>> {
        let row = sqlx::query!(
            r#"select r.sha, r.testbed_id, r.job_id, r.created_at, r.problem, benchmark_count(r.id) as "size!", p.branch, p.suite as "suite!", cpu, cores, gpu
               from runs r join placed_runs p using (id) join testbeds t on t.id = r.testbed_id
               where r.repository_id = $1 and r.id = $2"#,
            repository.0,
            id,
        );
        let Some(row) = row.fetch_optional(&self.pool).await? else { return Ok(None) };
        let (run, size) = (with_problem(row.problem)?, to_size(row.size));
        let testbed = runs::testbed(row.cpu, row.cores, row.gpu);
        let (commit, measured_at) = (from_text(row.sha)?, row.created_at);
        let stream = Stream { repository, testbed_id: row.testbed_id, testbed, suite: row.suite };
        let merged = MergedRun { commit, ids: vec![id], size, run, measured_at, branch: row.branch, job: row.job_id };
        Ok(Some((stream, merged)))
    }

    /// A page of all runs, uploaded or made by jobs. It ends with the run that fills a batch.
    pub async fn export(&self, repository: RepositoryId, after: i64) -> Result<Vec<ExportedRun>> {
        let mut tx = self.begin_snapshot().await?;
        let rows = sqlx::query!(
            r#"select r.id, r.sha, r.system, r.packages, r.problem, r.created_at, cpu, cores, gpu,
                   (select subject from commits where (repository_id, sha) = ($1, r.sha) and is_imported) as subject,
                   coalesce(r.suite, j.suite) as "suite!",
                   coalesce(r.upload_key, 'job ' || j.id || ' ' || r.side) as "key!",
                   coalesce(r.branch, case r.side when 'head' then c.head_branch else c.base_branch end) as branch,
                   coalesce(r.pull_request, case r.side when 'head' then p.number end) as pull_request
               from runs r join testbeds t on t.id = r.testbed_id left join jobs j on j.id = r.job_id
               left join comparisons c on c.id = j.comparison_id left join pull_requests p on p.id = c.pull_request_id
               where r.repository_id = $1 and r.id > $2 order by r.id limit 200"#,
            repository.0,
            after,
        );
        let (mut page, mut count) = (Vec::new(), 0);
        for row in rows.fetch_all(&mut *tx).await? {
            let size = sizes::of_run(&mut tx, repository, row.id).await?;
            let lacks_benchmarks = size > BATCH;
            let benchmarks = if lacks_benchmarks { Vec::new() } else { runs::benchmarks(&mut tx, row.id).await? };
            let run = Run { benchmarks, packages: from_json(row.packages)?, ..with_problem(row.problem)? };
            count += size;
            let stored = StoredRun {
                commit: from_text(row.sha)?,
                subject: row.subject,
                branch: row.branch,
                pull_request: row.pull_request,
                suite: row.suite,
                testbed: runs::testbed(row.cpu, row.cores, row.gpu),
                key: row.key,
                measured_at: row.created_at,
                system: row.system,
                run,
            };
            page.push(ExportedRun { id: row.id, stored, lacks_benchmarks });
            if count >= BATCH {
                break;
            }
        }
        tx.commit().await?;
        Ok(page)
    }
}

fn with_problem(problem: Option<serde_json::Value>) -> Result<Run> {
    Ok(Run { problem: problem.map(from_json).transpose()?, ..Run::default() })
}
