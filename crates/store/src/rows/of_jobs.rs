//! The verdicts of a comparison's ended jobs, one for each suite. If they are large, they are kept as a list too.

use photofinish_core::comparison::SuiteVerdict;
use photofinish_core::judge::reruns;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::lists::{self, ListSource, RowList};
use super::sorter::{BATCH, RowSorter};
use crate::db::stored::{self, StoredRow};
use crate::{ComparisonId, Result};

/// Reads every row, of one suite or of all.
pub(crate) async fn verdicts(
    connection: &mut PgConnection,
    id: ComparisonId,
    suite: Option<&str>,
) -> Result<Vec<SuiteVerdict>> {
    let jobs = sqlx::query!(
        r#"select j.summary as "summary!", j.filter, j.comparison_id = $1 as "is_own!",
               (select coalesce(jsonb_agg(verdict order by position), '[]') from verdicts where job_id = j.id)
                   as "rows!: Json<Vec<StoredRow>>"
           from judged_jobs($1) j where coalesce(j.suite = $2, true) order by j.id"#,
        id.0,
        suite,
    );
    let (mut earlier, mut own) = (Vec::new(), Vec::new());
    for job in jobs.fetch_all(connection).await? {
        let verdict = SuiteVerdict { summary: stored::into_summary(job.summary)?, rows: stored::into_rows(job.rows) };
        if job.is_own { own.push((verdict, job.filter)) } else { earlier.push(verdict) }
    }
    Ok(reruns::latest(&earlier, own))
}

/// The list, unless there is none or a job has ended since it was made.
pub(crate) async fn list(connection: &mut PgConnection, id: ComparisonId) -> Result<Option<RowList>> {
    let Some(list) = lists::present(connection, id, ListSource::Jobs).await? else { return Ok(None) };
    Ok((list.inputs == inputs(connection, id).await?.jobs).then_some(list))
}

/// Makes the list, if the rows are many and it is not there yet. The caller holds the comparison's lock.
pub(crate) async fn renew_list(tx: &mut PgConnection, id: ComparisonId) -> Result<()> {
    let Inputs { jobs, suites, rows, repository } = inputs(tx, id).await?;
    let Some(repository) = repository.filter(|_| rows > BATCH as i64) else { return Ok(()) };
    if list(tx, id).await?.is_some() {
        return Ok(());
    }
    let (mut sorter, mut summaries) = (RowSorter::holding(0), Vec::new());
    for (index, suite) in suites.iter().enumerate().filter(|(index, suite)| !suites[..*index].contains(suite)) {
        for SuiteVerdict { summary, rows } in verdicts(tx, id, Some(suite)).await? {
            sorter.push(index, rows)?;
            summaries.push(summary);
        }
    }
    let list = lists::write(tx, repository, (ListSource::Jobs, &jobs), &summaries, sorter).await?;
    lists::make_present(tx, id, ListSource::Jobs, Some(list)).await
}

struct Inputs {
    jobs: String,
    /// Those of the comparison's own jobs, in their order.
    suites: Vec<String>,
    rows: i64,
    repository: Option<i64>,
}

async fn inputs(connection: &mut PgConnection, id: ComparisonId) -> Result<Inputs> {
    let inputs = sqlx::query_as!(
        Inputs,
        r#"select coalesce(string_agg(id::text, ' ' order by id), '') as "jobs!",
               coalesce(array_agg(suite order by id) filter (where comparison_id = $1), '{}') as "suites!",
               coalesce(sum((select max(position) from verdicts where job_id = j.id)), 0) as "rows!",
               min(repository_id) as repository
           from judged_jobs($1) j"#,
        id.0,
    );
    Ok(inputs.fetch_one(connection).await?)
}
