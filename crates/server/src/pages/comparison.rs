//! The comparison page.

use askama::Template;
use photofinish_core::api::{self, ComparisonView, Job, State};
use photofinish_core::comparison::{Comparison, OtherMetric, Row, SuiteSummary};
use photofinish_core::ids::RepoName;
use photofinish_core::measurement::{Method, PEAK_MEMORY, TIME};
use photofinish_core::verdict::{Statistic, Status};
use photofinish_core::{display, text};

use super::interval_bar::Scale;
use super::{Badge, Frame, age};

#[derive(Template)]
#[template(path = "comparison.html")]
pub(crate) struct ComparisonPage {
    frame: Frame,
    repository: RepoName,
    view: ComparisonView,
    only: Option<Status>,
    scale: Option<Scale>,
}

impl ComparisonPage {
    pub fn new(frame: Frame, repository: RepoName, view: ComparisonView, only: Option<Status>) -> Self {
        let mut page = Self { frame, repository, view, only, scale: None };
        page.scale = page.results().map(|results| Scale::new(results.threshold, &results.benchmarks));
        page
    }

    /// The comparison, or as much of it as there is.
    fn results(&self) -> Option<&Comparison> {
        self.view.comparison.as_ref().or(self.view.partial.as_ref())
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
        Badge::of_state(&self.view.state, &self.view.comparison.as_ref().map(|comparison| comparison.gate))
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

    /// What the large figure is.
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

    /// The rows in view, and those that are folded away.
    fn rows(&self) -> (Vec<&Row>, Vec<&Row>) {
        let all = self.results().map_or(&[][..], |results| &results.benchmarks);
        match self.only {
            Some(status) => (all.iter().filter(|row| row.status == status).collect(), Vec::new()),
            None => all.iter().partition(|row| row.status != Status::Untouched),
        }
    }

    fn is_chosen(&self, status: &Status) -> bool {
        self.only == Some(*status)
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

    /// A pytest name starts with its file, which goes on the line below.
    fn short_name(row: &Row) -> &str {
        let after_file = row.file.as_ref().and_then(|file| row.name.strip_prefix(file.as_str())?.strip_prefix("::"));
        after_file.unwrap_or(&row.name)
    }

    /// The quiet line under a name.
    fn context(&self, row: &Row) -> String {
        let suite = self.has_several_suites().then(|| row.suite.clone());
        suite
            .into_iter()
            .chain((self.testbeds().len() > 1).then(|| row.testbed.clone()))
            .chain(row.file.clone())
            .chain(row.other_metrics.iter().filter_map(other_metric))
            .collect::<Vec<_>>()
            .join(" · ")
    }

    /// What the job's runner could hold, and whether that is too wide for this comparison.
    fn calibration(&self, job: &Job) -> Option<(String, bool)> {
        let calibration = job.calibration.as_ref()?;
        let held = calibration.threshold.map_or("no threshold".to_owned(), |held| format!("a threshold of {held}"));
        let is_wider = |results: &Comparison| calibration.threshold.is_none_or(|held| held > results.threshold);
        let day = calibration.measured_at.format("%-d %b %Y");
        Some((
            format!("On {day}, this runner held {held} on its built-in workload."),
            self.results().is_some_and(is_wider),
        ))
    }

    fn waiting_for(job: &Job) -> String {
        let runner = api::runner_with(&job.needs);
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
    Some(format!("{name} {}", metric.values()?))
}
