//! The HTML pages. Each shows the same value that its JSON twin returns.

mod addresses;
mod axis;
mod badge;
mod chart;
mod comparison;
mod fleet;
mod frame;
mod history_chart;
mod interval_bar;
mod pictures;
mod row_choice;
mod row_detail;
mod runs;
mod trends;

pub(crate) use addresses::{address, local_path, range_address};
use askama::Template;
use axum::extract::{FromRequestParts, Request, State};
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use badge::Badge;
use chrono::{DateTime, Utc};
pub(crate) use comparison::ComparisonPage;
pub(crate) use fleet::FleetPage;
pub(crate) use frame::{Format, Frame, fields};
use photofinish_core::api::{ComparisonSummary, RepositoryList, RepositoryOverview};
use photofinish_core::ids::RepoName;
use photofinish_core::text;
pub(crate) use row_choice::{Download, RowChoice};
pub(crate) use row_detail::RowDetail;
pub(crate) use runs::{ChoosePage, RunPage, RunsPage};
pub(crate) use trends::{BenchmarkPage, StepsPage, TrendsPage};

use crate::App;
use crate::access::NO_REPOSITORY;
use crate::error::{Error, Result};

const ROWS_A_PAGE: usize = 500;

pub(crate) fn render(page: &impl Template) -> Result<Response> {
    Ok(Html(without_bidi_controls(page.render().map_err(Error::internal)?)).into_response())
}

/// Spells out the controls that would reverse the text beside them. A form's field keeps its value.
pub(crate) fn without_bidi_controls(markup: String) -> String {
    if !markup.contains(text::is_bidi_control) {
        return markup;
    }
    let (mut safe, mut is_in_field) = (String::with_capacity(markup.len()), false);
    for (index, c) in markup.char_indices() {
        // Users' own brackets have been escaped.
        is_in_field = match c {
            '<' => ["<input", "<option"].iter().any(|tag| markup[index..].starts_with(tag)),
            _ => is_in_field && c != '>',
        };
        match text::is_bidi_control(c) {
            true if is_in_field => safe += &format!("&#{};", u32::from(c)),
            true => safe.extend(c.escape_default()),
            false => safe.push(c),
        }
    }
    safe
}

/// Middleware that turns an [`Error`] into a page.
pub(crate) async fn errors(State(app): State<App>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let anonymous = Frame::anonymous(&parts);
    let frame = Frame::from_request_parts(&mut parts, &app).await.unwrap_or(anonymous);
    let response = next.run(Request::from_parts(parts, body)).await;
    match response.extensions().get::<Error>().cloned() {
        Some(error) => (error.status, render(&ErrorPage { frame, error })).into_response(),
        None => response,
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    error: Error,
}

impl ErrorPage {
    /// The repository in the path, where something under it is missing. It may not exist itself.
    fn repository(&self) -> Option<RepoName> {
        let ["", "repos", owner, name, _, ..] = self.frame.path.split('/').collect::<Vec<_>>()[..] else { return None };
        format!("{owner}/{name}").parse().ok().filter(|_| !self.error.message.starts_with(NO_REPOSITORY))
    }
}

#[derive(Template)]
#[template(path = "login.html")]
pub(crate) struct LoginPage {
    pub frame: Frame,
    pub next: String,
    pub was_wrong: bool,
    /// Where signing in with GitHub begins, if there is an App.
    pub github: Option<String>,
}

#[derive(Template)]
#[template(path = "setup.html")]
pub(crate) struct SetupPage {
    pub frame: Frame,
    /// Its name and its page.
    pub app: Option<(String, String)>,
    pub form: Option<ManifestForm>,
    pub github: String,
    pub home: String,
    pub is_polling: bool,
    pub is_unreachable: bool,
}

pub(crate) struct ManifestForm {
    pub action: String,
    pub manifest: String,
    pub organization: Option<String>,
}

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

/// A pytest name starts with its file, which goes on the line below.
fn split_name(name: &str) -> (Option<&str>, &str) {
    name.split_once("::")
        .filter(|(file, _)| file.ends_with(".py"))
        .map_or((None, name), |(file, rest)| (Some(file), rest))
}

/// `5 minutes ago`.
fn age(time: &DateTime<Utc>) -> String {
    let minutes = usize::try_from((Utc::now() - *time).num_minutes()).unwrap_or(0);
    match minutes {
        0 => "just now".to_owned(),
        1..60 => format!("{} ago", text::count(minutes, "minute")),
        60..1440 => format!("{} ago", text::count(minutes / 60, "hour")),
        1440..43200 => format!("{} ago", text::count(minutes / 1440, "day")),
        _ => time.format("%-d %b %Y").to_string(),
    }
}
