//! The regressions that a comparison's uploads have shown so far. Judging them again must not lose one.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use photofinish_core::comparison::Row;
use photofinish_core::stats::verdict::Status;
use sqlx::types::Json;

use super::lists::{self, ListSource};
use super::scanning;
use super::sorter::BATCH;
use super::spool::{Record, Spool};
use crate::db::stored::StoredRow;
use crate::{ComparisonId, Result, Store, Stream};

#[derive(Default)]
pub struct EarlierRegressions {
    spool: Spool,
    /// By suite and testbed, and then by a hash of the name.
    records: HashMap<(String, String), HashMap<u64, Vec<Record>>>,
    hasher: RandomState,
}

impl EarlierRegressions {
    fn add(&mut self, row: Row) -> Result<()> {
        let record = self.spool.push(&StoredRow::from(&row))?;
        let by_name = self.records.entry((row.suite, row.testbed)).or_default();
        by_name.entry(self.hasher.hash_one(&row.name)).or_insert_with(|| Vec::with_capacity(1)).push(record);
        Ok(())
    }

    /// Takes out those of the benchmarks that `rows` are about.
    pub fn take_for(&mut self, stream: &Stream, rows: &[Row]) -> Result<Vec<Row>> {
        let Some(by_name) = self.records.get_mut(&key(stream)) else { return Ok(Vec::new()) };
        read(&self.spool, rows.iter().filter_map(|row| by_name.remove(&self.hasher.hash_one(&row.name))))
    }

    /// Takes out one batch of those that are left. It is empty when none is.
    pub fn take_more(&mut self, stream: &Stream) -> Result<Vec<Row>> {
        let Some(by_name) = self.records.get_mut(&key(stream)) else { return Ok(Vec::new()) };
        read(&self.spool, by_name.extract_if(|_, _| true).take(BATCH).map(|(_, records)| records))
    }
}

fn key(stream: &Stream) -> (String, String) {
    (stream.suite.clone(), stream.testbed.to_string())
}

fn read(spool: &Spool, records: impl Iterator<Item = Vec<Record>>) -> Result<Vec<Row>> {
    records.flatten().map(|record| Ok(spool.read::<StoredRow>(record)?.into())).collect()
}

impl Store {
    pub async fn regressions_of_uploads(&self, id: ComparisonId) -> Result<EarlierRegressions> {
        let (mut tx, mut earlier) = (self.begin_snapshot().await?, EarlierRegressions::default());
        let held = sqlx::query_scalar!(
            r#"select jsonb_path_query(verdicts, '$[*] ? (@.status == "regression")') as "row!: Json<StoredRow>"
               from upload_verdicts where comparison_id = $1"#,
            id.0,
        );
        held.fetch_all(&mut *tx).await?.into_iter().try_for_each(|row| earlier.add(row.0.into()))?;
        if let Some(list) = lists::present(&mut tx, id, ListSource::Uploads).await? {
            let positions = list.positions().remove(&Status::Regression);
            scanning::scan(&mut tx, list.id, positions.as_slice(), |_, row| earlier.add(row)).await?;
        }
        tx.commit().await?;
        Ok(earlier)
    }
}
