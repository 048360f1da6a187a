//! Which rows of a comparison are shown, and in which order. All of it is kept in the address.

use std::borrow::Cow;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use photofinish_core::api::Figure;
use photofinish_core::comparison::{OtherMetric, Rank, Row};
use photofinish_core::stats::verdict::{Statistic, Status};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ui::Badge;

/// It applies to the page and to CSV. JSON and Markdown are always whole.
#[derive(Default, Deserialize, JsonSchema)]
pub(crate) struct RowChoice {
    pub status: Option<Status>,
    /// A part of the name or the file.
    q: Option<String>,
    /// Left out, what is judged.
    metric: Option<String>,
    suite: Option<String>,
    testbed: Option<String>,
    /// Left out, regressions and failures come first, and then improvements.
    sort: Option<Sort>,
    /// The whole name of one row, which is shown in detail.
    pub open: Option<String>,
    pub format: Option<Download>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Sort {
    Worst,
    Best,
    Name,
    Largest,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Download {
    Csv,
    Json,
    Markdown,
}

pub(crate) struct Shown<'a> {
    pub row: Cow<'a, Row>,
    /// False for a secondary metric taken from another metric's row. Its status then means nothing.
    pub is_judged: bool,
}

impl Shown<'_> {
    pub fn row(&self) -> &Row {
        &self.row
    }

    pub(crate) fn badge(&self) -> Badge {
        if self.is_judged { Badge::of_status(&self.row.status) } else { Badge::NOT_JUDGED }
    }
}

impl RowChoice {
    /// Whether untouched rows are folded away, as they are with no status, metric, search, sort or open row.
    pub(crate) fn folds(&self) -> bool {
        self.status.is_none() && self.q.is_none() && self.sort.is_none() && self.open.is_none() && self.metric.is_none()
    }

    pub(super) fn is_sorted(&self) -> bool {
        self.sort.is_some()
    }

    pub(super) fn is_by_status_alone(&self) -> bool {
        [&self.q, &self.metric, &self.suite, &self.testbed, &self.open].iter().all(|filter| filter.is_none())
            && !self.is_sorted()
    }

    pub(super) fn filter(&self) -> RowFilter<'_> {
        let search = self.q.as_ref().map(|search| search.trim().to_lowercase());
        RowFilter { choice: self, search, hasher: RandomState::new() }
    }

    /// The row as it is shown under the chosen metric. `None` if it lacks that metric.
    pub(super) fn show<'a>(&self, row: Cow<'a, Row>) -> Option<Shown<'a>> {
        let Some(metric) = self.metric.as_ref().filter(|metric| **metric != row.metric) else {
            return Some(Shown { row, is_judged: true });
        };
        let other = row.other_metrics.iter().find(|other| other.name == *metric)?;
        Some(Shown { row: Cow::Owned(row_for(&row, other)), is_judged: false })
    }

    /// Keeps those of the chosen status, and puts them in the chosen order.
    pub(super) fn arrange(&self, rows: &mut Vec<Candidate>) {
        rows.retain(|row| self.status.is_none() || row.status() == self.status);
        let usual = |one: &Candidate, other: &Candidate| one.usual_order().cmp(&other.usual_order());
        match self.sort {
            Some(Sort::Name) => rows.sort_unstable_by(|one, other| {
                alphanumeric_sort::compare_str(&*one.name, &*other.name).then_with(|| usual(one, other))
            }),
            Some(_) => {
                rows.sort_unstable_by(|one, other| one.figure.total_cmp(&other.figure).then_with(|| usual(one, other)))
            }
            None => {}
        }
    }
}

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

/// What ordering needs of a row. It is small, since there is one for each row of a large comparison.
pub(super) struct Candidate {
    pub place: Place,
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
    /// `None` for a metric that is not judged.
    pub fn status(&self) -> Option<Status> {
        self.is_judged.then_some(self.rank.0)
    }

    fn usual_order(&self) -> (bool, Rank, Place) {
        (!self.is_judged, self.rank, self.place)
    }
}

/// Every filter of a choice but the status.
pub(super) struct RowFilter<'a> {
    choice: &'a RowChoice,
    search: Option<String>,
    hasher: RandomState,
}

impl RowFilter<'_> {
    /// Text that each row which passes has in its name or file, in lower case.
    pub fn mention(&self) -> Option<String> {
        self.choice.open.as_ref().map(|name| name.to_lowercase()).or_else(|| self.search.clone())
    }

    pub fn candidate(&self, place: Place, row: &Row) -> Option<Candidate> {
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

    /// Puts the candidates in their usual order. A metric that is not judged is kept once, where it has no row of its own.
    pub fn settle(&self, rows: &mut Vec<Candidate>) {
        rows.sort_unstable_by_key(Candidate::usual_order);
        if self.choice.metric.is_some() {
            let mut seen = HashSet::new();
            rows.retain(|row| seen.insert(row.benchmark) || row.is_judged);
        }
    }
}

pub(crate) fn figure_of(metric: &OtherMetric) -> Option<Figure> {
    Figure::new(metric.better.speedup(metric.base?, metric.head?), &metric.unit)
}

fn row_for(main: &Row, metric: &OtherMetric) -> Row {
    let (speedup, display) = figure_of(metric).map(|figure| (figure.speedup, figure.display)).unzip();
    Row {
        metric: metric.name.clone(),
        unit: metric.unit.clone(),
        base: metric.base,
        head: metric.head,
        base_median: metric.base,
        head_median: metric.head,
        speedup,
        display,
        interval: None,
        statistic: Statistic::Median,
        threshold: None,
        note: None,
        log: None,
        profile: None,
        other_metrics: Vec::new(),
        ..main.clone()
    }
}
