//! Gathers the gate's inputs for one comparison: verdicts, pending work and acknowledgements.

use photofinish_core::api::Withdrawal;
use photofinish_core::comparison::{Acknowledgement, Comparison, GateContext, Revision, SuiteVerdict, Tally};
use photofinish_core::config::TimeLimit;
use photofinish_core::judge;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::acknowledgements::{self, Acknowledgements};
use crate::db::columns::{from_json, from_text};
use crate::db::stored::{self, StoredRow};
use crate::queue::early_verdicts;
use crate::rows::lists::{self, ListSource, RowList};
use crate::rows::of_jobs;
use crate::{ComparisonId, Extent, ListExcerpt, Result, UnreadRows};

pub(crate) struct Assembled {
    /// The comparison of the rows decided so far, or `None` if there is no suite to show.
    pub comparison: Option<Comparison>,
    pub unread: Vec<UnreadRows>,
    /// A job is unfinished, or the planner has yet to run.
    pub is_busy: bool,
    /// The acknowledgements given on this comparison or its pull request's earlier ones, oldest first.
    pub acknowledgements: Vec<Acknowledgement>,
    pub withdrawals: Vec<Withdrawal>,
}

pub(crate) async fn assemble(connection: &mut PgConnection, id: ComparisonId, extent: Extent) -> Result<Assembled> {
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
        return Ok(Assembled { comparison: None, unread: Vec::new(), is_busy, acknowledgements, withdrawals });
    };

    // Only a row that has been read can be lifted.
    let extent = match extent {
        Extent::Leading(count) if !accepted.is_empty() => Extent::Blockers(count),
        extent => extent,
    };
    let fail_on_inconclusive = row.fail_on_inconclusive;
    let mut reader = ListReader { extent, fail_on_inconclusive, lists: Vec::new(), tally: Tally::default() };
    let mut verdicts = match of_jobs::list(connection, id).await? {
        Some(list) => reader.read(connection, list).await?,
        None => of_jobs::verdicts(connection, id, None).await?,
    };
    let mut early = early_verdicts::of_running_jobs(connection, id).await?;
    early.retain(|early| verdicts.iter().all(|ended| ended.summary.name != early.summary.name));
    let mut uploads = match lists::present(connection, id, ListSource::Uploads).await? {
        Some(list) => reader.read(connection, list).await?,
        None => of_uploads(connection, id).await?,
    };
    for (suite, wait) in from_json::<Vec<(String, TimeLimit)>>(row.required_uploads)? {
        // An optional entry only records that base has the suite, so the upload is still awaited.
        if uploads.iter().all(|known| known.summary.name != suite || known.summary.optional) {
            uploads.push(judge::awaited(&suite, None, wait, row.created_at));
        }
    }
    uploads.iter_mut().for_each(|verdict| verdict.summary.stop_waiting_if_overdue(row.now));
    verdicts.extend(early.into_iter().chain(uploads));
    if verdicts.is_empty() {
        return Ok(Assembled { comparison: None, unread: Vec::new(), is_busy, acknowledgements, withdrawals });
    }

    let context = GateContext {
        acknowledgements: accepted,
        fail_on_inconclusive,
        unfinished_suites: row.unfinished_suites,
        is_being_planned: row.is_being_planned,
        unread: reader.tally,
    };
    let base = Revision::new(from_text(base)?, row.base_branch);
    let head = Revision::new(from_text(row.head_sha)?, row.head_branch);
    let comparison = Comparison::in_context(base, head, from_text(threshold)?, verdicts, &context);
    Ok(Assembled { comparison: Some(comparison), unread: reader.lists, is_busy, acknowledgements, withdrawals })
}

/// Reads lists, and gathers what it leaves unread.
struct ListReader {
    extent: Extent,
    fail_on_inconclusive: bool,
    lists: Vec<UnreadRows>,
    tally: Tally,
}

impl ListReader {
    async fn read(&mut self, connection: &mut PgConnection, list: RowList) -> Result<Vec<SuiteVerdict>> {
        let ListExcerpt { verdicts, unread, tally_of_unread } =
            list.read(connection, self.extent, self.fail_on_inconclusive).await?;
        self.lists.push(unread);
        self.tally.merge(tally_of_unread);
        Ok(verdicts)
    }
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
