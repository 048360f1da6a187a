//! Applies a choice to rows that pass by one at a time, and keeps only their places.

use std::borrow::Cow;
use std::cmp::Ordering;
use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};

use photofinish_core::comparison::{Rank, Row};
use photofinish_core::stats::verdict::Status;
use photofinish_store::BATCH;

use super::choice::{RowChoice, Shown, Sort};

/// Where a row is: in memory, or in one of the lists that are partly unread.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    list: Option<u8>,
    index: u32,
}

impl Place {
    pub fn new(list: Option<usize>, index: usize) -> Self {
        Self { list: list.map(|list| list as u8), index: index as u32 }
    }

    pub fn list(self) -> Option<usize> {
        self.list.map(usize::from)
    }

    pub fn index(self) -> usize {
        self.index as usize
    }
}

/// The numbers of the rows that pass every filter but the status.
#[derive(Default)]
pub(crate) struct Counts {
    /// Those that are judged.
    pub by_status: BTreeMap<Status, usize>,
    pub all: usize,
}

impl Counts {
    pub fn of(&self, status: Option<Status>) -> usize {
        status.map_or(self.all, |status| self.by_status.get(&status).copied().unwrap_or(0))
    }
}

/// What ordering needs of a row.
struct Candidate {
    place: Place,
    rank: Rank,
    is_judged: bool,
    /// The figure to sort by. Rows that lack it come last.
    figure: f64,
    /// Empty unless the order is by name.
    name: Box<str>,
    /// A hash of its suite, testbed and name, where a metric is chosen.
    benchmark: u64,
}

impl Candidate {
    fn usual_order(&self) -> (bool, Rank, Place) {
        (!self.is_judged, self.rank, self.place)
    }

    fn order(&self, other: &Self) -> Ordering {
        (self.figure.total_cmp(&other.figure))
            .then_with(|| alphanumeric_sort::compare_str(&*self.name, &*other.name))
            .then_with(|| self.usual_order().cmp(&other.usual_order()))
    }
}

pub(super) struct Selection<'a> {
    choice: &'a RowChoice,
    search: Option<String>,
    hasher: RandomState,
    /// How many of the first rows are wanted.
    most: usize,
    /// Those that have been counted, and may be among the first.
    chosen: Vec<Candidate>,
    uncounted: Vec<Candidate>,
    counts: Counts,
}

impl<'a> Selection<'a> {
    pub fn of_first(most: usize, choice: &'a RowChoice) -> Self {
        let (hasher, chosen, uncounted, counts) = Default::default();
        Self { choice, search: choice.search(), hasher, most, chosen, uncounted, counts }
    }

    pub fn add(&mut self, place: Place, row: &Row) {
        self.uncounted.extend(self.candidate(place, row));
        // Under a chosen metric, a row that is still to come may take this one's place.
        if self.choice.metric.is_none() && self.uncounted.len() > self.most.max(BATCH) {
            self.count();
        }
    }

    /// The places of the first chosen rows, in their order.
    pub fn finish(mut self) -> (Vec<Place>, Counts) {
        if self.choice.metric.is_some() {
            // A metric that is not judged is shown once, and only where it has no row of its own.
            let mut seen = HashSet::new();
            self.uncounted.sort_unstable_by_key(Candidate::usual_order);
            self.uncounted.retain(|row| seen.insert(row.benchmark) || row.is_judged);
        }
        self.count();
        self.chosen.sort_unstable_by(Candidate::order);
        (self.chosen.iter().map(|row| row.place).collect(), self.counts)
    }

    fn count(&mut self) {
        let status = |row: &Candidate| row.is_judged.then_some(row.rank.0);
        let mut rows = std::mem::take(&mut self.uncounted);
        self.counts.all += rows.len();
        rows.iter().filter_map(status).for_each(|status| *self.counts.by_status.entry(status).or_default() += 1);
        rows.retain(|row| self.choice.status.is_none() || status(row) == self.choice.status);
        rows.append(&mut self.chosen);
        if rows.len() > self.most {
            rows.select_nth_unstable_by(self.most, Candidate::order);
            rows.truncate(self.most);
        }
        self.chosen = rows;
    }

    fn candidate(&self, place: Place, row: &Row) -> Option<Candidate> {
        let RowChoice { suite, testbed, open, metric, sort, .. } = self.choice;
        let is = |wanted: &Option<String>, value: &str| wanted.as_ref().is_none_or(|wanted| wanted == value);
        let mentions =
            |search: &String| row.file.iter().chain([&row.name]).any(|text| text.to_lowercase().contains(search));
        let passes = is(suite, &row.suite)
            && is(testbed, &row.testbed)
            && is(open, &row.name)
            && self.search.as_ref().is_none_or(mentions);
        let Shown { row: shown, is_judged } = self.choice.show(Cow::Borrowed(passes.then_some(row)?))?;
        let figure = match sort {
            Some(Sort::Worst) => shown.speedup,
            Some(Sort::Best) => shown.speedup.map(|speedup| -speedup),
            Some(Sort::Largest) => shown.head.map(|value| -value),
            Some(Sort::Name) | None => None,
        };
        Some(Candidate {
            place,
            rank: row.rank(),
            is_judged,
            figure: figure.unwrap_or(f64::INFINITY),
            name: if matches!(sort, Some(Sort::Name)) { row.name.as_str().into() } else { Box::default() },
            benchmark: metric.as_ref().map_or(0, |_| self.hasher.hash_one((&row.suite, &row.testbed, &row.name))),
        })
    }
}
