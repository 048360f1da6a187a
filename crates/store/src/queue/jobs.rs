//! Leasing jobs to runners. The attempt number fences out a runner that has lost its lease.

use std::time::Duration;

use photofinish_core::api::{Heartbeat, Lease, LeaseRequest};
use photofinish_core::planning::SuitePlan;
use sqlx::types::Json;

use super::runners::texts;
use crate::db::columns::{from_text, to_json};
use crate::db::stored::{self, StoredRow};
use crate::{ComparisonId, JobId, LeaseHolder, RepositoryId, Result, Store, Task};

/// A job whose runner vanishes this often is probably what kills the runner.
const MOST_LOST_LEASES: i32 = 3;

pub struct JobAttempt {
    pub id: JobId,
    pub attempt: i32,
    pub plan: SuitePlan,
}

impl Store {
    /// Leases the next job. Pull requests go before history; then the repository with the fewest such jobs running goes
    /// first, then the one that has waited longest. After an hour's wait, a history job ranks as a pull request's,
    /// unless it is of the lowest priority.
    pub async fn lease_job(
        &self,
        holder: &LeaseHolder,
        request: &LeaseRequest,
    ) -> Result<Option<(Lease, RepositoryId)>> {
        self.note_runner(holder, request, None).await?;
        let row = sqlx::query!(
            r#"with turns as (
                   select r.id, first.priority from repositories r cross join lateral (
                       select id, priority, needs, created_at from jobs
                       where repository_id = r.id and state = 'queued' and labels_fit($2, $4, needs) and coalesce(not_before <= now(), true)
                           and (shard_group is null or not belongs_on_another_testbed(jobs, $7))
                           and (cardinality($8::text[]) = 0 or not array[plan #>> '{base,harness}', plan #>> '{head,harness}'] && $8)
                           and ($9 or profiled_row is null)
                       order by priority, id limit 1) first
                   cross join lateral (select max(started_at) as at from jobs where repository_id = r.id and needs = first.needs) served
                   left join (select repository_id, needs, count(*) as jobs from jobs where state = 'running' group by 1, 2) running
                       on (running.repository_id, running.needs) = (r.id, first.needs)
                   where coalesce(r.id = any($5), true)
                   order by case when first.priority < 3 and greatest(served.at, first.created_at) < now() - interval '1 hour' then 0 else first.priority end,
                       running.jobs nulls first, served.at nulls first, first.id),
               leased as (
                   update jobs set state = 'running', attempt = attempt + 1, runner = $1, holder = $6, token_id = $10, testbed = $7,
                       started_at = now(), progress = null, obstacle = null, lease_expires_at = now() + make_interval(secs => $3)
                   where id = (select free.id from (select * from turns offset 0) turns cross join lateral (
                       select id from jobs where (repository_id, priority) = (turns.id, turns.priority) and state = 'queued'
                           and labels_fit($2, $4, needs) and coalesce(not_before <= now(), true)
                           and (shard_group is null or not belongs_on_another_testbed(jobs, $7))
                           and (cardinality($8::text[]) = 0 or not array[plan #>> '{base,harness}', plan #>> '{head,harness}'] && $8)
                           and ($9 or profiled_row is null)
                       order by id for update skip locked limit 1) free limit 1)
                   returning id, attempt, plan, comparison_id, profiled_row)
               select j.id, j.attempt, j.plan, j.comparison_id, c.repository_id, r.installation_id, r.name, r.clone_url,
                   r.cache_key::text, j.profiled_row as "profiled_row: Json<StoredRow>",
                   p.number as "number?", c.base_sha as "base_sha!", c.head_sha,
                   c.pull_request_id is null and c.requested is distinct from 'request' as "is_default_branch!"
               from leased j join comparisons c on c.id = j.comparison_id join repositories r on r.id = c.repository_id
               left join pull_requests p on p.id = c.pull_request_id"#,
            request.runner.as_str(),
            &texts(&request.labels),
            self.timings.lease.as_secs_f64(),
            &texts(&request.only_for),
            holder.grant.repositories.as_deref(),
            holder.key,
            request.testbed,
            &request.unknown_harnesses(),
            request.takes_profiles,
            holder.grant.token_id,
        );
        let Some(row) = row.fetch_optional(&self.pool).await? else { return Ok(None) };
        // Only a check can show "in progress", and only the App can write checks.
        if row.installation_id.is_some() {
            self.enqueue(Task::Publish(ComparisonId(row.comparison_id))).await?;
        }
        let lease = Lease {
            job: row.id,
            attempt: row.attempt,
            repository: from_text(row.name)?,
            repository_key: row.cache_key,
            clone_url: row.clone_url,
            pull_request: row.number,
            is_default_branch: row.is_default_branch,
            base: from_text(row.base_sha)?,
            head: from_text(row.head_sha)?,
            suite: stored::into_plan(row.plan)?,
            profiled_row: row.profiled_row.map(|row| row.0.into()),
        };
        Ok(Some((lease, RepositoryId(row.repository_id))))
    }

    /// Renews the lease, which outlasts the job while its profiles are awaited. False if the job was cancelled or is another runner's.
    pub async fn heartbeat(&self, holder: &LeaseHolder, job: JobId, heartbeat: &Heartbeat) -> Result<bool> {
        let renewed = sqlx::query_scalar!(
            r#"with renewed as (
                   update jobs set lease_expires_at = now() + make_interval(secs => $3),
                       progress = case when state = 'running' then coalesce($4, progress) end
                   where id = $1 and attempt = $2 and holder in ('', coalesce($5, holder))
                       and (state = 'running' or state in ('done', 'failed') and exists (
                           select from profiles where job_id = $1 and num_nonnulls(functions, note) = 0 and due_at > now()))
                       and coalesce(repository_id = any($6), true)
                   returning holder, runner),
               seen as (update runners set seen_at = now(), busy_at = now(), has_left = false where (holder, name) in (
                   select holder, name from runners where (holder, name) in (select * from renewed) for update skip locked))
               select exists (select from renewed) as "is_held!""#,
            job.0,
            heartbeat.attempt,
            self.timings.lease.as_secs_f64(),
            heartbeat.progress.as_ref().map(to_json).transpose()?,
            holder.required_key(),
            holder.grant.repositories.as_deref(),
        );
        let is_held = renewed.fetch_one(&self.pool).await?;
        if let (true, Some(chunk)) = (is_held, &heartbeat.log) {
            self.append_log(job, heartbeat.attempt, chunk).await?;
        }
        if let (true, Some(chunk)) = (is_held, &heartbeat.decided) {
            self.add_early_verdicts(job, heartbeat.attempt, chunk).await?;
        }
        Ok(is_held)
    }

    /// Extends queued jobs' waits after downtime: no runner could connect, and an autoscaler needs minutes.
    pub async fn extend_runner_waits(&self) -> Result<()> {
        sqlx::query!(
            "update jobs set runner_seen_at = now() - runner_wait + least(runner_wait, '15 minutes') where id in (
                 select id from jobs where state = 'queued'
                     and coalesce(runner_seen_at, created_at) + runner_wait < now() + least(runner_wait, '15 minutes')
                 for update skip locked)",
        )
        .execute(&self.pool)
        .await?;
        Ok(())
    }

    /// The queued jobs for which no runner has come in time. The caller must finish them.
    pub async fn jobs_without_runner(&self) -> Result<Vec<JobAttempt>> {
        let unwanted = sqlx::query_as!(
            JobRow,
            r#"with overdue as materialized (
                   select id, attempt, plan, runner_busy_at(repository_id, needs) as busy_at, now() - runner_wait as since from jobs
                   where state = 'queued' and coalesce(runner_seen_at, created_at) + runner_wait < now() for update skip locked),
               only_waiting_their_turn as (
                   update jobs set runner_seen_at = busy_at from overdue where jobs.id = overdue.id and busy_at >= since)
               select id as "id!", attempt as "attempt!", plan as "plan!" from overdue where coalesce(busy_at < since, true)"#,
        );
        unwanted.fetch_all(&self.pool).await?.into_iter().map(JobRow::into_job).collect()
    }

    /// The job, if this runner's `attempt` still holds it.
    pub async fn held_job(&self, holder: &LeaseHolder, job: JobId, attempt: i32) -> Result<Option<JobAttempt>> {
        let held = sqlx::query_as!(
            JobRow,
            "select id, attempt, plan from jobs
             where id = $1 and attempt = $2 and state = 'running' and holder in ('', coalesce($3, holder))
                 and coalesce(repository_id = any($4), true)",
            job.0,
            attempt,
            holder.required_key(),
            holder.grant.repositories.as_deref(),
        );
        held.fetch_optional(&self.pool).await?.map(JobRow::into_job).transpose()
    }

    /// The job, in whatever state it is, and its comparison.
    pub async fn job(&self, repository: RepositoryId, job: JobId) -> Result<Option<(JobAttempt, ComparisonId)>> {
        let found = sqlx::query!(
            "select attempt, plan, comparison_id from jobs where id = $1 and repository_id = $2",
            job.0,
            repository.0
        );
        let Some(row) = found.fetch_optional(&self.pool).await? else { return Ok(None) };
        let attempt = JobAttempt { id: job, attempt: row.attempt, plan: stored::into_plan(row.plan)? };
        Ok(Some((attempt, ComparisonId(row.comparison_id))))
    }

    pub async fn clone_url_of(&self, job: JobId) -> Result<Option<String>> {
        let found = sqlx::query_scalar!(
            "select clone_url from jobs j join repositories r on r.id = repository_id where j.id = $1",
            job.0
        );
        Ok(found.fetch_optional(&self.pool).await?)
    }

    pub async fn repository_of(&self, job: JobId) -> Result<RepositoryId> {
        let found = sqlx::query_scalar!("select repository_id from jobs where id = $1", job.0);
        Ok(RepositoryId(found.fetch_one(&self.pool).await?))
    }

    /// Puts the job back in the queue. No runner gets it until `delay` has passed.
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
    pub async fn recover_jobs(&self) -> Result<Vec<JobAttempt>> {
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
    fn into_job(self) -> Result<JobAttempt> {
        Ok(JobAttempt { id: JobId(self.id), attempt: self.attempt, plan: stored::into_plan(self.plan)? })
    }
}
