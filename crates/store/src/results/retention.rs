//! Removes old raw samples, logs, profiles' stacks and payloads. Medians, verdicts and all that the trends rest on stay.

use std::time::Duration;

use crate::{Result, Store};

/// The batch is small, since one run can hold 200,000 benchmarks and locks should be short.
const BATCH: i64 = 20;

impl Store {
    /// Removes the raw samples and logs of one batch of old runs and jobs. False if none was left.
    pub async fn prune_results(&self, age: Duration) -> Result<bool> {
        let runs = sqlx::query!(
            "with old as (select id from runs where not is_thinned and created_at < now() - make_interval(secs => $1)
                          limit $2 for no key update skip locked),
             thinned as (update samples set raw_values = null, pairs = null, steady_values = null, steady_pairs = null
                         where run_id = any(array(select id from old)) and num_nonnulls(raw_values, steady_values) > 0)
             update runs set is_thinned = true where id = any(array(select id from old))",
            age.as_secs_f64(),
            BATCH,
        );
        let jobs = sqlx::query!(
            "with old as (select id from jobs where not is_thinned and finished_at < now() - make_interval(secs => $1)
                          limit $2 for no key update skip locked),
             removed as (delete from job_logs where job_id = any(array(select id from old))),
             unstacked as (update profiles set stacks = null where job_id = any(array(select id from old))),
             unjoined as (delete from shard_reports where job_id = any(array(select id from old)))
             update jobs set is_thinned = true where id = any(array(select id from old))",
            age.as_secs_f64(),
            BATCH,
        );
        Ok(runs.execute(&self.pool).await?.rows_affected() + jobs.execute(&self.pool).await?.rows_affected() > 0)
    }

    /// Empties old payloads. The ids stay, so that a redelivery is still recognised. False if none was left.
    pub async fn prune_deliveries(&self, age: Duration) -> Result<bool> {
        let thinned = sqlx::query!(
            "update deliveries set payload = '' where guid = any(array(
                 select guid from deliveries where received_at < now() - make_interval(secs => $1)
                     and octet_length(payload) > 0 and inbox_place is null limit 5000 for no key update skip locked))",
            age.as_secs_f64(),
        );
        Ok(thinned.execute(&self.pool).await?.rows_affected() > 0)
    }
}
