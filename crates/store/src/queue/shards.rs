//! The jobs that share one run of a suite. Their reports wait until the last has ended, and are then judged together.

use std::collections::BTreeMap;

use photofinish_core::comparison::SuiteSummary;
use photofinish_core::judge::shards::ShardReport;
use photofinish_core::model::{Measurement, Problem};
use photofinish_core::planning::{Shard, ShardNumber, SuitePlan};
use sqlx::PgConnection;
use sqlx::types::Json;

use crate::db::columns::to_json;
use crate::db::stored::{self, StoredSummary};
use crate::{ComparisonId, JobId, Result};

pub(crate) fn number(shard: Option<i16>, shards: Option<i16>) -> Option<ShardNumber> {
    Some(ShardNumber { number: shard?.try_into().ok()?, of: shards?.try_into().ok()? })
}

/// A new group, and the plan of each of its shards.
pub(crate) async fn split(
    tx: &mut PgConnection,
    comparison: ComparisonId,
    suite: &SuitePlan,
    of: u8,
) -> Result<(i64, Vec<SuitePlan>)> {
    let row = sqlx::query!(
        r#"select nextval('shard_groups') as "group!", (
               select jsonb_object_agg(one ->> 'name', one #> '{details,pair_seconds}')
               from run_benchmarks, jsonb_array_elements(benchmarks) one
               where one #> '{details,pair_seconds}' is not null and run_id = (
                   select r.id from jobs j join runs r on r.job_id = j.id and side = 'head'
                   where (j.repository_id, j.suite) = (c.repository_id, $2) and state = 'done' and filter is null
                       and summary ->> 'state' = 'measured'
                   order by j.id desc limit 1)) as "costs: Json<BTreeMap<String, f64>>"
           from comparisons c where id = $1"#,
        comparison.0,
        suite.name,
    );
    let row = row.fetch_one(tx).await?;
    let costs = row.costs.map(|costs| costs.0).unwrap_or_default();
    let shard = |number| Some(Shard { place: ShardNumber { number, of }, costs: costs.clone() });
    Ok((row.group, (1..=of).map(|number| SuitePlan { shard: shard(number), ..suite.clone() }).collect()))
}

pub(super) async fn save_report(
    tx: &mut PgConnection,
    job: JobId,
    summary: &SuiteSummary,
    measurement: Option<&Measurement>,
) -> Result<()> {
    sqlx::query!(
        "insert into shard_reports values ($1, $2, $3)",
        job.0,
        to_json(StoredSummary::from(summary))?,
        measurement.map(serde_json::to_vec).transpose()?,
    )
    .execute(tx)
    .await?;
    Ok(())
}

/// The newest job of each shard with its report, in the shards' order. `None` until all have ended.
pub(super) async fn reports(tx: &mut PgConnection, group: i64) -> Result<Option<Vec<(JobId, ShardReport)>>> {
    let unfinished =
        sqlx::query!("select id from jobs where shard_group = $1 and state in ('queued', 'running') limit 1", group);
    if unfinished.fetch_optional(&mut *tx).await?.is_some() {
        return Ok(None);
    }
    let rows = sqlx::query!(
        r#"select distinct on (shard) id, shard, shards, r.summary as "summary?", measurement
           from jobs left join shard_reports r on job_id = id where shard_group = $1 order by shard, id desc"#,
        group,
    );
    let mut reports = Vec::new();
    for row in rows.fetch_all(tx).await? {
        let report = match (row.measurement, row.summary) {
            (Some(measurement), _) => Ok(serde_json::from_slice(&measurement)?),
            (None, Some(summary)) => Err(stored::into_summary(summary)?),
            (None, None) => {
                Err(SuiteSummary { problem: Some(Problem::new("it left no report")), ..SuiteSummary::default() })
            }
        };
        reports.extend(number(row.shard, row.shards).map(|place| (JobId(row.id), (place, report))));
    }
    Ok(Some(reports))
}

/// Removes what an earlier judging of the group stored, and the reports too unless a shard can still be retried.
pub(super) async fn discard_earlier_judging(tx: &mut PgConnection, group: i64) -> Result<()> {
    sqlx::query!(
        "with own as (update jobs set summary = null where shard_group = $1 returning id, shard, state),
         newest as (select distinct on (shard) state from own order by shard, id desc),
         old_rows as (delete from verdicts where job_id in (select id from own)),
         old_runs as (delete from runs where job_id in (select id from own))
         delete from shard_reports where job_id in (select id from own) and not exists (select from newest where state = 'failed')",
        group,
    )
    .execute(tx)
    .await?;
    Ok(())
}
