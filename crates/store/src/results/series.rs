//! Finds the series that a run's values belong to, and adds the new ones.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};

use futures_util::TryStreamExt;
use sqlx::PgConnection;

use super::locks;
use crate::Result;

/// Reading all of a suite's series is quicker than looking each one up, unless it has far more than the run needs.
const SERIES_READ_FOR_A_BENCHMARK: usize = 8;
const MOST_SERIES_READ: usize = 450_000;

/// The benchmark, the metric, its unit and its direction.
pub(super) type SeriesKey<'a> = [&'a str; 4];

/// The series of one suite on one testbed, for one transaction.
pub(crate) struct SuiteSeries<'a> {
    repository: i64,
    testbed: i64,
    suite: &'a str,
    /// Two hashes stand for each key, which saves most of the memory. A hash table would double as it grows.
    ids: BTreeMap<[u64; 2], i64>,
    hasher: RandomState,
    most_read: usize,
    /// `ids` had every series when it was read.
    is_whole: bool,
    is_locked: bool,
}

struct KnownSeries {
    id: i64,
    benchmark: String,
    metric: String,
    unit: String,
    better: String,
}

/// For the rest of the transaction. A plan that was kept from when a table was small would scan it for each name.
pub(super) async fn plan_afresh(tx: &mut PgConnection) -> Result<()> {
    sqlx::raw_sql("set local plan_cache_mode = force_custom_plan").execute(tx).await?;
    Ok(())
}

impl<'a> SuiteSeries<'a> {
    /// For a run of this many `benchmarks`.
    pub async fn read(
        tx: &mut PgConnection,
        (repository, testbed, suite): (i64, i64, &'a str),
        benchmarks: usize,
    ) -> Result<Self> {
        let (ids, hasher, is_whole, is_locked) = Default::default();
        let most_read = (benchmarks * SERIES_READ_FOR_A_BENCHMARK).min(MOST_SERIES_READ);
        let mut series = Self { repository, testbed, suite, ids, hasher, most_read, is_whole, is_locked };
        series.read_all(tx).await.map(|()| series)
    }

    pub(super) async fn ids(&mut self, tx: &mut PgConnection, keys: &[SeriesKey<'_>]) -> Result<Vec<i64>> {
        if let Some(all) = self.known(keys) {
            return Ok(all);
        }
        if !self.is_locked {
            // Two runs must not deadlock on the series that both add. The other may have added them meanwhile.
            locks::lock_series(tx, self.repository, self.testbed).await?;
            self.is_locked = true;
            if self.is_whole {
                self.read_all(tx).await?;
            }
        }
        if !self.is_whole {
            self.look_up(tx, keys).await?;
        }
        self.add(tx, keys).await?;
        Ok(self.known(keys).ok_or(sqlx::Error::RowNotFound)?)
    }

    async fn read_all(&mut self, tx: &mut PgConnection) -> Result<()> {
        let known = sqlx::query_as!(
            KnownSeries,
            "select id, benchmark, metric, unit, better from series where repository_id = $1 and testbed_id = $2 and suite = $3 limit $4",
            self.repository,
            self.testbed,
            self.suite,
            self.most_read as i64,
        );
        let (mut known, mut count) = (known.fetch(tx), 0);
        while let Some(series) = known.try_next().await? {
            self.remember(series);
            count += 1;
        }
        self.is_whole = count < self.most_read;
        Ok(())
    }

    async fn look_up(&mut self, tx: &mut PgConnection, keys: &[SeriesKey<'_>]) -> Result<()> {
        let mut names: Vec<&str> = self.unknown(keys).map(|key| key[0]).collect();
        names.dedup();
        plan_afresh(tx).await?;
        let found = sqlx::query_as!(
            KnownSeries,
            "select id, benchmark, metric, unit, better from unnest($4::text[]) as name cross join lateral (
                 select * from series
                 where repository_id = $1 and testbed_id = $2 and suite = $3 and md5(benchmark) = md5(name) offset 0) s",
            self.repository,
            self.testbed,
            self.suite,
            &names as _,
        );
        found.fetch_all(tx).await?.into_iter().for_each(|series| self.remember(series));
        Ok(())
    }

    async fn add(&mut self, tx: &mut PgConnection, keys: &[SeriesKey<'_>]) -> Result<()> {
        let new: Vec<&SeriesKey<'_>> = self.unknown(keys).collect();
        if new.is_empty() {
            return Ok(());
        }
        let [benchmarks, metrics, units, directions]: [Vec<&str>; 4] =
            std::array::from_fn(|part| new.iter().map(|key| key[part]).collect());
        let added = sqlx::query_as!(
            KnownSeries,
            "insert into series (repository_id, testbed_id, suite, benchmark, metric, unit, better, standing)
             select $1, $2, $3, added.*, coalesce(standing, 'active')
             from unnest($4::text[], $5::text[], $6::text[], $7::text[]) as added (benchmark, metric, unit, better)
             left join (select benchmark, min(standing) as standing from series
                        where repository_id = $1 and suite = $3 and standing <> 'active' group by 1) as known using (benchmark)
             returning id, benchmark, metric, unit, better",
            self.repository,
            self.testbed,
            self.suite,
            &benchmarks as _,
            &metrics as _,
            &units as _,
            &directions as _,
        );
        added.fetch_all(tx).await?.into_iter().for_each(|series| self.remember(series));
        Ok(())
    }

    fn remember(&mut self, KnownSeries { id, benchmark, metric, unit, better }: KnownSeries) {
        self.ids.insert(self.hashes(&[&benchmark, &metric, &unit, &better]), id);
    }

    fn known(&self, keys: &[SeriesKey<'_>]) -> Option<Vec<i64>> {
        keys.iter().map(|key| self.ids.get(&self.hashes(key)).copied()).collect()
    }

    fn unknown<'k, 't>(&self, keys: &'k [SeriesKey<'t>]) -> impl Iterator<Item = &'k SeriesKey<'t>> {
        keys.iter().filter(|key| !self.ids.contains_key(&self.hashes(key)))
    }

    fn hashes(&self, key: &SeriesKey<'_>) -> [u64; 2] {
        [0_u8, 1].map(|salt| self.hasher.hash_one((salt, key)))
    }
}
