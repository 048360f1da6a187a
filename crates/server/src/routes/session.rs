//! Trades the admin token for a cookie.

use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use serde::Deserialize;

use super::Query;
use crate::access::{SESSION_COOKIE, session_hash};
use crate::error::{Error, Result};
use crate::pages::{self, Frame, LoginPage, local_path};
use crate::{App, Secret};

const SESSION_DAYS: u8 = 30;

#[derive(Deserialize)]
pub(super) struct Destination {
    next: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct Credentials {
    token: String,
    next: Option<String>,
}

pub(super) async fn form(frame: Frame, Query(Destination { next }): Query<Destination>) -> Result<Response> {
    pages::render(&LoginPage { frame, next: local_path(next.as_deref(), "/").to_owned(), was_wrong: false })
}

pub(super) async fn sign_in(
    State(app): State<App>,
    frame: Frame,
    form: std::result::Result<Form<Credentials>, FormRejection>,
) -> Result<Response> {
    let Form(Credentials { token, next }) = form?;
    let next = local_path(next.as_deref(), "/").to_owned();
    if !app.settings.admin_token.is(token.trim()) {
        return Ok(
            (StatusCode::UNAUTHORIZED, pages::render(&LoginPage { frame, next, was_wrong: true })?).into_response()
        );
    }
    let session = Secret::generate().map_err(Error::internal)?;
    app.store.start_session(&session_hash(&app, session.expose()), SESSION_DAYS.into()).await?;
    // Lax, since the link in a status comes from GitHub's site. The stored session sets the expiry.
    let cookie = (Cookie::build((SESSION_COOKIE, session.expose().to_owned())).path("/").permanent())
        .http_only(true)
        .same_site(SameSite::Lax)
        .secure(app.settings.public_url.starts_with("https:"));
    Ok((CookieJar::new().add(cookie), Redirect::to(&next)).into_response())
}

pub(super) async fn sign_out(State(app): State<App>, cookies: CookieJar) -> Result<impl IntoResponse> {
    if let Some(cookie) = cookies.get(SESSION_COOKIE) {
        app.store.end_session(&session_hash(&app, cookie.value())).await?;
    }
    Ok((cookies.remove(Cookie::build(SESSION_COOKIE).path("/")), Redirect::to("/")))
}
