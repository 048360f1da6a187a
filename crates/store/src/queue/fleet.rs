//! The runners and the queue, as their page and the metrics show them.

use std::collections::HashMap;

use photofinish_core::api::{Delay, Fleet, FleetJob, FleetRunner, QueueDepth};
use photofinish_core::config::Label;

use super::runners::texts;
use super::{retries, shards};
use crate::db::columns::from_text;
use crate::{Grant, Result, Store};

const MOST_QUEUED_LISTED: i64 = 100;
const MOST_FAILED_LISTED: usize = 20;

/// One sample of a metric that the database holds.
pub struct Reading {
    pub metric: String,
    /// The value of the metric's one label.
    pub label: String,
    pub value: f64,
}

impl Store {
    pub async fn fleet(&self) -> Result<Fleet> {
        let active = sqlx::query!(
            r#"select (select count(*) from jobs where state = 'queued') as "length!", now() as "now!",
                   array(select id from jobs where state = 'running' order by started_at) as "running!",
                   array(select id from jobs where state = 'queued'
                         order by priority, row_number() over (partition by repository_id, priority order by id), id limit $1) as "queued!",
                   array(select id from jobs where state = 'failed' and finished_at > now() - interval '7 days'
                         order by finished_at desc) as "failed!""#,
            MOST_QUEUED_LISTED,
        );
        let active = active.fetch_one(&self.pool).await?;
        let mut retryable = Vec::new();
        // An outage can leave thousands of failed jobs, of which the newest are enough.
        for failed in active.failed.chunks(10 * MOST_FAILED_LISTED) {
            let refusals = retries::refusals(&mut *self.pool.acquire().await?, failed).await?;
            retryable.extend(refusals.into_iter().filter_map(|(id, refusal)| refusal.is_none().then_some(id)));
            if retryable.len() >= MOST_FAILED_LISTED {
                retryable.truncate(MOST_FAILED_LISTED);
                break;
            }
        }
        let delays = sqlx::query_as!(
            Delay,
            r#"select kind, count(*) as "count!", (array_agg(last_error order by attempts desc))[1] as "error!"
               from tasks where last_error is not null group by kind order by kind"#,
        );
        let mut fleet = Fleet {
            runners: self.runners(&active.queued).await?,
            running: self.fleet_jobs(&active.running).await?,
            queued: self.fleet_jobs(&active.queued).await?,
            queue_length: active.length,
            failed: self.fleet_jobs(&retryable).await?,
            delays: delays.fetch_all(&self.pool).await?,
        };
        fleet.estimate_waits(active.now);
        Ok(fleet)
    }

    /// The connected runners, and up to ten that disconnected in the last day, each with the `queued` jobs that fit it.
    async fn runners(&self, queued: &[i64]) -> Result<Vec<FleetRunner>> {
        let rows = sqlx::query!(
            r#"with known as (select *, seen_at > now() - make_interval(secs => $1) and not has_left as is_connected from runners)
               select r.name as "name!", labels as "labels!", only_for as "only_for!", obstacle, seen_at as "seen_at!",
                   is_connected as "is_connected!", token_id, (select name from runner_tokens where id = token_id) as token,
                   (select max(id) from jobs where is_connected and state = 'running' and (holder, runner) = (r.holder, r.name)) as job,
                   array(select id from jobs where id = any($2) and labels_fit(r.labels, r.only_for, needs)
                             and coalesce(repository_id = any(r.repositories), true)) as "fitting_jobs!",
                   case when repositories is not null
                        then array(select name from repositories where id = any(r.repositories) order by 1) end as repositories
               from (select * from known where is_connected union all (
                     select * from known k where not is_connected and seen_at > now() - interval '1 day'
                         and seen_at = (select max(seen_at) from runners where name = k.name and token_id is not distinct from k.token_id)
                     order by seen_at desc limit 10)) r
               order by not is_connected, r.name"#,
            self.timings.lease.as_secs_f64(),
            queued,
        );
        let noise: HashMap<_, _> = (self.newest_calibrations().await?.into_iter())
            .map(|(token, newest)| ((token, newest.calibration.runner.to_string()), newest.calibration))
            .collect();
        Ok((rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| FleetRunner {
                calibration: noise.get(&(row.token_id, row.name.clone())).cloned(),
                name: row.name,
                labels: row.labels,
                only_for: row.only_for,
                token: row.token,
                repositories: row.repositories,
                is_connected: row.is_connected,
                seen_at: row.seen_at,
                job: row.job,
                fitting_jobs: row.fitting_jobs,
                obstacle: row.obstacle,
            })
            .collect())
    }

    async fn fleet_jobs(&self, ids: &[i64]) -> Result<Vec<FleetJob>> {
        let rows = sqlx::query!(
            r#"select j.id, r.name, comparison_id, p.number as "number?", head_sha, suite, shard, shards, needs,
                   case when j.state <> 'queued' then runner end as runner, job_cancelled_by(j.id) as cancelled_by,
                   coalesce(j.finished_at, case when j.state = 'running' then started_at end, j.created_at) as "since!",
                   coalesce(progress ->> 'message', (select summary #>> '{problem,message}' from shard_reports where job_id = j.id),
                            summary #>> '{problem,message}',
                            (select note from profiles where job_id = j.id and j.profiled_row is not null)) as message,
                   (select percentile_cont(0.5) within group (order by seconds) from (
                        select extract(epoch from finished_at - started_at)::float8 as seconds from jobs
                        where (repository_id, suite) = (j.repository_id, j.suite) and state = 'done' and filter is null
                            and (select (bisection_id is null) = (c.bisection_id is null) from comparisons where id = jobs.comparison_id)
                        order by id desc limit 10) recent) as usual_seconds
               from unnest($1::bigint[]) with ordinality as listed (id, place) join jobs j using (id)
               join comparisons c on c.id = comparison_id join repositories r on r.id = j.repository_id
               left join pull_requests p on p.id = pull_request_id order by place"#,
            ids,
        );
        (rows.fetch_all(&self.pool).await?.into_iter())
            .map(|row| {
                Ok(FleetJob {
                    id: row.id,
                    repository: from_text(row.name)?,
                    comparison_id: row.comparison_id,
                    pull_request: row.number,
                    head: from_text(row.head_sha)?,
                    suite: row.suite,
                    shard: shards::number(row.shard, row.shards),
                    needs: row.needs,
                    runner: row.runner,
                    since: row.since,
                    usual_seconds: row.usual_seconds,
                    expected_wait_seconds: None,
                    message: row.message,
                    cancelled_by: row.cancelled_by,
                })
            })
            .collect()
    }

    pub async fn queue_depth(&self, grant: &Grant, labels: &[Label], only_for: &[Label]) -> Result<QueueDepth> {
        let depth = sqlx::query_as!(
            QueueDepth,
            r#"select count(*) filter (where state = 'queued' and coalesce(not_before <= now(), true)) as "queued!",
                   count(*) filter (where state = 'running') as "running!", now() as "now!"
               from jobs where (state = 'queued' or state = 'running') and labels_fit($1, $2, needs)
                   and coalesce(repository_id = any($3), true)"#,
            &texts(labels.iter().chain(only_for)),
            &texts(only_for),
            grant.repositories.as_deref(),
        );
        Ok(depth.fetch_one(&self.pool).await?)
    }

    /// The values for `/metrics`. That page is public, so no label names a repository, a suite or a runner.
    pub async fn readings(&self) -> Result<Vec<Reading>> {
        let readings = sqlx::query_as!(
            Reading,
            r#"select metric as "metric!", label as "label!", value::float8 as "value!" from (
                   select metric, pool as label, value from unnest(array['cpu', 'gpu']) as pool cross join lateral (
                       select count(*) filter (where state = 'queued') as queued, count(*) filter (where state = 'running') as running,
                           extract(epoch from now() - min(created_at) filter (where state = 'queued')) as oldest
                       from jobs where (state = 'queued' or state = 'running') and (pool = 'gpu') = needs_a_card(needs)) j
                   cross join lateral (values
                       ('jobs_queued', queued), ('jobs_running', running), ('oldest_queued_job_seconds', coalesce(oldest, 0)),
                       ('runners', (select count(*) from runners where seen_at > now() - make_interval(secs => $1)
                                        and not has_left and obstacle is null and (pool = 'gpu') = ('gpu' = any(labels))))) as v (metric, value)
                   union all select 'tasks', kind, count(*) from tasks group by kind
                   union all select 'failing_tasks', kind, count(last_error) from tasks group by kind
                   union all select 'waiting_deliveries', event, count(*) from deliveries where inbox_place is not null group by event) r"#,
            self.timings.lease.as_secs_f64(),
        );
        Ok(readings.fetch_all(&self.pool).await?)
    }
}
