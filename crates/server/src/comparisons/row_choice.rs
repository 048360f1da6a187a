//! Which rows of a comparison are shown, and in which order. All of it is kept in the address.

use std::borrow::Cow;
use std::collections::HashSet;

use photofinish_core::api::Figure;
use photofinish_core::comparison::{Comparison, OtherMetric, Row};
use photofinish_core::stats::verdict::{Statistic, Status};
use photofinish_core::text::csv_cell;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::ui::Badge;

/// It applies to the page and to CSV. JSON and Markdown are always whole.
#[derive(Deserialize, JsonSchema)]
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

    pub fn select<'a>(&self, comparison: &'a Comparison) -> Vec<Shown<'a>> {
        let mut rows = self.of_any_status(comparison);
        rows.retain(|shown| self.status.is_none_or(|status| shown.is_judged && shown.row.status == status));
        // Rows that lack the figure come last.
        let by = |rows: &mut [Shown<'_>], figure: fn(&Row) -> Option<f64>| {
            let key = |shown: &Shown<'_>| figure(&shown.row).unwrap_or(f64::INFINITY);
            rows.sort_by(|one, other| key(one).total_cmp(&key(other)));
        };
        match self.sort {
            Some(Sort::Worst) => by(&mut rows, |row| row.speedup),
            Some(Sort::Best) => by(&mut rows, |row| Some(-row.speedup?)),
            Some(Sort::Largest) => by(&mut rows, |row| Some(-row.head?)),
            Some(Sort::Name) => {
                rows.sort_by(|one, other| alphanumeric_sort::compare_str(&one.row.name, &other.row.name))
            }
            None => rows.sort_by_key(|shown| !shown.is_judged),
        }
        rows
    }

    pub(crate) fn of_any_status<'a>(&self, comparison: &'a Comparison) -> Vec<Shown<'a>> {
        let search = self.q.as_ref().map(|search| search.trim().to_lowercase());
        let is = |wanted: &Option<String>, value: &str| wanted.as_ref().is_none_or(|wanted| wanted == value);
        let rows = comparison.benchmarks.iter().filter(|row| {
            let mentions =
                |search: &String| row.file.iter().chain([&row.name]).any(|text| text.to_lowercase().contains(search));
            is(&self.suite, &row.suite)
                && is(&self.testbed, &row.testbed)
                && is(&self.open, &row.name)
                && search.as_ref().is_none_or(mentions)
        });
        let judged = rows.clone().filter(|row| is(&self.metric, &row.metric));
        let mut shown: Vec<_> = judged.clone().map(|row| Shown { row: Cow::Borrowed(row), is_judged: true }).collect();
        if let Some(metric) = &self.metric {
            let mut seen: HashSet<_> = judged.map(|row| (&row.suite, &row.testbed, &row.name)).collect();
            for row in rows {
                let other = row.other_metrics.iter().find(|other| other.name == *metric);
                if let Some(other) = other.filter(|_| seen.insert((&row.suite, &row.testbed, &row.name))) {
                    shown.push(Shown { row: Cow::Owned(row_for(row, other)), is_judged: false });
                }
            }
        }
        shown
    }

    pub fn csv(&self, comparison: &Comparison) -> Result<Vec<u8>, csv::Error> {
        let mut out = csv::Writer::from_writer(Vec::new());
        let header = "suite,testbed,benchmark,metric,unit,status,base,head,speedup,interval_low,interval_high,pairs";
        out.write_record(header.split(','))?;
        for Shown { row, is_judged } in self.select(comparison) {
            let status = if is_judged { row.status.name() } else { "" };
            let words = [&*row.suite, &row.testbed, &row.name, &row.metric, &row.unit, status].map(csv_cell);
            let [low, high] = [0, 1].map(|end| row.interval.map(|interval| interval[end]));
            let [base, head] = row.values();
            let figures = [base, head, row.speedup, low, high, Some(row.pairs as f64)];
            out.write_record(
                words.into_iter().chain(figures.map(|figure| figure.map(|x| x.to_string()).unwrap_or_default())),
            )?;
        }
        Ok(out.into_inner().map_err(csv::IntoInnerError::into_error)?)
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
