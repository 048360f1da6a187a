//! Counts of rows by kind. They are all that the gate and the headline need of the rows that are not read.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::Row;
use crate::model::{Method, TIME};
use crate::stats::verdict::Status;

/// What is counted of a row. Its JSON form is stored, so a new field needs a default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RowKind {
    pub status: Status,
    pub is_far_slower: bool,
    pub is_suspect: bool,
    pub is_skipped_on_head_alone: bool,
    pub base_is_broken: bool,
    pub is_time_in_rounds: bool,
    /// It is a time that has a speedup, so it enters the geometric mean.
    pub is_compared_time: bool,
    /// It has a speedup that no pairs gave.
    pub is_unpaired: bool,
}

impl RowKind {
    pub fn of(row: &Row) -> Self {
        Self {
            status: row.status,
            is_far_slower: row.is_far_slower(),
            is_suspect: row.is_suspect(),
            is_skipped_on_head_alone: row.is_skipped_on_head_alone(),
            base_is_broken: row.base_is_broken,
            is_time_in_rounds: row.metric == TIME && row.method == Method::Rounds,
            is_compared_time: row.metric == TIME && row.speedup.is_some(),
            is_unpaired: row.speedup.is_some() && !row.method.is_paired(),
        }
    }
}

/// Its JSON form is stored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tally {
    /// Each suite and kind, with its number of rows.
    kinds: Vec<(String, RowKind, usize)>,
    /// The sum of the logarithms of the compared times' speedups.
    log_speedups: f64,
    /// The largest [`Row::size_of_change`].
    pub largest_change: f64,
    /// The names of all metrics, judged or not.
    pub metrics: BTreeSet<String>,
}

impl Tally {
    pub(super) fn with(&self, rows: &[Row]) -> Self {
        let mut sum = self.clone();
        rows.iter().for_each(|row| sum.add(row));
        sum
    }

    pub fn add(&mut self, row: &Row) {
        self.count_in(row, 1);
        self.largest_change = self.largest_change.max(row.size_of_change());
        for name in row.other_metrics.iter().map(|other| &other.name).chain([&row.metric]) {
            if !self.metrics.contains(name) {
                self.metrics.insert(name.clone());
            }
        }
    }

    /// Takes a row out of the counts, once it has been read and so counts by itself.
    pub fn remove(&mut self, row: &Row) {
        self.count_in(row, -1);
        self.kinds.retain(|(.., count)| *count > 0);
    }

    fn count_in(&mut self, row: &Row, change: i8) {
        let kind = RowKind::of(row);
        match self.kinds.iter_mut().rfind(|(suite, known, _)| *known == kind && *suite == row.suite) {
            Some((.., count)) => *count = count.saturating_add_signed(change.into()),
            None => self.kinds.push((row.suite.clone(), kind, usize::from(change > 0))),
        }
        if let Some(speedup) = row.speedup.filter(|_| kind.is_compared_time) {
            self.log_speedups += f64::from(change) * speedup.ln();
        }
    }

    pub fn merge(&mut self, other: Self) {
        self.kinds.extend(other.kinds);
        self.log_speedups += other.log_speedups;
        self.largest_change = self.largest_change.max(other.largest_change);
        self.metrics.extend(other.metrics);
    }

    /// Each suite and kind, with its number of rows.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, RowKind, usize)> {
        self.kinds.iter().map(|(suite, kind, count)| (suite.as_str(), *kind, *count))
    }

    pub fn count(&self, test: impl Fn(RowKind) -> bool) -> usize {
        self.kinds().filter(|(_, kind, _)| test(*kind)).map(|(.., count)| count).sum()
    }

    pub fn by_status(&self) -> BTreeMap<Status, usize> {
        Status::ALL.into_iter().map(|status| (status, self.count(|kind| kind.status == status))).collect()
    }

    /// Of the compared times' speedups.
    pub(super) fn geometric_mean(&self) -> Option<f64> {
        let count = self.count(|kind| kind.is_compared_time);
        (count > 0).then(|| (self.log_speedups / count as f64).exp())
    }
}
