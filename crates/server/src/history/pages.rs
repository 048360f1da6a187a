//! The pages of the default branch's history.

use std::collections::HashMap;

use askama::Template;
use photofinish_core::api::{
    Absence, BenchmarkHistory, Decision, Point, Standing, State, Step, StepList, Trend, Trends,
};
use photofinish_core::model::{RepoName, TIME};
use photofinish_core::{display, text};

use super::history_chart::{self, Look};
use crate::ui::chart::{self, Chart};
use crate::ui::{Frame, ShownChange, age, benchmark_address, series_address, split_name, step_address};

const COMMITS_LISTED: usize = 15;

#[derive(Template)]
#[template(path = "history/trends.html")]
pub(crate) struct TrendsPage {
    pub frame: Frame,
    pub repository: RepoName,
    pub trends: Trends,
}

#[derive(Template)]
#[template(path = "history/steps.html")]
pub(crate) struct StepsPage {
    pub frame: Frame,
    pub repository: RepoName,
    pub list: StepList,
}

#[derive(Template)]
#[template(path = "history/step.html")]
pub(crate) struct StepPage {
    pub frame: Frame,
    pub repository: RepoName,
    pub steps: [Step; 1],
}

#[derive(Template)]
#[template(path = "history/benchmark.html")]
pub(crate) struct BenchmarkPage {
    pub frame: Frame,
    pub repository: RepoName,
    pub history: BenchmarkHistory,
    /// The subject line of each listed commit, by its id.
    pub subjects: HashMap<String, String>,
}

impl TrendsPage {
    /// A dismissed change is no news, so it goes after the other active benchmarks.
    fn in_order(&self) -> Vec<&Trend> {
        let mut all: Vec<&Trend> = self.trends.benchmarks.iter().collect();
        all.sort_by_key(|trend| (trend.standing == Standing::Ignored, trend.is_dismissed && trend.absence.is_none()));
        all
    }
}

impl BenchmarkPage {
    /// The points that are listed under the chart.
    pub fn newest(history: &BenchmarkHistory) -> impl Iterator<Item = &Point> {
        history.lines.iter().take(1).flat_map(|line| line.points.iter().rev()).take(COMMITS_LISTED)
    }

    fn chart(&self) -> Option<Chart> {
        let look = Look { is_log: self.frame.has("scale", "log"), is_raw: self.frame.has("values", "raw") };
        history_chart::draw(&self.repository, &self.history, &look)
    }

    fn subject(&self, point: &Point) -> &str {
        self.subjects.get(point.commit.as_str()).map_or("", String::as_str)
    }

    fn upgrades(&self) -> Vec<(&Point, &str)> {
        let points = self.history.lines.iter().take(1).flat_map(|line| line.points.iter().rev());
        points.filter_map(|point| Some((point, point.note.as_deref()?))).take(COMMITS_LISTED).collect()
    }

    fn badge_address(&self) -> String {
        series_address(&self.repository, "badge.svg", &self.history.trend.series)
    }
}

pub(crate) fn sparkline(trend: &Trend) -> String {
    chart::sparkline(&trend.recent.iter().map(|recent| recent.value).collect::<Vec<_>>())
}
