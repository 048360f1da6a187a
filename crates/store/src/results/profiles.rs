//! The profiles of a comparison's rows. They arrive after the verdict, and never touch it.

use std::collections::{BTreeMap, HashMap};
use std::io::BufReader;
use std::time::Duration;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use photofinish_core::comparison::Row;
use photofinish_core::profile::{Profile, ProfileOutcome, ProfiledFunction, Stacks};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::comparisons::lifecycle;
use crate::db::columns::to_json;
use crate::db::stored::{StoredFunction, StoredRow};
use crate::{ComparisonId, JobId, LeaseHolder, RepositoryId, Result, Store, Task, tasks};

const NOT_SENT: &str = "its runner did not send one";

impl Store {
    /// Drops the profiles of the benchmarks that a job has decided anew, and awaits its own for `wait`.
    pub async fn await_profiles(&self, job: JobId, rows: &[Row], awaited: &[&str], wait: Duration) -> Result<()> {
        renew(&mut *self.pool.acquire().await?, job, rows, awaited, Some(wait)).await
    }

    /// Queues a job for the row's profile, unless it has one or one is awaited. False if no job here measured the row.
    pub async fn request_profile(&self, comparison: ComparisonId, row: &Row) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        lifecycle::lock(&mut tx, comparison).await?;
        let known = sqlx::query!(
            "select job_id from profiles p join jobs j on j.id = job_id
             where (p.comparison_id, p.suite, benchmark) = ($1, $2, $3) and (stacks is not null
                 or num_nonnulls(functions, note) = 0 and (state in ('queued', 'running') or due_at > now()))",
            comparison.0,
            row.suite,
            row.name,
        );
        if known.fetch_optional(&mut *tx).await?.is_some() {
            return Ok(true);
        }
        // The job has a filter, so that nothing takes it for a run of the whole suite.
        let queued = sqlx::query!(
            "with job as (
                 insert into jobs (repository_id, comparison_id, suite, plan, needs, priority, runner_wait, filter, profiled_row, state)
                 select repository_id, comparison_id, suite, plan - 'shard', needs, priority, runner_wait, $3, $4, 'queued'
                 from jobs j where (comparison_id, suite) = ($1, $2)
                     and exists (select from verdicts where job_id = j.id and verdict ->> 'name' = $3)
                 order by id desc limit 1 returning id),
             outdated as (delete from profiles where (comparison_id, suite, benchmark) = ($1, $2, $3) and exists (select from job))
             insert into profiles (comparison_id, job_id, suite, benchmark) select $1, id, $2, $3 from job",
            comparison.0,
            row.suite,
            row.name,
            to_json(StoredRow::from(row))?,
        );
        let is_queued = queued.execute(&mut *tx).await?.rows_affected() > 0;
        tx.commit().await?;
        Ok(is_queued)
    }

    /// Stores those that are awaited, and ends the job if it was for a profile. False if the attempt is not this runner's.
    pub async fn save_profiles(
        &self,
        holder: &LeaseHolder,
        (job, attempt): (JobId, i32),
        profiles: &BTreeMap<String, ProfileOutcome>,
    ) -> Result<bool> {
        let mut tx = self.pool.begin().await?;
        let comparison = sqlx::query_scalar!(
            "select c.id from jobs j join comparisons c on c.id = comparison_id
             where j.id = $1 and attempt = $2 and holder in ('', coalesce($3, holder)) and coalesce(j.repository_id = any($4), true)
                 and (j.state in ('done', 'failed') or j.state = 'running' and profiled_row is not null)
             for no key update of c",
            job.0,
            attempt,
            holder.required_key(),
            holder.grant.repositories.as_deref(),
        );
        let Some(comparison) = comparison.fetch_optional(&mut *tx).await? else { return Ok(false) };
        sqlx::query!(
            "update jobs set state = 'done', progress = null, finished_at = now() where id = $1 and state = 'running'",
            job.0
        )
        .execute(&mut *tx)
        .await?;
        let awaited = sqlx::query_scalar!(
            "select benchmark from profiles where job_id = $1 and num_nonnulls(functions, note) = 0",
            job.0
        );
        let not_sent = ProfileOutcome::failed(NOT_SENT);
        for name in awaited.fetch_all(&mut *tx).await? {
            save(&mut tx, job, &name, profiles.get(&name).unwrap_or(&not_sent)).await?;
        }
        tasks::enqueue(&mut tx, Task::Publish(ComparisonId(comparison))).await?;
        tx.commit().await?;
        Ok(true)
    }

    /// For rows that were read after their comparison's view.
    pub async fn attach_profiles(&self, comparison: ComparisonId, rows: &mut [Row]) -> Result<()> {
        attach(&mut *self.pool.acquire().await?, comparison, rows).await
    }

    pub async fn has_stacks(&self, comparison: ComparisonId, row: &Row) -> Result<bool> {
        let found = sqlx::query!(
            "select job_id from profiles where (comparison_id, suite, benchmark) = ($1, $2, $3) and stacks is not null",
            comparison.0,
            row.suite,
            row.name,
        );
        Ok(found.fetch_optional(&self.pool).await?.is_some())
    }

    /// `None` if the row has no profile, or if the retention period has removed its stacks.
    pub async fn stacks(
        &self,
        repository: RepositoryId,
        comparison: ComparisonId,
        suite: &str,
        name: &str,
    ) -> Result<Option<Stacks>> {
        let stored = sqlx::query_scalar!(
            r#"select stacks as "stacks!" from profiles p join jobs j on j.id = job_id
               where (repository_id, p.comparison_id, p.suite, benchmark) = ($1, $2, $3, $4) and stacks is not null"#,
            repository.0,
            comparison.0,
            suite,
            name,
        );
        let stored = stored.fetch_optional(&self.pool).await?;
        Ok(stored.map(|bytes| serde_json::from_reader(BufReader::new(GzDecoder::new(&bytes[..])))).transpose()?)
    }
}

/// Drops the profiles that the job's `rows` outdate, and makes an empty one for each of `names`.
pub(crate) async fn renew(
    connection: &mut PgConnection,
    job: JobId,
    rows: &[Row],
    names: &[&str],
    wait: Option<Duration>,
) -> Result<()> {
    let decided = rows.iter().filter(|row| row.is_timed() && row.is_decided()).map(|row| &*row.name);
    sqlx::query!(
        "with outdated as (delete from profiles p using jobs j
             where j.id = $1 and (p.comparison_id, p.suite) = (j.comparison_id, j.suite) and benchmark = any($2))
         insert into profiles (comparison_id, job_id, suite, benchmark, due_at)
         select comparison_id, id, suite, unnest($3::text[]), now() + make_interval(secs => $4) from jobs
         where id = $1 and (select wants_profiles from comparisons where id = comparison_id)",
        job.0,
        &decided.chain(names.iter().copied()).collect::<Vec<_>>() as _,
        names as _,
        wait.map(|wait| wait.as_secs_f64()),
    )
    .execute(connection)
    .await?;
    Ok(())
}

pub(crate) async fn save(tx: &mut PgConnection, job: JobId, name: &str, outcome: &ProfileOutcome) -> Result<()> {
    let (functions, stacks, note) = match outcome {
        ProfileOutcome::Taken { profile, stacks } => {
            let functions: Vec<StoredFunction> = profile.functions.iter().map(StoredFunction::from).collect();
            let mut compressed = GzEncoder::new(Vec::new(), Compression::default());
            serde_json::to_writer(&mut compressed, stacks)?;
            (Some(to_json(functions)?), Some(compressed.finish().map_err(serde_json::Error::io)?), None)
        }
        ProfileOutcome::Failed { reason } => (None, None, Some(reason)),
    };
    sqlx::query!(
        "update profiles set functions = $3, stacks = $4, note = $5 where job_id = $1 and benchmark = $2",
        job.0,
        name,
        functions,
        stacks,
        note,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// Gives each row its profile, or the reason why it has none.
pub(crate) async fn attach(connection: &mut PgConnection, comparison: ComparisonId, rows: &mut [Row]) -> Result<()> {
    let timed: Vec<&str> = rows.iter().filter(|row| row.is_timed()).map(|row| &*row.name).collect();
    if timed.is_empty() {
        return Ok(());
    }
    let stored = sqlx::query!(
        r#"select p.suite, benchmark, note, functions as "functions: Json<Vec<StoredFunction>>", state = 'cancelled' as "is_cancelled!",
               coalesce(state in ('queued', 'running') or due_at > now(), false) as "may_come!"
           from profiles p join jobs j on j.id = job_id where p.comparison_id = $1 and benchmark = any($2)"#,
        comparison.0,
        &timed as _,
    );
    let stored = stored.fetch_all(connection).await?;
    let by_row: HashMap<_, _> = stored.iter().map(|one| ((&*one.suite, &*one.benchmark), one)).collect();
    for row in rows.iter_mut().filter(|row| row.is_timed()) {
        let Some(stored) = by_row.get(&(&*row.suite, &*row.name)).copied() else { continue };
        match (&stored.functions, &stored.note) {
            (Some(functions), _) => {
                row.profile =
                    Some(Profile { functions: functions.iter().cloned().map(ProfiledFunction::from).collect() });
            }
            (_, Some(note)) => row.profile_note = Some(note.clone()),
            _ if stored.is_cancelled => row.profile_note = Some("its job was cancelled".to_owned()),
            _ if stored.may_come => row.profile_is_pending = true,
            _ => row.profile_note = Some(NOT_SENT.to_owned()),
        }
    }
    Ok(())
}
