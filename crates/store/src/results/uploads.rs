//! Stores uploaded and imported runs, and queues the judging of the comparisons that they affect.

use photofinish_core::api::{Imported, UploadedPullRequest};
use photofinish_core::comparison::Origin;
use photofinish_core::model::archive::StoredRun;
use photofinish_core::model::{BenchmarkRun, Sha};
use photofinish_core::text;
use sqlx::PgConnection;

use super::runs::{self, RunWriter};
use super::sizes;
use crate::comparisons::lifecycle::{self, NewComparison};
use crate::db::columns::to_json;
use crate::repositories::lock;
use crate::{BATCH, ComparisonId, Record, RepositoryId, Result, Spool, Store, Task, tasks};

pub struct StoredUpload {
    pub replaced: bool,
    /// `None` for an old head of a pull request that was never compared.
    pub comparison: Option<ComparisonId>,
}

/// An upload's benchmarks. All but the last batch wait in a temporary file.
#[derive(Default)]
pub struct ReceivedBenchmarks {
    spool: Spool,
    batches: Vec<Record>,
    last: Vec<BenchmarkRun>,
}

impl ReceivedBenchmarks {
    pub fn push(&mut self, benchmark: BenchmarkRun) -> Result<()> {
        if self.last.len() == BATCH {
            self.batches.push(self.spool.push(&self.last)?);
            self.last.clear();
        }
        self.last.push(benchmark);
        Ok(())
    }

    pub fn count(&self) -> usize {
        self.batches.len() * BATCH + self.last.len()
    }
}

impl Store {
    /// `benchmarks` take the place of the run's own.
    pub async fn add_upload(
        &self,
        repository: RepositoryId,
        run: &StoredRun,
        benchmarks: &ReceivedBenchmarks,
        pull_request: Option<&UploadedPullRequest>,
    ) -> Result<StoredUpload> {
        let (_turn, mut tx) = self.begin_upload(repository).await?;
        let (mut writer, replaced) = add_run(&mut tx, repository, run, benchmarks.count()).await?;
        sizes::check_upload(&mut tx, repository, run, benchmarks.count()).await?;
        for batch in &benchmarks.batches {
            writer.write(&mut tx, &benchmarks.spool.read::<Vec<_>>(*batch)?).await?;
        }
        writer.write(&mut tx, &benchmarks.last).await?;
        // Deliveries wait for this lock, so it is taken after the long part.
        lock(&mut tx, repository).await?;
        let comparison = match pull_request {
            Some(pull) => of_pull_request(&mut tx, repository, (&run.commit, run.branch.as_deref()), pull).await?,
            None => Some(of_push(&mut tx, repository, run).await?),
        };
        tasks::judge_uploads(&mut tx, repository.0, &[run.commit.to_string()]).await?;
        if pull_request.is_none() {
            tasks::enqueue(&mut tx, Task::Index(repository)).await?;
        }
        tx.commit().await?;
        Ok(StoredUpload { replaced, comparison })
    }

    /// Stores past runs. They get no comparison, and serve only as bases and as history.
    pub async fn import(&self, repository: RepositoryId, runs: &[StoredRun]) -> Result<Imported> {
        let (_turn, mut tx) = self.begin_upload(repository).await?;
        lock(&mut tx, repository).await?;
        let mut imported = Imported::default();
        for run in runs {
            let is_of_a_job = sqlx::query_scalar!(
                r#"select exists (select from runs
                       where repository_id = $1 and sha = $2 and job_id is not null and created_at = $3) as "is!""#,
                repository.0,
                run.commit.as_str(),
                run.measured_at,
            );
            if is_of_a_job.fetch_one(&mut *tx).await? || save(&mut tx, repository, run).await? {
                imported.known += 1;
            } else {
                imported.added += 1;
            }
        }
        let commits: Vec<String> = runs.iter().map(|run| run.commit.to_string()).collect();
        sqlx::query!(
            "insert into commits (repository_id, sha, parents, author, committed_at, subject, is_imported)
             select $1, sha, '{}', '', measured_at, subject, true
             from unnest($2::text[], $3::timestamptz[], $4::text[]) as listed (sha, measured_at, subject)
             where subject <> '' order by sha on conflict do nothing",
            repository.0,
            &commits,
            &runs.iter().map(|run| run.measured_at).collect::<Vec<_>>(),
            &runs.iter().map(|run| run.subject.clone().unwrap_or_default()).collect::<Vec<_>>(),
        )
        .execute(&mut *tx)
        .await?;
        tasks::judge_uploads(&mut tx, repository.0, &commits).await?;
        tasks::enqueue(&mut tx, Task::Index(repository)).await?;
        tx.commit().await?;
        Ok(imported)
    }
}

/// True if it replaced a run.
async fn save(tx: &mut PgConnection, repository: RepositoryId, stored: &StoredRun) -> Result<bool> {
    let (mut writer, replaced) = add_run(tx, repository, stored, stored.run.benchmarks.len()).await?;
    writer.write(tx, &stored.run.benchmarks).await.map(|()| replaced)
}

/// Adds a run, whose `benchmarks` are still to be written. Also says whether it replaced one.
async fn add_run<'a>(
    tx: &mut PgConnection,
    repository: RepositoryId,
    stored: &'a StoredRun,
    benchmarks: usize,
) -> Result<(RunWriter<'a>, bool)> {
    let testbed = runs::testbed_id(tx, &stored.testbed).await?;
    let replaced = sqlx::query!(
        "delete from runs where job_id is null and repository_id = $1 and sha = $2 and suite = $3 and testbed_id = $4
             and coalesce(pull_request, 0) = $5 and upload_key = $6",
        repository.0,
        stored.commit.as_str(),
        stored.suite,
        testbed,
        stored.pull_request.unwrap_or(0),
        stored.key,
    );
    let replaced = replaced.execute(&mut *tx).await?.rows_affected() > 0;
    let id = sqlx::query_scalar!(
        "insert into runs (repository_id, side, sha, testbed_id, system, packages, problem, created_at,
                           upload_key, suite, branch, pull_request)
         values ($1, 'head', $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) returning id",
        repository.0,
        stored.commit.as_str(),
        testbed,
        stored.system,
        to_json(&stored.run.packages)?,
        stored.run.problem.as_ref().map(to_json).transpose()?,
        stored.measured_at,
        stored.key,
        stored.suite,
        stored.branch,
        stored.pull_request,
    );
    let run = id.fetch_one(&mut *tx).await?;
    Ok((RunWriter::new(tx, run, (repository.0, testbed, &stored.suite), benchmarks).await?, replaced))
}

async fn of_push(tx: &mut PgConnection, repository: RepositoryId, run: &StoredRun) -> Result<ComparisonId> {
    let known = sqlx::query_scalar!(
        "select max(id) from comparisons
         where repository_id = $1 and head_sha = $2 and pull_request_id is null and requested is null and state <> 'cancelled'",
        repository.0,
        run.commit.as_str(),
    );
    let new = NewComparison::on_branch(run.commit.as_str(), run.branch.as_deref());
    match known.fetch_one(&mut *tx).await? {
        Some(id) => Ok(ComparisonId(id)),
        None => lifecycle::create(tx, repository.0, &Origin::Upload(None), new).await,
    }
}

pub(super) async fn of_pull_request(
    tx: &mut PgConnection,
    repository: RepositoryId,
    (head, branch): (&Sha, Option<&str>),
    pull: &UploadedPullRequest,
) -> Result<Option<ComparisonId>> {
    // An upload does not overwrite a title that came from GitHub.
    let id = sqlx::query_scalar!(
        "insert into pull_requests as p (repository_id, number, title, author, closed) values ($1, $2, $3, $4, false)
         on conflict (repository_id, number) do update
             set title = case when p.updated_at is null and $3 <> '' then $3 else p.title end
         returning id",
        repository.0,
        pull.number,
        text::one_line(pull.title.as_deref().unwrap_or_default(), 300),
        pull.author.as_deref().map(|author| text::one_line(author, 200)),
    );
    let id = id.fetch_one(&mut *tx).await?;
    let known =
        sqlx::query!("select id, head_sha, pushed_at from comparisons where pull_request_id = $1 order by id desc", id);
    let known = known.fetch_all(&mut *tx).await?;
    let of_this_head = known.iter().find(|known| known.head_sha == head.as_str()).map(|known| ComparisonId(known.id));
    // A slow run of an old head must not take the place of the newest.
    let is_no_new_head = known.first().is_some_and(|current| match current.pushed_at.zip(pull.pushed_at) {
        _ if current.head_sha == head.as_str() => true,
        Some((current, this)) if current != this => this < current,
        _ => of_this_head.is_some(),
    });
    if is_no_new_head {
        return Ok(of_this_head);
    }
    let base_branch = pull.base_branch.as_deref().map(|branch| text::one_line(branch, 300));
    let new = NewComparison {
        base_hint: pull.base.as_ref().map(Sha::as_str),
        base_branch: base_branch.as_deref(),
        pushed_at: pull.pushed_at,
        ..NewComparison::on_branch(head.as_str(), branch)
    };
    lifecycle::create(tx, repository.0, &Origin::Upload(Some(pull.number)), new).await.map(Some)
}
