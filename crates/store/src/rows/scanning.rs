//! Reads chosen rows of a list, one part at a time.

use std::collections::BTreeMap;
use std::io::Read;
use std::ops::Range;

use flate2::read::GzDecoder;
use futures_util::TryStreamExt;
use photofinish_core::comparison::Row;
use photofinish_core::stats::verdict::Status;
use sqlx::PgConnection;

use super::sorter::ROWS_A_PART;
use crate::db::stored::StoredRow;
use crate::{Result, Store, StoreError};

/// The rows of one list that have not been read.
#[derive(Clone, Debug)]
pub struct UnreadRows {
    pub(super) list: i64,
    /// Their positions in the list, for each status. The list is in the rows' usual order.
    pub positions: BTreeMap<Status, Range<usize>>,
}

impl Store {
    /// Visits the rows at `positions`, which must be in ascending order. They have no profiles yet.
    pub async fn scan_rows(
        &self,
        rows: &UnreadRows,
        positions: &[Range<usize>],
        mut visit: impl FnMut(usize, Row),
    ) -> Result<()> {
        let visit = |position, row| {
            visit(position, row);
            Ok(())
        };
        scan(&mut *self.pool.acquire().await?, rows.list, positions, visit).await
    }

    /// The positions of the rows that may have `mention` in their name or file, in lower case. With none, of all rows.
    pub async fn positions_mentioning(&self, rows: &UnreadRows, mention: Option<&str>) -> Result<Vec<Range<usize>>> {
        let Some(mention) = mention else { return Ok(rows.positions.values().cloned().collect()) };
        let parts = sqlx::query_scalar!(
            "select part from row_parts where list_id = $1 and strpos(names, $2) > 0 order by part",
            rows.list,
            mention
        );
        let in_part = |start: usize| {
            rows.positions.values().map(move |own| own.start.max(start)..own.end.min(start + ROWS_A_PART))
        };
        let parts = parts.fetch_all(&self.pool).await?.into_iter().map(first_position);
        Ok(parts.flat_map(in_part).filter(|range| !range.is_empty()).collect())
    }
}

fn first_position(part: i32) -> usize {
    part.unsigned_abs() as usize * ROWS_A_PART
}

pub(super) async fn scan(
    connection: &mut PgConnection,
    list: i64,
    positions: &[Range<usize>],
    mut visit: impl FnMut(usize, Row) -> Result<()>,
) -> Result<()> {
    let parts = positions.iter().filter(|range| !range.is_empty());
    let parts = parts.flat_map(|range| range.start / ROWS_A_PART..range.end.div_ceil(ROWS_A_PART));
    let mut parts: Vec<i32> = parts.filter_map(|part| part.try_into().ok()).collect();
    parts.dedup();
    if parts.is_empty() {
        return Ok(());
    }
    let stored = sqlx::query!(
        "select part, rows from row_parts where list_id = $1 and part = any($2) order by part",
        list,
        &parts,
    );
    let (mut stored, mut found, mut lines) = (stored.fetch(connection), 0, String::new());
    while let Some(stored) = stored.try_next().await? {
        found += 1;
        lines.clear();
        GzDecoder::new(&stored.rows[..]).read_to_string(&mut lines).map_err(serde_json::Error::io)?;
        for (position, line) in (first_position(stored.part)..).zip(lines.lines()) {
            let next = positions.get(positions.partition_point(|range| range.end <= position));
            if next.is_some_and(|range| range.contains(&position)) {
                visit(position, serde_json::from_str::<StoredRow>(line)?.into())?;
            }
        }
    }
    (found == parts.len()).then_some(()).ok_or(StoreError::Replaced)
}
