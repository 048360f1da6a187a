//! The HTML pages. Each shows the same value that its JSON twin returns.

mod badge;
mod comparison;
mod interval_bar;

use askama::Template;
use axum::Json;
use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::middleware::Next;
use axum::response::{Html, IntoResponse, Response};
use badge::Badge;
use chrono::{DateTime, Utc};
pub(crate) use comparison::ComparisonPage;
use photofinish_core::api::{ComparisonSummary, RepositoryList, RepositoryOverview};
use photofinish_core::text;
use serde::Serialize;

use crate::App;
use crate::access::Viewer;
use crate::error::{Error, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Html,
    Json,
}

/// What surrounds every page.
pub(crate) struct Frame {
    format: Format,
    is_signed_in: bool,
    path: String,
}

impl FromRequestParts<App> for Frame {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Self {
            format: parts.extensions.get().copied().unwrap_or(Format::Html),
            is_signed_in: Viewer::from_request_parts(parts, app).await? == Viewer::Administrator,
            path: parts.uri.path().to_owned(),
        })
    }
}

impl Frame {
    pub fn respond<T: Serialize, P: Template>(self, value: T, page: impl FnOnce(Self, T) -> P) -> Result<Response> {
        match self.format {
            Format::Json => Ok(Json(value).into_response()),
            Format::Html => render(&page(self, value)),
        }
    }
}

pub(crate) fn render(page: &impl Template) -> Result<Response> {
    Ok(Html(page.render().map_err(Error::internal)?).into_response())
}

/// Middleware that turns an [`Error`] into a page.
pub(crate) async fn errors(State(app): State<App>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let anonymous = Frame { format: Format::Html, is_signed_in: false, path: parts.uri.path().to_owned() };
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

#[derive(Template)]
#[template(path = "login.html")]
pub(crate) struct LoginPage {
    pub frame: Frame,
    pub next: String,
    pub was_wrong: bool,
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
