//! Gathers the gate's inputs for one comparison: verdicts, pending work and acknowledgements.

use photofinish_core::api::Withdrawal;
use photofinish_core::comparison::{Acknowledgement, Comparison, GateContext, Revision, SuiteVerdict};
use photofinish_core::config::TimeLimit;
use photofinish_core::judge::{self, reruns};
use sqlx::PgConnection;
use sqlx::types::Json;

use super::acknowledgements::{self, Acknowledgements};
use crate::db::columns::{from_json, from_text};
use crate::db::stored::{self, StoredRow};
use crate::queue::early_verdicts;
use crate::{ComparisonId, Result};

pub(crate) struct Assembled {
    /// The comparison of the rows decided so far, or `None` if there is no suite to show.
    pub comparison: Option<Comparison>,
    /// A job is unfinished, or the planner has yet to run.
    pub is_busy: bool,
    /// The acknowledgements given on this comparison or its pull request's earlier ones, oldest first.
    pub acknowledgements: Vec<Acknowledgement>,
    pub withdrawals: Vec<Withdrawal>,
}

pub(crate) async fn assemble(connection: &mut PgConnection, id: ComparisonId) -> Result<Assembled> {
    // Until the planner has read a command, any suite may be about to run again.
    let row = sqlx::query!(
        r#"select base_sha, base_branch, head_sha, head_branch, threshold, required_uploads, created_at, now() as "now!",
               coalesce(github @> '{"fail_on_inconclusive": true}', false) as "fail_on_inconclusive!",
               plans_saved < plans_asked as "is_being_planned!",
               array(select suite from jobs where comparison_id = $1 and profiled_row is null and (state in ('queued', 'running')
                     or plans_saved < plans_asked and exists (select from wishes where comparison_id = $1 and not is_granted)))
                   as "unfinished_suites!"
           from comparisons where id = $1"#,
        id.0,
    );
    let row = row.fetch_one(&mut *connection).await?;
    let is_busy = row.is_being_planned || !row.unfinished_suites.is_empty();
    let Acknowledgements { standing: accepted, withdrawn: withdrawals } = acknowledgements::of(connection, id).await?;
    let acknowledgements = accepted.iter().map(|(given, _)| given.clone()).collect();
    let (Some(base), Some(threshold)) = (row.base_sha, row.threshold) else {
        return Ok(Assembled { comparison: None, is_busy, acknowledgements, withdrawals });
    };

    let mut verdicts = of_ended_jobs(connection, id).await?;
    let mut early = early_verdicts::of_running_jobs(connection, id).await?;
    early.retain(|early| verdicts.iter().all(|ended| ended.summary.name != early.summary.name));
    let mut uploads = of_uploads(connection, id).await?;
    for (suite, wait) in from_json::<Vec<(String, TimeLimit)>>(row.required_uploads)? {
        // An optional entry only records that base has the suite, so the upload is still awaited.
        if uploads.iter().all(|known| known.summary.name != suite || known.summary.optional) {
            uploads.push(judge::awaited(&suite, None, wait, row.created_at));
        }
    }
    uploads.iter_mut().for_each(|verdict| verdict.summary.stop_waiting_if_overdue(row.now));
    verdicts.extend(early.into_iter().chain(uploads));
    if verdicts.is_empty() {
        return Ok(Assembled { comparison: None, is_busy, acknowledgements, withdrawals });
    }

    let context = GateContext {
        acknowledgements: accepted,
        fail_on_inconclusive: row.fail_on_inconclusive,
        unfinished_suites: row.unfinished_suites,
        is_being_planned: row.is_being_planned,
    };
    let base = Revision::new(from_text(base)?, row.base_branch);
    let head = Revision::new(from_text(row.head_sha)?, row.head_branch);
    let comparison = Comparison::in_context(base, head, from_text(threshold)?, verdicts, &context);
    Ok(Assembled { comparison: Some(comparison), is_busy, acknowledgements, withdrawals })
}

/// One verdict for each suite. A rerun is a new comparison, so earlier ones of the same commits are read too.
async fn of_ended_jobs(connection: &mut PgConnection, id: ComparisonId) -> Result<Vec<SuiteVerdict>> {
    let jobs = sqlx::query!(
        r#"select j.summary as "summary!", j.filter, e.id = c.id as "is_own!",
               (select coalesce(jsonb_agg(verdict order by position), '[]') from verdicts where job_id = j.id)
                   as "rows!: Json<Vec<StoredRow>>"
           from comparisons c join comparisons e on (e.repository_id, e.head_sha) = (c.repository_id, c.head_sha)
               and (e.id = c.id or e.id < c.id and e.base_sha = c.base_sha
                    and (e.pull_request_id = c.pull_request_id or e.is_merge_group and c.is_merge_group))
           join jobs j on j.comparison_id = e.id
           where c.id = $1 and j.summary is not null order by j.id"#,
        id.0,
    );
    let (mut earlier, mut own) = (Vec::new(), Vec::new());
    for job in jobs.fetch_all(connection).await? {
        let verdict = SuiteVerdict { summary: stored::into_summary(job.summary)?, rows: stored::into_rows(job.rows) };
        if job.is_own { own.push((verdict, job.filter)) } else { earlier.push(verdict) }
    }
    Ok(reruns::latest(&earlier, own))
}

async fn of_uploads(connection: &mut PgConnection, id: ComparisonId) -> Result<Vec<SuiteVerdict>> {
    let suites = sqlx::query!(
        r#"select summary, verdicts as "rows: Json<Vec<StoredRow>>" from upload_verdicts where comparison_id = $1 order by position"#,
        id.0
    );
    (suites.fetch_all(connection).await?.into_iter())
        .map(|suite| {
            Ok(SuiteVerdict { summary: stored::into_summary(suite.summary)?, rows: stored::into_rows(suite.rows) })
        })
        .collect()
}
