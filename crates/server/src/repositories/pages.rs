//! The list of repositories, and the page of one.

use askama::Template;
use photofinish_core::api::{ComparisonSummary, RepositoryList, RepositoryOverview};
use photofinish_core::text;

use crate::ui::{Badge, Frame, age};

#[derive(Template)]
#[template(path = "repositories.html")]
pub(crate) struct RepositoriesPage {
    pub frame: Frame,
    pub list: RepositoryList,
}

#[derive(Template)]
#[template(path = "repository.html")]
pub(crate) struct RepositoryPage {
    pub frame: Frame,
    pub overview: RepositoryOverview,
    pub webhook_url: String,
}

impl RepositoryPage {
    fn is_live(&self) -> bool {
        self.overview.pull_requests.iter().chain(&self.overview.history).any(|entry| entry.state.is_active())
    }

    fn link(&self, entry: &ComparisonSummary) -> String {
        match entry.number {
            Some(number) => format!("/repos/{}/pulls/{number}", self.overview.name),
            None => format!("/repos/{}/comparisons/{}", self.overview.name, entry.id),
        }
    }
}
