//! The list of repositories, and the page of one.

use askama::Template;
use photofinish_core::api::{
    ComparisonSummary, Decision, NoisySeries, RepositoryList, RepositoryOverview, SeriesChange, SinceTag, State,
};
use photofinish_core::model::{RepoName, TIME};
use photofinish_core::{display, text};

use crate::ui::{Badge, Frame, ShownChange, address, age, benchmark_address, range_address, split_name, step_address};

/// How many of the losses since the last tag are listed, and how many of the gains.
const CHANGES_LISTED: usize = 3;

#[derive(Template)]
#[template(path = "repositories/list.html")]
pub(crate) struct RepositoriesPage {
    pub frame: Frame,
    pub list: RepositoryList,
}

#[derive(Template)]
#[template(path = "repositories/overview.html")]
pub(crate) struct RepositoryPage {
    pub frame: Frame,
    pub overview: RepositoryOverview,
    pub webhook_url: String,
}

impl RepositoryPage {
    fn is_busy(&self) -> bool {
        self.overview.health.as_ref().is_some_and(|health| health.queue_length > 0)
            || self.overview.pull_requests.iter().chain(&self.overview.history).any(|entry| entry.state.is_active())
    }

    fn pull_requests(&self, closed: bool) -> Vec<&ComparisonSummary> {
        self.overview.pull_requests.iter().filter(|entry| entry.closed == closed).collect()
    }

    /// The comparison if both ends have results, and otherwise the form that has them measured.
    fn release_address(repository: &RepoName, since: &SinceTag) -> String {
        match since.is_comparable {
            true => range_address(repository, &since.tag, &since.branch),
            false => address(
                &format!("/repos/{repository}/compare"),
                &[("base", &*since.tag), ("head", &since.branch), ("edit", "1")],
            ),
        }
    }

    fn noise(series: &NoisySeries) -> String {
        display::resolution([1.0 / series.noise, series.noise])
    }

    fn losses(since: &SinceTag) -> usize {
        since.changes.partition_point(|one| one.change.speedup < 1.0)
    }

    /// The worst losses, and then the best gains.
    fn largest(since: &SinceTag) -> impl Iterator<Item = &SeriesChange> {
        let (losses, gains) = since.changes.split_at(Self::losses(since));
        losses.iter().take(CHANGES_LISTED).chain(gains.iter().rev().take(CHANGES_LISTED))
    }

    fn link(&self, entry: &ComparisonSummary) -> String {
        match entry.number {
            Some(number) => format!("/repos/{}/pulls/{number}", self.overview.name),
            None => format!("/repos/{}/comparisons/{}", self.overview.name, entry.id),
        }
    }
}
