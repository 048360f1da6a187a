//! Which rows of a comparison are shown, and in which order. All of it is kept in the address.

use std::borrow::Cow;

use photofinish_core::api::Figure;
use photofinish_core::comparison::{OtherMetric, Row};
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
    pub(super) metric: Option<String>,
    pub(super) suite: Option<String>,
    pub(super) testbed: Option<String>,
    /// Left out, regressions and failures come first, and then improvements.
    pub(super) sort: Option<Sort>,
    /// The whole name of one row, which is shown in detail.
    pub open: Option<String>,
    pub format: Option<Download>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub(super) enum Sort {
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

    pub(super) fn is_by_status_alone(&self) -> bool {
        [&self.q, &self.metric, &self.suite, &self.testbed, &self.open].iter().all(|filter| filter.is_none())
            && self.sort.is_none()
    }

    pub(super) fn search(&self) -> Option<String> {
        self.q.as_ref().map(|search| search.trim().to_lowercase())
    }

    /// Text that each chosen row has in its name or file, in lower case.
    pub(super) fn mention(&self) -> Option<String> {
        self.open.as_ref().map(|name| name.to_lowercase()).or_else(|| self.search())
    }

    /// The row as it is shown under the chosen metric. `None` if it lacks that metric.
    pub(super) fn show<'a>(&self, row: Cow<'a, Row>) -> Option<Shown<'a>> {
        let Some(metric) = self.metric.as_ref().filter(|metric| **metric != row.metric) else {
            return Some(Shown { row, is_judged: true });
        };
        let other = row.other_metrics.iter().find(|other| other.name == *metric)?;
        Some(Shown { row: Cow::Owned(row_for(&row, other)), is_judged: false })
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
