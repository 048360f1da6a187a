//! How a comparison's suites and rows are worded and drawn, on its page and in the HTML report alike.

use photofinish_core::comparison::{Comparison, OtherMetric, Row, SuiteSummary, Tally};
use photofinish_core::diagnosis::Diagnosis;
use photofinish_core::model::{Method, PEAK_MEMORY, Problem};
use photofinish_core::profile::{Profile, ProfiledFunction};
use photofinish_core::stats::verdict::Status;
use photofinish_core::{display, text};

use crate::ui::interval_bar::Scale;
use crate::ui::{file_address, split_name};

const LISTED_FUNCTIONS: usize = 6;

pub(super) struct Results<'a> {
    /// `None` while there is nothing to show.
    pub comparison: Option<&'a Comparison>,
    /// False while more is to come, so that there is no headline yet.
    pub is_final: bool,
    pub has_several_jobs: bool,
    pub is_of_a_pull_request: bool,
    /// The address of head's files on GitHub, if they are there.
    pub tree: Option<String>,
    pub tally: Tally,
    scale: Option<Scale>,
}

impl<'a> Results<'a> {
    /// For a finished comparison of two commits.
    pub fn new(comparison: Option<&'a Comparison>) -> Self {
        let tally = comparison.map(Comparison::tally).unwrap_or_default();
        let scale = comparison.map(|comparison| Scale::new(comparison.threshold, tally.largest_change));
        Self {
            comparison,
            is_final: true,
            has_several_jobs: false,
            is_of_a_pull_request: false,
            tree: None,
            tally,
            scale,
        }
    }

    pub fn suites(&self) -> &'a [SuiteSummary] {
        self.comparison.map_or(&[], |results| &results.suites)
    }

    pub fn testbeds(&self) -> Vec<&str> {
        let mut testbeds: Vec<&str> = self.suites().iter().filter_map(|suite| suite.testbed.as_deref()).collect();
        testbeds.sort_unstable();
        testbeds.dedup();
        testbeds
    }

    /// The large figure, with its CSS class and its caption. Failures matter more than anything but a regression.
    pub fn figure(comparison: &Comparison) -> Option<(String, &'static str, String)> {
        let failed = comparison.count(Status::Failed);
        if failed > 0 && comparison.count(Status::Regression) == 0 {
            return Some((format!("{failed} failed"), "bad", "on head".to_owned()));
        }
        let (tone, caption) = Self::caption(comparison);
        Some((comparison.display.clone()?, tone, caption))
    }

    fn caption(comparison: &Comparison) -> (&'static str, String) {
        let first = |status| comparison.benchmarks.iter().find(|row| row.status == status);
        let place = |row: &Row| {
            let meaning = row.time_taken().map(|meaning| format!(", which {meaning}")).unwrap_or_default();
            format!("{}{meaning}", row.title())
        };
        match (first(Status::Regression), first(Status::Improvement)) {
            (Some(row), _) => ("bad", format!("worst regression, in {}", place(row))),
            (None, Some(row)) => ("good", format!("best improvement, in {}", place(row))),
            (None, None) => {
                let compared = comparison.tally().count(|kind| kind.is_compared_time);
                ("plain", format!("geometric mean of {}", text::count(compared, "benchmark")))
            }
        }
    }

    /// The functions that have changed most, in either direction.
    pub fn listed(profile: &Profile) -> Vec<&ProfiledFunction> {
        let mut sizes: Vec<f64> = profile.functions.iter().map(|function| function.change().abs()).collect();
        sizes.sort_by(|one, other| other.total_cmp(one));
        let least = sizes.get(LISTED_FUNCTIONS - 1).copied().unwrap_or(0.0);
        profile.functions.iter().filter(|function| function.change().abs() >= least).collect()
    }

    pub fn file_address(&self, file: &str) -> Option<String> {
        Some(file_address(self.tree.as_ref()?, file, None))
    }

    /// Only a function that has changed is sure to be in the repository, and not in a library.
    pub fn function_address(&self, function: &ProfiledFunction) -> Option<String> {
        let file = function.file.as_ref().filter(|_| function.changed && function.head > 0.0)?;
        Some(file_address(self.tree.as_ref()?, file, function.line))
    }

    /// What to change, where the output shows a cause that we know.
    pub fn advice(problem: &Problem) -> Option<String> {
        let diagnosis = Diagnosis::of(std::slice::from_ref(problem));
        (diagnosis != Diagnosis::Unknown).then(|| diagnosis.advice())
    }

    pub fn tone_of(function: &ProfiledFunction) -> &'static str {
        if function.change() > 0.0 { "bad" } else { "good" }
    }

    pub fn own_time(ns: f64) -> String {
        if ns > 0.0 { display::quantity(ns, "ns") } else { "–".to_owned() }
    }

    pub fn bar(&self, row: &Row) -> Option<String> {
        self.scale.as_ref()?.draw(row)
    }

    pub fn interval(row: &Row) -> Option<String> {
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

    pub fn has_several_suites(&self) -> bool {
        self.has_several_jobs || self.suites().iter().any(|suite| suite.name != self.suites()[0].name)
    }

    /// The secondary line under a row's name: its suite, testbed, file and other metrics.
    pub fn context(&self, row: &Row) -> String {
        let suite = self.has_several_suites().then(|| row.suite.clone());
        suite
            .into_iter()
            .chain((self.testbeds().len() > 1).then(|| row.testbed.clone()))
            .chain(row.file.as_deref().or(split_name(&row.name).0).map(str::to_owned))
            .chain(row.other_metrics.iter().filter_map(other_metric))
            .collect::<Vec<_>>()
            .join(" · ")
    }
}

fn other_metric(metric: &OtherMetric) -> Option<String> {
    let name = if metric.name == PEAK_MEMORY { "peak memory" } else { &metric.name };
    Some(format!("{name} {}", metric.values()?).replace(' ', "\u{a0}"))
}
