//! The administrator's page that makes the GitHub App from a manifest.

use askama::Template;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Redirect, Response};
use axum_extra::extract::CookieJar;
use lazy_regex::regex_is_match;
use photofinish_core::model::is_loopback;
use photofinish_github::ApiError;
use photofinish_github::app::{self, Callbacks};
use photofinish_store::Task;
use serde::Deserialize;

use crate::auth::oauth_state::{self, Returned};
use crate::auth::{Administrator, Viewer, session};
use crate::http::headers::content_policy;
use crate::http::{Error, Query, Result};
use crate::ui::{self, Frame};
use crate::{App, github};

pub(crate) const CREATED: &str = "/setup/created";
pub(crate) const INSTALLED: &str = "/setup/installed";
const STATE_COOKIE: &str = "photofinish_setup";

#[derive(Deserialize)]
pub(crate) struct Choice {
    /// Set by the first step's button.
    create: Option<String>,
    organization: Option<String>,
}

pub(crate) async fn page(State(app): State<App>, frame: Frame, Query(choice): Query<Choice>) -> Result<Response> {
    if !frame.viewer().is_administrator() {
        return Ok(Redirect::to("/login?next=/setup").into_response());
    }
    let (settings, home) = (&app.settings.github, &app.settings.public_url);
    // Only a GitHub on this same machine could deliver to a loopback address.
    let is_github_local = url::Url::parse(&settings.addresses.web).is_ok_and(|url| is_loopback(&url));
    let is_unreachable = settings.poll.is_none() && frame.is_local() && !is_github_local;
    let organization = choice.organization.as_deref().map(str::trim).filter(|name| !name.is_empty());
    let (status, frame, form, jar) =
        match choice.create.filter(|_| !is_unreachable).map(|_| manifest_form(&app, organization)) {
            Some(Ok((form, jar))) => (StatusCode::OK, frame, Some(form), jar),
            Some(Err(error)) => (error.status, frame.refusing(error.message), None, CookieJar::new()),
            None => (StatusCode::OK, frame, None, CookieJar::new()),
        };
    let page = SetupPage {
        frame,
        form,
        app: github::credentials(&app).await?.map(|own| (own.name, own.html_url)),
        github: settings.addresses.web.clone(),
        home: home.clone(),
        is_polling: settings.poll.is_some(),
        is_unreachable,
    };
    // This page alone may send a form elsewhere.
    let origin = url::Url::parse(&settings.addresses.web).map_err(Error::internal)?.origin();
    let policy = content_policy(&origin.ascii_serialization());
    Ok((status, jar, [(header::CONTENT_SECURITY_POLICY, policy)], ui::render(&page)?).into_response())
}

fn manifest_form(app: &App, organization: Option<&str>) -> Result<(ManifestForm, CookieJar)> {
    if organization.is_some_and(|name| !regex_is_match!(r"^[A-Za-z0-9_-]{1,39}$", name)) {
        return Err(Error::bad_request("An organisation's name takes up to 39 letters, digits, '-' or '_'."));
    }
    let (settings, home) = (&app.settings.github, &app.settings.public_url);
    let (state, jar) = oauth_state::begin(app, STATE_COOKIE, "")?;
    let callbacks = Callbacks {
        home: home.clone(),
        webhook: settings.poll.is_none().then(|| format!("{home}/webhooks/github")),
        created: format!("{home}{CREATED}"),
        installed: format!("{home}{INSTALLED}"),
        signed_in: format!("{home}{}", session::CALLBACK),
    };
    // An App's name must be unique on GitHub, and 34 characters at most.
    let name: String = format!("Photofinish {}", organization.unwrap_or(&state[..6])).chars().take(34).collect();
    let owner = organization.map(|name| format!("/organizations/{name}")).unwrap_or_default();
    let form = ManifestForm {
        action: format!("{}{owner}/settings/apps/new?state={state}", settings.addresses.web),
        manifest: app::manifest(&name, &callbacks).to_string(),
        organization: organization.map(str::to_owned),
    };
    Ok((form, jar))
}

pub(crate) async fn created(
    State(app): State<App>,
    _: Administrator,
    jar: CookieJar,
    Query(returned): Query<Returned>,
) -> Result<Response> {
    let (_, jar) = oauth_state::end(jar, STATE_COOKIE, &returned)?;
    let own = match app.github.apps.create(&returned.code.unwrap_or_default()).await {
        Err(ApiError::Missing) => {
            return Err(Error::bad_request("GitHub does not know that code; it lasts an hour. Begin again."));
        }
        answer => answer?,
    };
    app.store.set_github_app(&own).await?;
    app.github.apps.forget_tokens();
    Ok((jar, Redirect::to(&format!("{}/installations/new", own.html_url))).into_response())
}

/// GitHub redirects here after an installation. Its `installation_id` can be forged, so the list is fetched instead.
pub(crate) async fn installed(State(app): State<App>, viewer: Viewer) -> Result<Redirect> {
    if viewer.is_administrator() {
        app.store.enqueue(Task::ListInstallations).await?;
        app.new_tasks.notify_waiters();
    }
    Ok(Redirect::to("/?installed=1"))
}

#[derive(Template)]
#[template(path = "setup.html")]
pub(crate) struct SetupPage {
    pub frame: Frame,
    /// The existing App's name and the address of its page.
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
