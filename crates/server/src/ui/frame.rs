//! What surrounds every page: who reads it, in which format, and at which address.

use askama::Template;
use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use photofinish_core::api::Queued;
use photofinish_store::Repository;
use serde::Serialize;

use super::{address, local_path};
use crate::App;
use crate::auth::{Viewer, Visible};
use crate::http::{Error, Result};

/// The fields that hold a position in a list. A link that changes a filter drops them, to start from the top.
const PLACE_FIELDS: [&str; 3] = ["page", "before", "open"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Html,
    Json,
}

pub(crate) struct Frame {
    format: Format,
    viewer: Viewer,
    pub(crate) path: String,
    fields: Vec<(String, String)>,
}

/// The query's fields that are not empty.
pub(crate) fn fields(uri: &Uri) -> Vec<(String, String)> {
    let all = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    all.into_owned().filter(|(_, value)| !value.is_empty()).collect()
}

impl FromRequestParts<App> for Frame {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Self { viewer: Viewer::from_request_parts(parts, app).await?, ..Self::anonymous(parts) })
    }
}

impl Frame {
    pub(crate) fn anonymous(parts: &Parts) -> Self {
        let format = parts.extensions.get().copied().unwrap_or(Format::Html);
        Self { format, viewer: Viewer::Anonymous, path: parts.uri.path().to_owned(), fields: fields(&parts.uri) }
    }

    pub fn is_json(&self) -> bool {
        self.format == Format::Json
    }

    pub fn viewer(&self) -> &Viewer {
        &self.viewer
    }

    pub(crate) fn is_signed_in(&self) -> bool {
        !matches!(self.viewer, Viewer::Anonymous)
    }

    pub(crate) fn login(&self) -> Option<&str> {
        let Viewer::Person(known) = &self.viewer else { return None };
        Some(&known.0.login)
    }

    /// Whether to offer actions on the repository in the path.
    pub(crate) fn may_act(&self) -> bool {
        let ["", "repos", owner, name, ..] = self.path.split('/').collect::<Vec<_>>()[..] else { return false };
        self.viewer.seems_to_write(&format!("{owner}/{name}"))
    }

    pub fn respond<T: Serialize, P: Template>(self, value: T, page: impl FnOnce(Self, T) -> P) -> Result<Response> {
        if self.is_json() { Ok(Json(value).into_response()) } else { super::render(&page(self, value)) }
    }

    /// Gives `answer` in the API. After a form, it redirects to `?next=`, or else to `page`.
    pub fn after_action(&self, answer: impl IntoResponse, page: &str) -> Response {
        match self.format {
            Format::Json => answer.into_response(),
            Format::Html => Redirect::to(local_path(Some(self.field("next")), page)).into_response(),
        }
    }

    /// Answers a request that has queued work for the comparison whose page is `path`.
    pub fn after_queueing(&self, app: &App, comparison_id: i64, path: &str) -> Response {
        app.new_tasks.notify_waiters();
        let queued = Queued { comparison_id, url: format!("{}{path}", app.settings.public_url) };
        self.after_action((StatusCode::ACCEPTED, Json(queued)), path)
    }

    /// The value of a query field, or an empty string if it is not set.
    pub(crate) fn field(&self, name: &str) -> &str {
        self.fields.iter().find(|(key, _)| key == name).map_or("", |(_, value)| value)
    }

    pub(crate) fn has(&self, name: &str, value: impl ToString) -> bool {
        self.field(name) == value.to_string()
    }

    /// The page number, which counts from 1.
    pub(crate) fn page(&self) -> usize {
        self.field("page").parse::<u32>().unwrap_or(1).max(1) as usize
    }

    pub(crate) fn here(&self) -> String {
        address(&self.path, &self.fields)
    }

    /// This page with one field changed. An empty value takes it out.
    pub(crate) fn with(&self, name: &str, value: impl ToString) -> String {
        let kept = self.fields.iter().filter(|(key, _)| key != name && !PLACE_FIELDS.contains(&key.as_str()));
        address(&self.path, &kept.cloned().chain([(name.to_owned(), value.to_string())]).collect::<Vec<_>>())
    }
}

/// A request for one of a repository's pages, or its JSON. The repository is [`Visible`] to whoever asks.
pub(crate) struct Visit {
    pub app: App,
    pub frame: Frame,
    pub repository: Repository,
}

impl FromRequestParts<App> for Visit {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let frame = Frame::from_request_parts(parts, app).await?;
        let Visible(repository) = Visible::from_request_parts(parts, app).await?;
        Ok(Self { app: app.clone(), frame, repository })
    }
}
