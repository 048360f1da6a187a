//! Writes, finds and expires the lists that hold a large comparison's rows.

use std::collections::BTreeMap;
use std::ops::Range;

use photofinish_core::comparison::{BlockerKind, Gap, SuiteSummary, SuiteVerdict, Tally};
use photofinish_core::stats::verdict::Status;
use sqlx::PgConnection;
use sqlx::types::Json;

use super::scanning::{self, UnreadRows};
use super::sorter::RowSorter;
use crate::db::stored::StoredSummary;
use crate::{ComparisonId, RepositoryId, Result, Store};

#[derive(Clone, Copy, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub(crate) enum ListSource {
    Uploads,
    Jobs,
    Request,
}

/// How much of a large comparison is read. Its gate, counts and headline are the same for each.
#[derive(Clone, Copy)]
pub enum Extent {
    Whole,
    /// This many rows of each status, and at least one. It counts as `Blockers` where an acknowledgement stands.
    Leading(usize),
    /// The same, and every row that may block the gate.
    Blockers(usize),
}

pub struct RowList {
    pub(super) id: i64,
    pub(super) inputs: String,
    suites: Json<Vec<StoredSummary>>,
    tally: Json<Tally>,
}

/// What has been read of a list.
pub struct ListExcerpt {
    /// Every suite. The first holds the rows of all.
    pub verdicts: Vec<SuiteVerdict>,
    pub unread: UnreadRows,
    pub tally_of_unread: Tally,
}

impl RowList {
    /// The positions of each status's rows.
    pub(super) fn positions(&self) -> BTreeMap<Status, Range<usize>> {
        let mut end = 0;
        let range = |(status, count)| {
            end += count;
            (status, end - count..end)
        };
        self.tally.by_status().into_iter().map(range).collect()
    }

    pub(crate) async fn read(
        self,
        connection: &mut PgConnection,
        extent: Extent,
        fail_on_inconclusive: bool,
    ) -> Result<ListExcerpt> {
        let (mut positions, mut wanted) = (self.positions(), Vec::new());
        let Json(mut tally) = self.tally;
        let suites: Vec<SuiteSummary> = self.suites.0.into_iter().map(SuiteSummary::from).collect();
        let counts_removed =
            suites.iter().flat_map(|suite| &suite.gaps).any(|gap| matches!(gap, Gap::ManyRemoved { .. }));
        for (status, unread) in &mut positions {
            let may_block = tally.count(|kind| {
                kind.status == *status && BlockerKind::of_rows(kind, fail_on_inconclusive, counts_removed).is_some()
            }) > 0;
            let count = match extent {
                Extent::Whole => unread.len(),
                Extent::Blockers(_) if may_block => unread.len(),
                Extent::Leading(count) | Extent::Blockers(count) => count.max(1).min(unread.len()),
            };
            wanted.push(unread.start..unread.start + count);
            unread.start += count;
        }
        let mut rows = Vec::new();
        scanning::scan(connection, self.id, &wanted, |_, row| {
            tally.remove(&row);
            rows.push(row);
            Ok(())
        })
        .await?;
        let verdict = |summary| SuiteVerdict { summary, rows: std::mem::take(&mut rows) };
        let verdicts = suites.into_iter().map(verdict).collect();
        Ok(ListExcerpt { verdicts, unread: UnreadRows { list: self.id, positions }, tally_of_unread: tally })
    }
}

/// Stores a list, which expires unless [`make_present`] follows.
pub(crate) async fn write(
    tx: &mut PgConnection,
    repository: i64,
    (source, inputs): (ListSource, &str),
    suites: &[SuiteSummary],
    mut rows: RowSorter,
) -> Result<i64> {
    let id = sqlx::query_scalar!(
        "insert into row_lists (repository_id, source, inputs, suites, tally, expires_at)
         values ($1, $2, $3, $4, $5, now() + interval '1 hour') returning id",
        repository,
        <&str>::from(source),
        inputs,
        Json(suites.iter().map(StoredSummary::from).collect::<Vec<_>>()) as _,
        Json(&rows.tally) as _,
    );
    let id = id.fetch_one(&mut *tx).await?;
    for (number, part) in (0_i32..).zip(rows.parts()) {
        let part = part?;
        sqlx::query!("insert into row_parts values ($1, $2, $3, $4)", id, number, part.names, part.rows)
            .execute(&mut *tx)
            .await?;
    }
    Ok(id)
}

/// Makes `list` the comparison's list from this source, or leaves it with none. The caller holds the comparison's lock.
pub(crate) async fn make_present(
    tx: &mut PgConnection,
    comparison: ComparisonId,
    source: ListSource,
    list: Option<i64>,
) -> Result<()> {
    sqlx::query!(
        "update row_lists set comparison_id = $1, expires_at = case when id = $3 then null else now() + interval '1 hour' end
         where id = $3 or comparison_id = $1 and source = $2 and expires_at is null",
        comparison.0,
        <&str>::from(source),
        list,
    )
    .execute(tx)
    .await?;
    Ok(())
}

pub(crate) async fn present(
    connection: &mut PgConnection,
    comparison: ComparisonId,
    source: ListSource,
) -> Result<Option<RowList>> {
    let list = sqlx::query_as!(
        RowList,
        r#"select id, inputs, suites as "suites: _", tally as "tally: _" from row_lists
           where comparison_id = $1 and source = $2 and expires_at is null"#,
        comparison.0,
        <&str>::from(source),
    );
    Ok(list.fetch_optional(connection).await?)
}

impl Store {
    /// Keeps the rows of two commits that were judged on request, so that their next page need not judge them again.
    pub async fn keep_requested_list(
        &self,
        repository: RepositoryId,
        inputs: &str,
        suites: &[SuiteSummary],
        rows: RowSorter,
    ) -> Result<()> {
        let mut tx = self.pool.begin().await?;
        write(&mut tx, repository.0, (ListSource::Request, inputs), suites, rows).await?;
        // Anyone can ask for one, so only the newest few are kept.
        sqlx::query!(
            "delete from row_lists where id in (
                 select id from row_lists where repository_id = $1 and source = 'request' order by id desc offset 4)",
            repository.0,
        )
        .execute(&mut *tx)
        .await?;
        Ok(tx.commit().await?)
    }

    /// `None` if there is no such list, or it might expire while it is read.
    pub async fn requested_list(
        &self,
        repository: RepositoryId,
        inputs: &str,
        extent: Extent,
    ) -> Result<Option<ListExcerpt>> {
        let mut connection = self.pool.acquire().await?;
        let list = sqlx::query_as!(
            RowList,
            r#"select id, inputs, suites as "suites: _", tally as "tally: _" from row_lists
               where repository_id = $1 and source = 'request' and inputs = $2 and expires_at > now() + interval '10 minutes'
               order by id desc limit 1"#,
            repository.0,
            inputs,
        );
        let Some(list) = list.fetch_optional(&mut *connection).await? else { return Ok(None) };
        list.read(&mut connection, extent, false).await.map(Some)
    }

    pub async fn remove_expired_lists(&self) -> Result<()> {
        sqlx::query!("delete from row_lists where expires_at < now()").execute(&self.pool).await?;
        Ok(())
    }
}
