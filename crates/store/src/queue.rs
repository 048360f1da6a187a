//! Leasing jobs to runners. The attempt number fences out a runner that has lost its lease.

use std::time::Duration;

use photofinish_core::api::{Heartbeat, LEASE_SECONDS, Lease, LeaseRequest, Obstacle};
use photofinish_core::config::Label;
use photofinish_core::plan::SuitePlan;

use crate::columns::{from_json, from_text, to_json};
use crate::{ComparisonId, RepositoryId, Result, Store, tasks};

/// A job whose runner vanishes this often is probably what kills it.
const MOST_LOST_LEASES: i32 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId(pub i64);

pub struct HeldJob {
    pub id: JobId,
    pub attempt: i32,
    pub plan: SuitePlan,
}

impl Store {
    pub async fn lease_job(&self, request: &LeaseRequest) -> Result<Option<(Lease, RepositoryId)>> {
        let labels: Vec<String> = request.labels.iter().map(ToString::to_string).collect();
        let all_labels: Vec<String> =
            request.labels.iter().chain(&request.other_labels).map(ToString::to_string).collect();
        let row = sqlx::query!(
            r#"with leased as (
                   update jobs set state = 'running', attempt = attempt + 1, runner = $1, runner_labels = $4,
                       started_at = now(), progress = null, obstacle = null, lease_expires_at = now() + make_interval(secs => $3)
                   where id = (select id from jobs where state = 'queued' and needs <@ $2 and coalesce(not_before <= now(), true)
                               order by priority, id for update skip locked limit 1)
                   returning id, attempt, plan, comparison_id)
               select j.id, j.attempt, j.plan, j.comparison_id, c.repository_id, r.installation_id, r.name, r.clone_url, p.number as "number?", c.base_sha as "base_sha!", c.head_sha,
                   c.pull_request_id is null and c.requested is distinct from 'request' as "is_default_branch!"
               from leased j join comparisons c on c.id = j.comparison_id join repositories r on r.id = c.repository_id
               left join pull_requests p on p.id = c.pull_request_id"#,
            request.runner.as_str(),
            &labels,
            f64::from(LEASE_SECONDS),
            &all_labels,
        );
        let Some(row) = row.fetch_optional(&self.pool).await? else { return Ok(None) };
        // Only a check can say that it is in progress.
        if row.installation_id.is_some() {
            tasks::publish(&mut *self.pool.acquire().await?, ComparisonId(row.comparison_id)).await?;
        }
        let lease = Lease {
            job: row.id,
            attempt: row.attempt,
            repository: from_text(row.name)?,
            clone_url: row.clone_url,
            pull_request: row.number,
            is_default_branch: row.is_default_branch,
            base: from_text(row.base_sha)?,
            head: from_text(row.head_sha)?,
            suite: from_json(row.plan)?,
        };
        Ok(Some((lease, RepositoryId(row.repository_id))))
    }

    /// Marks the waiting jobs that a runner with `labels` could take.
    pub async fn note_obstacle(&self, labels: &[Label], obstacle: &Obstacle) -> Result<()> {
        sqlx::query!(
            "update jobs set obstacle = $2 where id in (
                 select id from jobs where state = 'queued' and needs <@ $1 and obstacle is distinct from $2
                 for update skip locked)",
            &labels.iter().map(ToString::to_string).collect::<Vec<_>>(),
            to_json(obstacle)?,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Renews the lease. False if the job was cancelled or has passed to another runner.
    pub async fn heartbeat(&self, job: JobId, heartbeat: &Heartbeat) -> Result<bool> {
        let renewed = sqlx::query!(
            "update jobs set lease_expires_at = now() + make_interval(secs => $3), progress = coalesce($4, progress)
             where id = $1 and attempt = $2 and state = 'running'",
            job.0,
            heartbeat.attempt,
            f64::from(LEASE_SECONDS),
            heartbeat.progress.as_ref().map(to_json).transpose()?,
        );
        let is_held = renewed.execute(&self.pool).await?.rows_affected() == 1;
        if let (true, Some(chunk)) = (is_held, &heartbeat.log) {
            self.append_log(job, heartbeat.attempt, chunk).await?;
        }
        if let (true, Some(chunk)) = (is_held, &heartbeat.decided) {
            self.add_early_verdicts(job, heartbeat.attempt, chunk).await?;
        }
        if is_held {
            self.note_busy_runner(job).await?;
        }
        Ok(is_held)
    }

    /// Jobs that this job's runner could take are only waiting their turn. An idle runner needs no
    /// such note, since it takes one at once.
    async fn note_busy_runner(&self, job: JobId) -> Result<()> {
        sqlx::query!(
            "update jobs set runner_seen_at = now() where id in (
                 select id from jobs
                 where state = 'queued' and needs <@ (select runner_labels from jobs where id = $1)
                     and (runner_seen_at is null or runner_seen_at < now() - least(runner_wait / 4, '10 seconds'))
                 for update skip locked)",
            job.0,
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The queued jobs for which no runner has come in time. The caller must finish them.
    pub async fn unwanted_jobs(&self) -> Result<Vec<HeldJob>> {
        let unwanted = sqlx::query_as!(
            JobRow,
            "select id, attempt, plan from jobs
             where state = 'queued' and coalesce(runner_seen_at, created_at) + runner_wait < now()",
        );
        unwanted.fetch_all(&self.pool).await?.into_iter().map(JobRow::into_job).collect()
    }

    /// The job, if `attempt` still holds it.
    pub async fn held_job(&self, job: JobId, attempt: i32) -> Result<Option<HeldJob>> {
        sqlx::query_scalar!(
            "select plan from jobs where id = $1 and attempt = $2 and state = 'running'",
            job.0,
            attempt
        )
        .fetch_optional(&self.pool)
        .await?
        .map(|plan| Ok(HeldJob { id: job, attempt, plan: from_json(plan)? }))
        .transpose()
    }

    pub async fn repository_of(&self, job: JobId) -> Result<RepositoryId> {
        let found = sqlx::query_scalar!(
            "select repository_id from jobs j join comparisons c on c.id = comparison_id where j.id = $1",
            job.0
        );
        Ok(RepositoryId(found.fetch_one(&self.pool).await?))
    }

    /// No runner gets it until `delay` has passed.
    pub async fn hand_back(&self, job: JobId, attempt: i32, delay: Duration) -> Result<()> {
        sqlx::query!(
            "update jobs set state = 'queued', progress = null, not_before = now() + make_interval(secs => $3),
                 runner_seen_at = now() + make_interval(secs => $3)
             where id = $1 and attempt = $2 and state = 'running'",
            job.0,
            attempt,
            delay.as_secs_f64(),
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// Queues again the jobs whose runners have gone silent. Returns those that have been lost too
    /// often, which the caller must finish.
    pub async fn recover_jobs(&self) -> Result<Vec<HeldJob>> {
        self.sweep_early_verdicts().await?;
        sqlx::query!(
            "update jobs set state = 'queued', progress = null, runner_seen_at = now(), lost_leases = lost_leases + 1
             where id in (select id from jobs where state = 'running' and lease_expires_at < now() and lost_leases + 1 < $1
                          for update skip locked)",
            MOST_LOST_LEASES,
        )
        .execute(&self.pool)
        .await?;
        let hopeless = sqlx::query_as!(
            JobRow,
            "select id, attempt, plan from jobs where state = 'running' and lease_expires_at < now() and lost_leases + 1 >= $1",
            MOST_LOST_LEASES,
        );
        hopeless.fetch_all(&self.pool).await?.into_iter().map(JobRow::into_job).collect()
    }
}

struct JobRow {
    id: i64,
    attempt: i32,
    plan: serde_json::Value,
}

impl JobRow {
    fn into_job(self) -> Result<HeldJob> {
        Ok(HeldJob { id: JobId(self.id), attempt: self.attempt, plan: from_json(self.plan)? })
    }
}
