//! The comparison page.

use std::collections::BTreeSet;

use askama::Template;
use photofinish_core::api::{ComparisonView, Idle, Job, State, Trigger, jobs};
use photofinish_core::comparison::{Comparison, Gate, Revision, Row};
use photofinish_core::model::{Method, RepoName, TIME};
use photofinish_core::stats::verdict::{Statistic, Status};
use photofinish_core::{display, text};

use super::profiles;
use super::results::Results;
use super::rows::choice::{RowChoice, Shown, figure_of};
use super::rows::detail::{RowDetail, compare_arguments};
use super::rows::reader::{ChosenRows, MOST_BLOCKERS_LISTED};
use crate::history::pages::sparkline;
use crate::ui::chart::Chart;
use crate::ui::pictures::{self, Case};
use crate::ui::{Badge, Frame, ROWS_A_PAGE, address, age, benchmark_address, new_runner_address, split_name};

#[derive(Template)]
#[template(path = "comparison.html")]
pub(super) struct ComparisonPage<'a> {
    frame: Frame,
    repository: RepoName,
    view: &'a ComparisonView,
    choice: &'a RowChoice,
    chosen: ChosenRows<'a>,
    /// The detail of the first chosen row, if the address opens one.
    detail: Option<RowDetail>,
    results: Results<'a>,
    /// Base and head as the address names them, on a `/compare` page.
    pub range: Option<[&'a str; 2]>,
}

impl<'a> ComparisonPage<'a> {
    pub fn new(
        frame: Frame,
        repository: RepoName,
        view: &'a ComparisonView,
        choice: &'a RowChoice,
        chosen: ChosenRows<'a>,
        detail: Option<RowDetail>,
    ) -> Self {
        let mut results = Results::new(view.results());
        results.is_final = view.comparison.is_some();
        results.has_several_jobs = view.jobs.len() > 1;
        results.is_of_a_pull_request = view.pull_request.is_some();
        results.tree = frame.github.as_ref().map(|github| format!("{github}/blob/{}", view.head.sha));
        Self { frame, repository, view, choice, chosen, detail, results, range: None }
    }

    fn title(&self) -> String {
        let ComparisonView { pull_request, base, head, commits, provenance, .. } = self.view;
        let name = |side: &Revision| side.label.clone().unwrap_or_else(|| side.sha.short().to_owned());
        let both = || match base {
            Some(base) if name(base) == name(head) => format!("{} against {}", head.sha.short(), base.sha.short()),
            Some(base) => format!("{} against {}", name(head), name(base)),
            None => name(head),
        };
        let start = match (pull_request, provenance.trigger.filter(|_| self.range.is_none()), commits.first()) {
            (Some(pull), ..) if !pull.title.is_empty() => return pull.title.clone(),
            (Some(_), ..) => return "Pull request".to_owned(),
            (None, None, _) => return both(),
            (None, Some(Trigger::Request), _) => return format!("Measurement of {}", both()),
            (None, _, Some(newest)) => return newest.commit.subject.clone(),
            (None, Some(Trigger::Push | Trigger::PullRequest), None) => "Push of",
            (None, Some(Trigger::Backfill), None) => "Backfill of",
            (None, Some(Trigger::Schedule), None) => "Scheduled run of",
            (None, Some(Trigger::MergeQueue), None) => "Merge queue at",
            (None, Some(Trigger::Upload), None) => "Upload for",
        };
        format!("{start} {}", head.sha.short())
    }

    fn badge(&self) -> Badge {
        let ComparisonView { state, comparison, review, .. } = self.view;
        let gate = comparison.as_ref().or(self.view.early_failure()).map(|comparison| comparison.gate);
        let idle = if self.view.waits_for_uploads() && gate.is_none() { Some(Idle::NoUploads) } else { review.idle };
        if self.lacks_pairs() && matches!(gate, Some(Gate::Passed | Gate::NotMeasured)) {
            return Badge::NOT_PAIRED;
        }
        Badge::of_comparison(state, &gate, &review.is_acknowledged, &idle)
    }

    /// The pull request's number, if it is open and this is its newest comparison.
    fn open_pull_request(&self) -> Option<i32> {
        self.view
            .pull_request
            .as_ref()
            .filter(|pull| !pull.closed && self.view.review.is_current)
            .map(|pull| pull.number)
    }

    /// Where a command's form posts to. It names this comparison, so that a stale page cannot act on a newer one.
    fn command_address(&self, number: &i32, command: &str) -> String {
        let path = format!("/repos/{}/pulls/{number}/{command}", self.repository);
        address(&path, &[("comparison", self.view.id.to_string()), ("from", self.frame.here())])
    }

    /// What an acknowledgement would accept, and how many more there are.
    fn blockers(&self) -> (Vec<String>, usize) {
        let Some(comparison) = &self.view.comparison else { return (vec!["Nothing was measured".to_owned()], 0) };
        let listed = comparison.blockers.iter().take(MOST_BLOCKERS_LISTED).map(|blocker| blocker.description());
        (listed.collect(), comparison.count_blockers(|_| true) - comparison.blockers.len().min(MOST_BLOCKERS_LISTED))
    }

    fn can_run_again(&self) -> bool {
        !self.view.jobs.is_empty() && !self.view.review.is_uploaded || self.view.comparison.is_none()
    }

    fn first_failed_row(&self) -> Option<&Row> {
        self.view.results()?.benchmarks.iter().find(|row| row.status == Status::Failed)
    }

    /// The command that shows head's failure in a checkout.
    fn failing_command(&self) -> Option<String> {
        let results = self.view.results().filter(|_| !self.view.jobs.is_empty())?;
        let (base, head) = (&results.base.sha, &results.head.sha);
        Some(self.view.recipe().fetching(head, &compare_arguments([base, head], self.first_failed_row())))
    }

    fn has_more(&self) -> bool {
        self.frame.page() < self.chosen.total.div_ceil(ROWS_A_PAGE)
    }

    /// This page's visible rows, and its untouched rows that are folded away.
    fn rows(&self) -> (Vec<&Shown<'a>>, Vec<&Shown<'a>>) {
        let rows = self
            .chosen
            .rows
            .chunks(ROWS_A_PAGE)
            .nth(self.frame.page() - 1 - self.chosen.skipped / ROWS_A_PAGE)
            .unwrap_or_default();
        let folds = self.choice.folds() && self.frame.page() == 1;
        rows.iter().partition(|shown| !folds || shown.row.status != Status::Untouched)
    }

    fn untouched(&self) -> usize {
        self.chosen.counts.of(Some(Status::Untouched))
    }

    fn suite_names(&self) -> BTreeSet<&str> {
        self.results.suites().iter().map(|suite| &*suite.name).collect()
    }

    fn metrics(&self) -> BTreeSet<&str> {
        self.results.tally.metrics.iter().map(String::as_str).collect()
    }

    /// Whether two commits are shown that were measured apart. An upload's own page is the gate's verdict, and says so.
    fn lacks_pairs(&self) -> bool {
        self.range.is_some() && self.results.tally.count(|kind| kind.is_unpaired) > 0
    }

    fn opens_first_row(&self) -> bool {
        self.detail.is_some()
    }

    fn detail_address(&self, row: &Row) -> String {
        profiles::row_address(&self.frame.path, row)
    }

    /// Whether work is under way that will change the page.
    fn is_busy(&self) -> bool {
        self.view.state.is_active() || self.chosen.rows.iter().any(|shown| shown.row.profile_is_pending)
    }

    fn profile_path(&self) -> String {
        profiles::path(&self.repository, self.view.id)
    }

    fn stacks_address(&self, row: &Row) -> String {
        address(&self.profile_path(), &[("suite", &row.suite), ("name", &row.name)])
    }

    /// There are none if some chosen rows are unread, since a chart would then lack points without saying so.
    fn pictures(&self) -> Vec<Chart> {
        let rows = self.chosen.rows.iter().filter(|_| self.chosen.rows.len() == self.chosen.total);
        pictures::draw(&rows.filter_map(|shown| Case::of_row(&shown.row)).collect::<Vec<_>>())
    }

    /// A sentence on the threshold that the job's runner could hold, and whether that is wider than this comparison's.
    fn calibration(&self, job: &Job) -> Option<(String, bool)> {
        let calibration = job.calibration.as_ref()?;
        let held = calibration.threshold.map_or("no threshold".to_owned(), |held| format!("a threshold of {held}"));
        let is_wider = |results: &Comparison| calibration.threshold.is_none_or(|held| held > results.threshold);
        let day = calibration.measured_at.format("%-d %b %Y");
        let sentence = format!("On {day}, this runner held {held} on its built-in workload.");
        Some((sentence, self.view.results().is_some_and(is_wider)))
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
