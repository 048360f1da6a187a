//! Signs users in, with the admin token or through GitHub, and out again.

use std::time::Duration;

use askama::Template;
use axum::Form;
use axum::extract::State;
use axum::extract::rejection::FormRejection;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::Cookie;
use photofinish_github::ApiError;
use photofinish_github::sign_in::{self, SignIn};
use photofinish_store::Person;
use serde::Deserialize;

use super::oauth_state::{self, Returned};
use super::{SESSION_COOKIE, sealed_token, session_hash};
use crate::http::{Error, Query, Result};
use crate::ui::{self, Frame, local_path};
use crate::{App, Secret, github};

pub(crate) const CALLBACK: &str = "/login/github/callback";
const STATE_COOKIE: &str = "photofinish_sign_in";
const ADMINISTRATORS_SESSION: Duration = Duration::from_secs(30 * 24 * 3600);
/// A GitHub user's session lasts as long as their GitHub token.
const PERSONS_SESSION: Duration = Duration::from_secs(8 * 3600);

#[derive(Deserialize)]
pub(crate) struct Destination {
    next: Option<String>,
}

#[derive(Deserialize)]
pub(crate) struct Credentials {
    token: String,
    next: Option<String>,
}

pub(crate) async fn form(
    State(app): State<App>,
    frame: Frame,
    Query(Destination { next }): Query<Destination>,
) -> Result<Response> {
    page(&app, frame, next, false).await
}

async fn page(app: &App, frame: Frame, next: Option<String>, was_wrong: bool) -> Result<Response> {
    let next = local_path(next.as_deref(), "/").to_owned();
    // The link uses the public address, since the cookie must be on the host that GitHub redirects back to.
    let github = github::credentials(app).await?.map(|_| format!("{}/login/github", app.settings.public_url));
    ui::render(&LoginPage { frame, next, was_wrong, github })
}

pub(crate) async fn sign_in(
    State(app): State<App>,
    frame: Frame,
    form: std::result::Result<Form<Credentials>, FormRejection>,
) -> Result<Response> {
    let Form(Credentials { token, next }) = form?;
    if !app.settings.admin_token.is(token.trim()) {
        return Ok((StatusCode::UNAUTHORIZED, page(&app, frame, next, true).await?).into_response());
    }
    start(&app, CookieJar::new(), None, next.as_deref()).await
}

pub(crate) async fn go_to_github(
    State(app): State<App>,
    Query(Destination { next }): Query<Destination>,
) -> Result<Response> {
    let verifier = Secret::generate().map_err(Error::internal)?;
    // `next` goes into a cookie, which holds only 4 KB.
    let next = next.filter(|next| next.len() < 1500).unwrap_or_default();
    let (state, jar) = oauth_state::begin(&app, STATE_COOKIE, &format!("{} {next}", verifier.expose()))?;
    let address = with_github(&app, verifier.expose(), async |sign_in| sign_in.address(&state)).await?;
    Ok((jar, Redirect::to(&address)).into_response())
}

pub(crate) async fn come_from_github(
    State(app): State<App>,
    jar: CookieJar,
    Query(returned): Query<Returned>,
) -> Result<Response> {
    let (memo, jar) = oauth_state::end(jar, STATE_COOKIE, &returned)?;
    let (verifier, next) = memo.split_once(' ').unwrap_or_default();
    let refusal = || Error::unauthorized("GitHub did not sign you in.");
    let code = returned.code.ok_or_else(refusal)?;
    let (user, token) = match with_github(&app, verifier, async |sign_in| sign_in.finish(&code).await).await? {
        Err(ApiError::Refused(_)) => return Err(refusal()),
        answer => answer?,
    };
    start(&app, jar, Some((user, Secret::new(token))), Some(next)).await
}

async fn with_github<T>(app: &App, verifier: &str, step: impl AsyncFnOnce(SignIn<'_>) -> T) -> Result<T> {
    let own = github::credentials(app).await?.ok_or_else(|| Error::not_found("This server has no GitHub App."))?;
    let redirect_uri = &format!("{}{CALLBACK}", app.settings.public_url);
    Ok(step(SignIn { transport: &app.github.transport, app: &own, redirect_uri, verifier }).await)
}

async fn start(
    app: &App,
    jar: CookieJar,
    user: Option<(sign_in::Person, Secret)>,
    next: Option<&str>,
) -> Result<Response> {
    let session = Secret::generate().map_err(Error::internal)?;
    let person = user.map(|(user, token)| {
        let sealed = sealed_token::seal(session.expose(), &token);
        sealed.map(|sealed_token| Person { login: user.login, github_id: user.id, sealed_token })
    });
    let person = person.transpose().map_err(Error::internal)?;
    let lifetime = if person.is_some() { PERSONS_SESSION } else { ADMINISTRATORS_SESSION };
    app.store.start_session(&session_hash(app, session.expose()), lifetime, person.as_ref()).await?;
    // The cookie is permanent, since the stored session sets the expiry.
    let mut cookie = oauth_state::cookie(app, SESSION_COOKIE, session.expose().to_owned());
    cookie.make_permanent();
    Ok((jar.add(cookie), Redirect::to(local_path(next, "/"))).into_response())
}

pub(crate) async fn sign_out(State(app): State<App>, cookies: CookieJar) -> Result<impl IntoResponse> {
    if let Some(cookie) = cookies.get(SESSION_COOKIE) {
        app.store.end_session(&session_hash(&app, cookie.value())).await?;
    }
    Ok((cookies.remove(Cookie::build(SESSION_COOKIE).path("/")), Redirect::to("/")))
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
