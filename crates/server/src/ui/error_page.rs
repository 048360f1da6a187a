//! Shows an error as a page.

use askama::Template;
use axum::extract::{FromRequestParts, Request, State};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use photofinish_core::model::RepoName;

use super::{Frame, render};
use crate::App;
use crate::http::Error;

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
pub(crate) struct ErrorPage {
    frame: Frame,
    error: Error,
}

impl ErrorPage {
    /// The repository in the path, if the error is about something under it. `None` if it is itself missing.
    fn repository(&self) -> Option<RepoName> {
        let ["", "repos", owner, name, _, ..] = self.frame.path.split('/').collect::<Vec<_>>()[..] else { return None };
        format!("{owner}/{name}").parse().ok().filter(|_| !self.error.is_repository_missing)
    }
}
