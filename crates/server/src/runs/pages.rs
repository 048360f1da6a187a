//! The pages of the queue, of the runs, and of the form that chooses two revisions to compare.

use std::collections::HashSet;

use askama::Template;
use photofinish_core::api::{RunList, RunSummary, RunView, Trigger};
use photofinish_core::model::results::{Benchmark, Reading, Status};
use photofinish_core::model::{RepoName, TIME};
use photofinish_core::{display, text};
use photofinish_store::BATCH;
use photofinish_store::{NamedRef, RepositoryId};

use crate::App;
use crate::http::Result;
use crate::ui::chart::Chart;
use crate::ui::pictures::{self, Case};
use crate::ui::{Badge, Frame, ROWS_A_PAGE, address, age, split_name};

#[derive(Template)]
#[template(path = "runs/runs.html")]
pub(crate) struct RunsPage {
    pub frame: Frame,
    pub repository: RepoName,
    pub list: RunList,
}

#[derive(Template)]
#[template(path = "runs/run.html")]
pub(crate) struct RunPage {
    pub frame: Frame,
    pub repository: RepoName,
    pub run: RunView,
    pub choices: Choices,
    /// Those of its benchmarks that have a page of history.
    pub with_history: HashSet<String>,
    /// Whether its pull request has a page here. One that is known only from an imported run has none.
    pub has_pull_request: bool,
}

#[derive(Template)]
#[template(path = "runs/choose.html")]
pub(crate) struct ChoosePage {
    pub frame: Frame,
    pub repository: RepoName,
    pub base: String,
    pub head: String,
    /// Why these two cannot be compared.
    pub problem: Option<String>,
    pub choices: Choices,
}

/// What the pickers offer to compare.
pub(crate) struct Choices {
    refs: Vec<NamedRef>,
    runs: Vec<RunSummary>,
}

impl Choices {
    pub async fn of(app: &App, repository: RepositoryId) -> Result<Self> {
        Ok(Self {
            refs: app.store.ref_names(repository).await?,
            runs: app.store.runs(repository, None, None).await?.runs,
        })
    }
}

/// The benchmarks on this page.
pub(super) fn listed<'a>(run: &'a RunView, frame: &Frame) -> &'a [Benchmark] {
    run.benchmarks.chunks(ROWS_A_PAGE).nth(frame.page() - 1).unwrap_or_default()
}

impl RunPage {
    fn listed(&self) -> &[Benchmark] {
        listed(&self.run, &self.frame)
    }

    fn has_more(&self) -> bool {
        self.frame.page() < self.run.benchmarks.len().div_ceil(ROWS_A_PAGE)
    }

    fn pictures(&self) -> Vec<Chart> {
        let all = self.run.benchmarks.iter().filter(|_| self.run.benchmarks.len() <= BATCH);
        pictures::draw(&all.map(Case::of_benchmark).collect::<Vec<_>>())
    }

    fn history_address(&self, benchmark: &Benchmark) -> Option<String> {
        let fields =
            [("name", &benchmark.name), ("suite", &self.run.summary.suite), ("testbed", &self.run.summary.testbed)];
        self.with_history
            .contains(&benchmark.name)
            .then(|| address(&format!("/repos/{}/benchmark", self.repository), &fields))
    }

    /// The secondary line under a benchmark's name: its file and its other metrics.
    fn context(benchmark: &Benchmark) -> String {
        let other = |metric: &Reading| {
            format!("{} {}", metric.name.replace('_', " "), display::quantity(metric.value, &metric.unit))
        };
        let file = benchmark.file.as_deref().or(split_name(&benchmark.name).0).map(str::to_owned);
        file.into_iter().chain(benchmark.metrics.iter().skip(1).map(other)).collect::<Vec<_>>().join(" · ")
    }
}

fn title(run: &RunSummary) -> &str {
    let of_head = run.title.as_deref().filter(|_| run.side != Some(photofinish_core::model::Side::Base));
    of_head.or(run.subject.as_deref()).or(run.title.as_deref()).unwrap_or(run.commit.sha.short())
}

fn trigger(run: &RunSummary) -> String {
    let cause = match (run.trigger, run.pull_request) {
        (Trigger::Upload, Some(number)) => format!("Upload for #{number}"),
        (Trigger::Upload, None) => "Upload".to_owned(),
        (Trigger::PullRequest, number) => format!("Pull request #{}", number.unwrap_or_default()),
        (Trigger::Push, _) => "Push".to_owned(),
        (Trigger::Request, _) => "Request".to_owned(),
        (Trigger::Schedule, _) => "Schedule".to_owned(),
        (Trigger::MergeQueue, _) => "Merge queue".to_owned(),
        (Trigger::Backfill, _) => "Backfill".to_owned(),
    };
    run.side.map_or(cause.clone(), |side| format!("{cause}, {side}"))
}
