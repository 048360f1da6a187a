//! The comparison page.

use std::collections::{BTreeMap, BTreeSet};

use askama::Template;
use photofinish_core::api::{ComparisonView, Idle, Job, State, jobs};
use photofinish_core::comparison::{Comparison, OtherMetric, Row, SuiteSummary};
use photofinish_core::model::{Method, PEAK_MEMORY, RepoName, TIME};
use photofinish_core::profile::{Profile, ProfiledFunction};
use photofinish_core::stats::verdict::{Statistic, Status};
use photofinish_core::{display, text};

use super::profiles;
use super::row_choice::{RowChoice, Shown, figure_of};
use super::row_detail::RowDetail;
use crate::history::pages::sparkline;
use crate::ui::chart::Chart;
use crate::ui::interval_bar::Scale;
use crate::ui::pictures::{self, Case};
use crate::ui::{Badge, Frame, ROWS_A_PAGE, address, age, benchmark_address, split_name};

const LISTED_FUNCTIONS: usize = 6;

#[derive(Template)]
#[template(path = "comparison.html")]
pub(crate) struct ComparisonPage<'a> {
    frame: Frame,
    repository: RepoName,
    view: &'a ComparisonView,
    choice: &'a RowChoice,
    /// The chosen rows, across all pages.
    chosen: Vec<Shown<'a>>,
    /// The detail of the first chosen row, if the address opens one.
    detail: Option<RowDetail>,
    scale: Option<Scale>,
}

impl<'a> ComparisonPage<'a> {
    pub fn new(
        frame: Frame,
        repository: RepoName,
        view: &'a ComparisonView,
        choice: &'a RowChoice,
        detail: Option<RowDetail>,
    ) -> Self {
        let chosen = view.results().map(|results| choice.select(results)).unwrap_or_default();
        let scale = view.results().map(|results| Scale::new(results.threshold, &results.benchmarks));
        Self { frame, repository, view, choice, chosen, detail, scale }
    }

    fn results(&self) -> Option<&Comparison> {
        self.view.results()
    }

    fn title(&self) -> String {
        match (&self.view.pull_request, self.view.commits.first()) {
            (Some(pull), _) if !pull.title.is_empty() => pull.title.clone(),
            (Some(_), _) => "Pull request".to_owned(),
            (None, Some(newest)) => newest.commit.subject.clone(),
            (None, None) if self.view.id == 0 => "Two commits compared".to_owned(),
            (None, None) => format!("Push of {}", self.view.head.sha.short()),
        }
    }

    fn badge(&self) -> Badge {
        let ComparisonView { state, comparison, review, .. } = self.view;
        let gate = comparison.as_ref().or(self.view.early_failure()).map(|comparison| comparison.gate);
        let idle = if self.view.waits_for_uploads() && gate.is_none() { Some(Idle::NoUploads) } else { review.idle };
        Badge::of_comparison(state, &gate, &review.is_acknowledged, &idle)
    }

    /// The address that the command forms post to, if this is an open pull request's newest comparison.
    fn commands_address(&self) -> Option<String> {
        let pull = self.view.pull_request.as_ref().filter(|pull| !pull.closed && self.view.review.is_current)?;
        Some(format!("/repos/{}/pulls/{}", self.repository, pull.number))
    }

    fn suites(&self) -> &[SuiteSummary] {
        self.results().map_or(&[], |results| &results.suites)
    }

    fn testbeds(&self) -> Vec<&str> {
        let mut testbeds: Vec<&str> = self.suites().iter().filter_map(|suite| suite.testbed.as_deref()).collect();
        testbeds.sort_unstable();
        testbeds.dedup();
        testbeds
    }

    /// The CSS class and the caption of the large figure.
    fn figure_caption(comparison: &Comparison) -> (&'static str, String) {
        let first = |status| comparison.benchmarks.iter().find(|row| row.status == status);
        match (first(Status::Regression), first(Status::Improvement)) {
            (Some(row), _) => ("bad", format!("worst regression, in {}", row.title())),
            (None, Some(row)) => ("good", format!("best improvement, in {}", row.title())),
            (None, None) => {
                let compared =
                    comparison.benchmarks.iter().filter(|row| row.metric == TIME && row.speedup.is_some()).count();
                ("plain", format!("geometric mean of {}", text::count(compared, "benchmark")))
            }
        }
    }

    fn has_more(&self) -> bool {
        self.frame.page() < self.chosen.len().div_ceil(ROWS_A_PAGE)
    }

    /// This page's visible rows, and its untouched rows that are folded away.
    fn rows(&self) -> (Vec<&Shown<'a>>, Vec<&Shown<'a>>) {
        let rows = self.chosen.chunks(ROWS_A_PAGE).nth(self.frame.page() - 1).unwrap_or_default();
        let folds = self.choice.folds() && self.frame.page() == 1;
        rows.iter().partition(|shown| !folds || shown.row.status != Status::Untouched)
    }

    /// The number of rows of each status under the other filters, and their total.
    fn counts(&self) -> (BTreeMap<Status, usize>, usize) {
        let rows = self.results().map(|results| self.choice.of_any_status(results)).unwrap_or_default();
        let mut counts = BTreeMap::new();
        rows.iter().filter(|shown| shown.is_judged).for_each(|shown| *counts.entry(shown.row.status).or_default() += 1);
        (counts, rows.len())
    }

    fn untouched(&self) -> usize {
        self.chosen.iter().filter(|shown| shown.row.status == Status::Untouched).count()
    }

    fn suite_names(&self) -> BTreeSet<&str> {
        self.suites().iter().map(|suite| &*suite.name).collect()
    }

    fn metrics(&self) -> BTreeSet<&str> {
        let rows = self.results().into_iter().flat_map(|results| &results.benchmarks);
        rows.flat_map(|row| row.other_metrics.iter().map(|other| &*other.name).chain([&*row.metric])).collect()
    }

    fn is_unpaired(&self) -> bool {
        let mut rows = self.results().into_iter().flat_map(|results| &results.benchmarks);
        rows.any(|row| row.speedup.is_some() && !row.method.is_paired())
    }

    fn detail_address(&self, row: &Row) -> String {
        profiles::row_address(&self.frame.path, row)
    }

    /// Whether the page is to refresh itself.
    fn is_live(&self) -> bool {
        self.view.state.is_active() || self.chosen.iter().any(|shown| shown.row.profile_is_pending)
    }

    fn profile_path(&self) -> String {
        profiles::path(&self.repository, self.view.id)
    }

    fn stacks_address(&self, row: &Row) -> String {
        address(&self.profile_path(), &[("suite", &row.suite), ("name", &row.name)])
    }

    /// The functions that have changed most, in either direction.
    fn listed(profile: &Profile) -> Vec<&ProfiledFunction> {
        let mut sizes: Vec<f64> = profile.functions.iter().map(|function| function.change().abs()).collect();
        sizes.sort_by(|one, other| other.total_cmp(one));
        let least = sizes.get(LISTED_FUNCTIONS - 1).copied().unwrap_or(0.0);
        profile.functions.iter().filter(|function| function.change().abs() >= least).collect()
    }

    fn tone_of(function: &ProfiledFunction) -> &'static str {
        if function.change() > 0.0 { "bad" } else { "good" }
    }

    fn own_time(ns: f64) -> String {
        if ns > 0.0 { display::quantity(ns, "ns") } else { "–".to_owned() }
    }

    fn pictures(&self) -> Vec<Chart> {
        pictures::draw(&self.chosen.iter().filter_map(|shown| Case::of_row(&shown.row)).collect::<Vec<_>>())
    }

    fn bar(&self, row: &Row) -> Option<String> {
        self.scale.as_ref()?.draw(row)
    }

    fn interval(row: &Row) -> Option<String> {
        let unpaired = |method: &str| row.speedup.map(|_| method.to_owned());
        match row.method {
            Method::History => unpaired("by its past noise"),
            Method::Threshold => unpaired("by the threshold alone"),
            Method::Samples => unpaired("by its samples"),
            Method::Lockstep | Method::Rounds => {
                Some(format!("{} · {}", display::interval(row.interval?, &row.unit), text::count(row.pairs, "pair")))
            }
        }
    }

    fn has_several_suites(&self) -> bool {
        self.view.jobs.len() > 1 || self.suites().iter().any(|suite| suite.name != self.suites()[0].name)
    }

    /// The secondary line under a row's name: its suite, testbed, file and other metrics.
    fn context(&self, row: &Row) -> String {
        let suite = self.has_several_suites().then(|| row.suite.clone());
        suite
            .into_iter()
            .chain((self.testbeds().len() > 1).then(|| row.testbed.clone()))
            .chain(row.file.as_deref().or(split_name(&row.name).0).map(str::to_owned))
            .chain(row.other_metrics.iter().filter_map(other_metric))
            .collect::<Vec<_>>()
            .join(" · ")
    }

    /// A sentence on the threshold that the job's runner could hold, and whether that is wider than this comparison's.
    fn calibration(&self, job: &Job) -> Option<(String, bool)> {
        let calibration = job.calibration.as_ref()?;
        let held = calibration.threshold.map_or("no threshold".to_owned(), |held| format!("a threshold of {held}"));
        let is_wider = |results: &Comparison| calibration.threshold.is_none_or(|held| held > results.threshold);
        let day = calibration.measured_at.format("%-d %b %Y");
        let sentence = format!("On {day}, this runner held {held} on its built-in workload.");
        Some((sentence, self.results().is_some_and(is_wider)))
    }

    fn waiting_for(job: &Job) -> String {
        let runner = jobs::runner_with(&job.needs);
        match job.gives_up_at {
            Some(time) => format!(
                "Waiting for a {runner}. If none has connected by {}, the suite counts as not measured.",
                time.format("%H:%M UTC on %-d %b")
            ),
            None => format!("Waiting for a {runner} to become free."),
        }
    }
}

fn other_metric(metric: &OtherMetric) -> Option<String> {
    let name = if metric.name == PEAK_MEMORY { "peak memory" } else { &metric.name };
    Some(format!("{name} {}", metric.values()?).replace(' ', "\u{a0}"))
}
