//! What surrounds every page: who reads it, in which format, and at which address.

use askama::Template;
use axum::Json;
use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use photofinish_core::api::Queued;
use photofinish_core::model::{Sha, is_loopback};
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
    is_a_submission: bool,
    /// This server's address, for commands and links that are used elsewhere.
    pub(crate) public_url: String,
    /// The address of the repository in the path on GitHub, if it is there.
    pub(crate) github: Option<String>,
    pub(crate) refusal: Option<Refusal>,
}

/// Why a form of this page was refused, and what it held.
#[derive(Clone)]
pub(crate) struct Refusal {
    pub message: String,
    pub typed: Vec<(String, String)>,
}

fn value_of<'a>(fields: &'a [(String, String)], name: &str) -> Option<&'a str> {
    fields.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
}

/// The query's fields that are not empty.
pub(crate) fn fields(uri: &Uri) -> Vec<(String, String)> {
    let all = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    all.into_owned().filter(|(_, value)| !value.is_empty()).collect()
}

impl FromRequestParts<App> for Frame {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        Ok(Self { viewer: Viewer::from_request_parts(parts, app).await?, ..Self::anonymous(parts, app) })
    }
}

impl Frame {
    pub(crate) fn anonymous(parts: &Parts, app: &App) -> Self {
        Self {
            format: parts.extensions.get().copied().unwrap_or(Format::Html),
            viewer: Viewer::Anonymous,
            path: parts.uri.path().to_owned(),
            fields: fields(&parts.uri),
            is_a_submission: parts.method == Method::POST,
            public_url: app.settings.public_url.clone(),
            github: None,
            refusal: parts.extensions.get().cloned(),
        }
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
        value_of(&self.fields, name).unwrap_or_default()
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

    /// Where a form of this page posts to. It names the page, so that a refusal can be shown there.
    pub(crate) fn action(&self, path: impl AsRef<str>) -> String {
        address(path.as_ref(), &[("from", self.here())])
    }

    /// Like [`Self::action`], for a form that returns to this page when it succeeds too.
    pub(crate) fn action_in_place(&self, path: impl AsRef<str>) -> String {
        address(path.as_ref(), &[("next", self.here())])
    }

    /// The page whose form has sent this request.
    pub(crate) fn form_page(&self) -> Option<&str> {
        let named = value_of(&self.fields, "from").or(value_of(&self.fields, "next"));
        Some(local_path(named, "")).filter(|page| !page.is_empty())
    }

    /// What a refused form had in the field, or `otherwise` if no form was refused.
    pub(crate) fn typed<'a>(&'a self, name: &str, otherwise: &'a str) -> &'a str {
        self.refusal.as_ref().and_then(|refusal| value_of(&refusal.typed, name)).unwrap_or(otherwise)
    }

    /// Like [`Self::typed`], for a checkbox.
    pub(crate) fn is_ticked(&self, name: &str, otherwise: bool) -> bool {
        self.refusal.as_ref().map_or(otherwise, |refusal| value_of(&refusal.typed, name).is_some())
    }

    /// For a page whose own query is a form that it refuses.
    pub(crate) fn refusing(self, message: String) -> Self {
        Self { refusal: Some(Refusal { message, typed: self.fields.clone() }), ..self }
    }

    /// Signing in leads back to this page, and never to an address that only takes a form.
    pub(crate) fn sign_in_address(&self) -> String {
        let page = if self.is_a_submission { self.form_page().unwrap_or("/").to_owned() } else { self.here() };
        address("/login", &[("next", page)])
    }

    pub(crate) fn commit_on_github(&self, commit: &Sha) -> Option<String> {
        Some(format!("{}/commit/{commit}", self.github.as_ref()?))
    }

    pub(crate) fn pull_request_on_github(&self, number: &i32) -> Option<String> {
        Some(format!("{}/pull/{number}", self.github.as_ref()?))
    }

    /// Whether this server's address works on its own machine alone.
    pub(crate) fn is_local(&self) -> bool {
        url::Url::parse(&self.public_url).is_ok_and(|url| is_loopback(&url))
    }

    /// A command for this server, with the variables that it needs.
    pub(crate) fn command(&self, token: &str, arguments: impl AsRef<str>) -> String {
        let url = shlex::try_quote(&self.public_url).unwrap_or_default();
        format!("PHOTOFINISH_URL={url} PHOTOFINISH_TOKEN={token} photofinish {}", arguments.as_ref())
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
        let github =
            repository.is_on_github.then(|| format!("{}/{}", app.settings.github.addresses.web, repository.name));
        Ok(Self { app: app.clone(), frame: Frame { github, ..frame }, repository })
    }
}
