//! The HTML report: the comparison page's results as one file that needs no server and no network.

use std::borrow::Cow;
use std::cell::Cell;
use std::collections::HashMap;

use askama::Template;
use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use photofinish_core::api::State;
use photofinish_core::comparison::{Comparison, Gate, Row};
use photofinish_core::judge::Sides;
use photofinish_core::model::{Method, TIME};
use photofinish_core::saved::{MeasuredSuite, SavedComparison};
use photofinish_core::stats::verdict::{Statistic, Status};
use photofinish_core::{display, report, text};
use photofinish_github::MAX_TEXT_BYTES;
use sha2::{Digest, Sha256};

use super::results::Results;
use super::rows::choice::{Shown, figure_of};
use super::rows::detail::RowDetail;
use crate::http::assets::{FLAME_GRAPH_SCRIPT, LOGO, PAGE_SCRIPT, STYLE};
use crate::ui::chart::Chart;
use crate::ui::pictures::{self, Case};
use crate::ui::{Badge, split_name, without_bidi_controls};

const SCRIPTS: [&str; 3] = [PAGE_SCRIPT, FLAME_GRAPH_SCRIPT, include_str!("../../../../static/report.js")];
/// Charts are most of a row's bytes, so only the first rows get them. Those that have changed come first.
const MOST_ROWS_WITH_CHARTS: usize = 500;

#[derive(Template)]
#[template(path = "report.html")]
struct Report<'a> {
    saved: &'a SavedComparison,
    comparison: &'a Comparison,
    results: Results<'a>,
    changed: Vec<Shown<'a>>,
    untouched: Vec<Shown<'a>>,
    suites: HashMap<&'a str, (&'a MeasuredSuite, HashMap<&'a str, Sides<'a>>)>,
    rows_drawn: Cell<usize>,
}

pub fn html_report(saved: &SavedComparison) -> askama::Result<String> {
    let comparison = &saved.comparison;
    let rows = comparison.benchmarks.iter().map(|row| Shown { row: Cow::Borrowed(row), is_judged: true });
    let (untouched, changed) = rows.partition(|shown| shown.row.status == Status::Untouched);
    let suites = saved.measured.iter().map(|suite| (suite.plan.name.as_str(), (suite, suite.sides()))).collect();
    let results = Results::new(Some(comparison));
    let report = Report { saved, comparison, results, changed, untouched, suites, rows_drawn: Cell::new(0) };
    report.render().map(without_bidi_controls)
}

impl Report<'_> {
    /// The browser runs the report's own scripts and no others, and makes no request.
    fn content_policy() -> String {
        let hash = |text: &str| format!("'sha256-{}'", BASE64.encode(Sha256::digest(text)));
        let (style, scripts) = (hash(STYLE), SCRIPTS.map(hash).join(" "));
        format!(
            "default-src 'none'; img-src data:; style-src {style}; script-src {scripts}; base-uri 'none'; form-action 'none'"
        )
    }

    fn logo() -> String {
        format!("data:image/svg+xml;base64,{}", BASE64.encode(LOGO))
    }

    fn badge(&self) -> Badge {
        Badge::of_comparison(&State::Done, &Some(self.comparison.gate), &self.comparison.is_acknowledged(), &None)
    }

    /// JSON does not hold every blocker, so a saved comparison may have its reason in the headline alone.
    fn lacks_a_reason(&self) -> bool {
        self.comparison.gate == Gate::NotMeasured && self.comparison.warnings().is_empty()
    }

    fn markdown(&self) -> String {
        report::markdown_within(self.comparison, MAX_TEXT_BYTES)
    }

    fn has_pairs(&self) -> bool {
        self.comparison.benchmarks.iter().any(|row| row.interval.is_some() && row.method.is_paired())
    }

    /// The script opens the first regression, and a row has no address of its own.
    fn opens_first_row(&self) -> bool {
        false
    }

    fn detail_address(&self, _: &Row) -> &'static str {
        "#"
    }

    fn detail(&self, row: &Row) -> RowDetail {
        let has_charts = self.rows_drawn.replace(self.rows_drawn.get() + 1) < MOST_ROWS_WITH_CHARTS;
        let sides = self.suites.get(&*row.suite).filter(|_| has_charts).and_then(|(_, sides)| sides.get(&*row.name));
        let samples = <[_; 2]>::from(sides.copied().unwrap_or_default()).map(|run| run?.metric(&row.metric));
        let Comparison { base, head, .. } = self.comparison;
        let mut detail = RowDetail::new(
            row,
            [self.comparison.substitute_base_of(row).unwrap_or(&base.sha), &head.sha],
            samples,
            None,
            false,
            report::Recipe::default(),
        );
        // No commit holds the edits that were measured.
        detail.command.take_if(|_| head.dirty);
        detail
    }

    fn stacks(&self, row: &Row) -> Option<String> {
        serde_json::to_string(self.suites.get(&*row.suite)?.0.stacks(row)?).ok()
    }

    fn pictures(&self) -> Vec<Chart> {
        pictures::draw(&self.comparison.benchmarks.iter().filter_map(Case::of_row).collect::<Vec<_>>())
    }
}
