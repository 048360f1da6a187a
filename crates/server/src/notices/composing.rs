//! Decides which steps call for a notice, and what it holds.

use photofinish_core::api::{Decision, NoticeContent, NoticedBenchmark, Step};
use photofinish_core::bisection::{Finding, Findings};
use photofinish_core::comparison::Row;
use photofinish_core::display;
use photofinish_core::stats::verdict::Status;
use photofinish_store::{BisectionId, RepositoryId, StoreError};

use crate::App;

const MOST_BENCHMARKS: usize = 10;

/// One notice for each commit, with the steps that it explains.
#[derive(Default)]
struct Drafts(Vec<(NoticeContent, Vec<i64>)>);

pub(crate) async fn add_due(app: &App, repository: RepositoryId) -> Result<(), StoreError> {
    let mut steps = app.store.untold_steps(repository).await?;
    let bisection_of = |step: &Step| step.bisection.as_ref().map(|one| one.id);
    steps.sort_by_key(|step| std::cmp::Reverse(bisection_of(step)));
    let mut drafts = Drafts::default();
    for steps in steps.chunk_by(|one, other| bisection_of(one) == bisection_of(other)) {
        let id = steps.first().and_then(bisection_of);
        let findings = match id {
            Some(id) => app.store.findings(BisectionId(id)).await?,
            None => Findings::default(),
        };
        let explains = |finding: &Finding, step: &Step| {
            finding.benchmarks.iter().any(|row| row.has_name(&step.series.name) && row.metric == step.series.metric)
        };
        for (finding, is_gradual) in findings.all() {
            let ids: Vec<i64> = steps.iter().filter(|step| explains(finding, step)).map(|step| step.id).collect();
            if let Some(id) = id.filter(|_| !ids.is_empty()) {
                drafts.add(of_finding(finding, is_gradual, id), ids);
            }
        }
        // Pairs have not shown these, so they are told only on a person's word.
        let unexplained = steps.iter().filter(|step| !findings.all().any(|(finding, _)| explains(finding, step)));
        for step in unexplained.filter(|step| step.decision == Decision::Confirmed) {
            drafts.add(of_step(step), vec![step.id]);
        }
    }
    app.store.add_notices(repository, &drafts.finish()).await
}

impl Drafts {
    /// Where two name the same commit, the first says which commits are meant.
    fn add(&mut self, content: NoticeContent, steps: Vec<i64>) {
        let Some((known, known_steps)) = self.0.iter_mut().find(|(known, _)| known.commit == content.commit) else {
            return self.0.push((content, steps));
        };
        if known.base == content.base {
            known.benchmarks.extend(content.benchmarks);
            known_steps.extend(steps);
        } else {
            self.0.push((content, steps));
        }
    }

    fn finish(mut self) -> Vec<(NoticeContent, Vec<i64>)> {
        for (content, _) in &mut self.0 {
            content
                .benchmarks
                .sort_by(|one, other| one.speedup.unwrap_or(0.0).total_cmp(&other.speedup.unwrap_or(0.0)));
            content.benchmarks.dedup_by(|one, other| (&one.name, &one.metric) == (&other.name, &other.metric));
            content.benchmark_count = content.benchmarks.len();
            content.benchmarks.truncate(MOST_BENCHMARKS);
        }
        // A commit gets one notice, which should be the most exact.
        self.0.sort_by_key(|(content, _)| content.suspects().is_empty());
        self.0
    }
}

fn of_finding(finding: &Finding, is_gradual: bool, bisection: i64) -> NoticeContent {
    let benchmark = |row: &Row| NoticedBenchmark {
        suite: row.suite.clone(),
        name: row.name.clone(),
        metric: row.metric.clone(),
        unit: row.unit.clone(),
        base: row.base,
        head: row.head,
        speedup: row.speedup,
        display: row.display.clone().unwrap_or_else(|| row.quantities().join(" → ")),
        function: row.causes().next().map(|function| function.summary()),
    };
    NoticeContent {
        commit: finding.sha.clone(),
        subject: finding.subject.clone(),
        base: Some(finding.base.clone()),
        commits: Some(finding.commits),
        or_one_of: finding.or_one_of.clone(),
        is_gradual,
        is_estimate: false,
        benchmarks: finding.benchmarks.iter().filter(|row| row.status == Status::Regression).map(benchmark).collect(),
        benchmark_count: 0,
        recovered_at: None,
        page: format!("bisections/{bisection}"),
    }
}

fn of_step(step: &Step) -> NoticeContent {
    let Step { series, change, before, after, .. } = step;
    let benchmark = NoticedBenchmark {
        suite: series.suite.clone(),
        name: series.name.clone(),
        metric: series.metric.clone(),
        unit: series.unit.clone(),
        base: Some(*before),
        head: Some(*after),
        speedup: change.as_ref().map(|change| change.speedup),
        display: display::change(change.as_ref().map(|change| &*change.display), [*before, *after], &series.unit),
        function: None,
    };
    NoticeContent {
        commit: step.commit.clone(),
        subject: step.subject.clone(),
        base: step.previous.clone(),
        commits: step.commits.and_then(|commits| commits.try_into().ok()),
        or_one_of: Vec::new(),
        is_gradual: false,
        is_estimate: step.is_estimate,
        benchmarks: vec![benchmark],
        benchmark_count: 0,
        recovered_at: None,
        page: format!("steps/{}", step.id),
    }
}
