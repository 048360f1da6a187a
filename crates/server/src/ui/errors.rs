//! Shows an error to a person: on the page whose form caused it, or else on a page of its own.

use askama::Template;
use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{FromRequest, FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Redirect, Response};
use photofinish_core::model::RepoName;
use photofinish_core::text;
use tower::ServiceExt;

use super::{Frame, Refusal, render};
use crate::App;
use crate::http::{Error, ErrorKind};

/// Middleware around the pages. `pages` are the same pages without it, so that one can be shown again.
pub(crate) async fn explain(State((app, pages)): State<(App, Router)>, request: Request, next: Next) -> Response {
    let (mut parts, body) = request.into_parts();
    let anonymous = Frame::anonymous(&parts, &app);
    let frame = Frame::from_request_parts(&mut parts, &app).await.unwrap_or(anonymous);
    // A form that names its page is small, and is kept in case it is refused.
    let (form, body) = match frame.form_page().filter(|_| parts.method == Method::POST) {
        Some(_) => match Bytes::from_request(Request::new(body), &()).await {
            Ok(form) => (form.clone(), form.into()),
            Err(rejection) => return ErrorPage { frame, error: rejection.into() }.into_response(),
        },
        None => (Bytes::new(), body),
    };
    let response = next.run(Request::from_parts(parts.clone(), body)).await;
    let Some(error) = response.extensions().get::<Error>().cloned() else { return response };
    let page = ErrorPage { frame, error };
    let Some((address, message)) = page.way_back(&parts.method) else { return page.into_response() };
    let refusal = Refusal { message, typed: url::form_urlencoded::parse(&form).into_owned().collect() };
    match show_again(pages, parts, &address, refusal).await {
        Some(shown) => (page.error.status, shown).into_response(),
        None => page.into_response(),
    }
}

/// The page at `address` with the refusal on it, unless that page fails or redirects.
async fn show_again(pages: Router, parts: Parts, address: &str, refusal: Refusal) -> Option<Response> {
    let mut request = Request::get(address).extension(refusal).body(Body::empty()).ok()?;
    *request.headers_mut() = parts.headers;
    request.headers_mut().remove(header::CONTENT_LENGTH);
    let Ok(response) = pages.oneshot(request).await;
    let is_a_page = response.headers().get(header::CONTENT_TYPE)?.as_bytes().starts_with(b"text/html");
    is_a_page.then_some(response)
}

/// Middleware around the guards that refuse a request before any page sees it. It does not ask the database.
pub(crate) async fn explain_to_browsers(State(app): State<App>, request: Request, next: Next) -> Response {
    let (parts, body) = request.into_parts();
    let is_a_visit = parts.headers.get(header::ACCEPT).is_some_and(|kinds| kinds.as_bytes().starts_with(b"text/html"));
    let frame = (is_a_visit && !parts.uri.path().starts_with("/api/")).then(|| Frame::anonymous(&parts, &app));
    let response = next.run(Request::from_parts(parts, body)).await;
    match frame.zip(response.extensions().get::<Error>().cloned()) {
        Some((frame, error)) => ErrorPage { frame, error }.into_response(),
        None => response,
    }
}

/// Answers a visit to an address that only takes a form.
pub(crate) async fn not_a_page(frame: Frame, method: Method) -> Response {
    match frame.form_page().filter(|_| method == Method::GET) {
        Some(page) => Redirect::to(page).into_response(),
        None => {
            Error::new(StatusCode::METHOD_NOT_ALLOWED, "This address is not meant to be used so. Nothing was done.")
                .into_response()
        }
    }
}

#[derive(Template)]
#[template(path = "error.html")]
struct ErrorPage {
    frame: Frame,
    error: Error,
}

impl IntoResponse for ErrorPage {
    fn into_response(self) -> Response {
        (self.error.status, render(&self)).into_response()
    }
}

impl ErrorPage {
    fn title(&self) -> &'static str {
        match self.error.status {
            StatusCode::UNAUTHORIZED => "Sign in to go on",
            StatusCode::FORBIDDEN => "You may not do that",
            StatusCode::NOT_FOUND => "Not found",
            StatusCode::TOO_MANY_REQUESTS => "Wait a moment",
            status if status.is_server_error() => "The server has a problem",
            _ => "That did not work",
        }
    }

    fn message(&self) -> String {
        match &self.error.kind {
            ErrorKind::Plain | ErrorKind::MissingRepository => self.error.message.clone(),
            ErrorKind::Unreadable => {
                "The address or the form is incomplete, or has a value that cannot be used.".to_owned()
            }
            ErrorKind::WrongField(name) => {
                format!("“{name}” cannot be “{}”.", text::shorten(self.frame.field(name), 80))
            }
        }
    }

    /// The page on which the reader can put it right, and what to say there.
    fn way_back(&self, method: &Method) -> Option<(String, String)> {
        match (&self.error.kind, self.frame.form_page().filter(|_| method == Method::POST)) {
            (_, Some(_)) if self.error.status == StatusCode::UNAUTHORIZED && !self.frame.is_signed_in() => {
                let message =
                    "You are no longer signed in, so nothing was done. Sign in, and then send the form again.";
                Some((self.frame.sign_in_address(), message.to_owned()))
            }
            (_, Some(page)) => Some((page.to_owned(), format!("Nothing was done. {}", self.message()))),
            (ErrorKind::WrongField(name), None) if method == Method::GET => {
                Some((self.frame.with(name, ""), format!("{} This is the page without it.", self.message())))
            }
            _ => None,
        }
    }

    /// The repository in the path, if the error is about something under it. `None` if it is itself missing.
    fn repository(&self) -> Option<RepoName> {
        let ["", "repos", owner, name, _, ..] = self.frame.path.split('/').collect::<Vec<_>>()[..] else { return None };
        format!("{owner}/{name}").parse().ok().filter(|_| self.error.kind != ErrorKind::MissingRepository)
    }

    fn may_need_signing_in(&self) -> bool {
        let is_hidden = self.error.kind == ErrorKind::MissingRepository && !self.frame.is_signed_in();
        is_hidden || self.error.status == StatusCode::UNAUTHORIZED
    }
}
