//! The administrator's forms that add a repository, and change its settings.

use askama::Template;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use photofinish_core::api::AddRepository;
use photofinish_core::model::RepoName;
use photofinish_git::CloneUrl;
use photofinish_store::RepositorySettings;
use serde::Deserialize;

use super::routes::{check_config, probe, webhook_url};
use crate::App;
use crate::auth::Administrator;
use crate::http::{Error, Result, Submitted};
use crate::ui::{self, Frame, Visit};

/// The text is parsed later, so that each mistake gets words of its own.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct SettingsForm {
    name: String,
    clone_url: String,
    public: bool,
    config: String,
    /// Saves a clone URL that cannot be read yet.
    unchecked: bool,
}

#[derive(Template)]
#[template(path = "repositories/new.html")]
struct NewPage {
    frame: Frame,
}

#[derive(Template)]
#[template(path = "repositories/settings.html")]
struct SettingsPage {
    frame: Frame,
    repository: RepoName,
    is_public: bool,
    settings: RepositorySettings,
    webhook_url: String,
    /// Where GitHub adds a webhook to it.
    hooks_address: String,
}

pub(crate) async fn new(frame: Frame, _: Administrator) -> Result<Response> {
    ui::render(&NewPage { frame })
}

pub(crate) async fn add(
    State(app): State<App>,
    _: Administrator,
    Submitted(form): Submitted<SettingsForm>,
) -> Result<Response> {
    let name: RepoName =
        form.name.trim().parse().map_err(|cause| Error::bad_request(format!("The name is wrong: {cause}.")))?;
    if app.store.repository(&name).await?.is_some() {
        return Err(Error::new(StatusCode::CONFLICT, format!("{name} is here already. Its Settings tab changes it.")));
    }
    let clone_url = match form.clone_url.trim() {
        "" => format!("{}/{name}.git", app.settings.github.addresses.web),
        typed => typed.to_owned(),
    };
    form.store(&app, name, clone_url).await
}

pub(crate) async fn show(_: Administrator, Visit { app, frame, repository }: Visit) -> Result<Response> {
    let mut settings = app.store.repository_settings(repository.id).await?;
    settings.clone_url = without_credentials(&settings.clone_url);
    let (is_public, webhook_url) = (repository.public, webhook_url(&app));
    let hooks_address = format!("{}/{}/settings/hooks/new", app.settings.github.addresses.web, repository.name);
    ui::render(&SettingsPage { frame, repository: repository.name, is_public, settings, webhook_url, hooks_address })
}

pub(crate) async fn save(
    _: Administrator,
    Visit { app, repository, .. }: Visit,
    Submitted(form): Submitted<SettingsForm>,
) -> Result<Response> {
    let old = app.store.repository_settings(repository.id).await?;
    if !old.by_hand {
        app.store.set_stored_config(repository.id, form.config()?.as_deref()).await?;
        return Ok(saved(&app, &repository.name));
    }
    // The form shows the URL without its credentials, which stay unless the URL is edited.
    let typed = form.clone_url.trim().to_owned();
    match typed == without_credentials(&old.clone_url) {
        // The indexing that follows checks it, with the App's token if there is one.
        true => SettingsForm { unchecked: true, ..form }.store(&app, repository.name, old.clone_url).await,
        false => form.store(&app, repository.name, typed).await,
    }
}

impl SettingsForm {
    fn config(&self) -> Result<Option<String>> {
        let config = Some(self.config.replace("\r\n", "\n")).filter(|config| !config.trim().is_empty());
        check_config(config.as_deref()).map(|()| config)
    }

    async fn store(&self, app: &App, name: RepoName, clone_url: String) -> Result<Response> {
        let (url, config): (CloneUrl, _) = (clone_url.parse().map_err(Error::bad_request)?, self.config()?);
        if !self.unchecked
            && let Some(cause) = probe(url).await
        {
            return Err(Error::bad_request(format!("The check failed, since {cause}")));
        }
        let repository = AddRepository { name, clone_url, public: self.public, config };
        app.store.add_repository(&repository).await?;
        Ok(saved(app, &repository.name))
    }
}

fn saved(app: &App, name: &RepoName) -> Response {
    app.new_tasks.notify_waiters();
    Redirect::to(&format!("/repos/{name}/settings?saved=1")).into_response()
}

fn without_credentials(clone_url: &str) -> String {
    clone_url.parse::<CloneUrl>().map(|url| url.to_string()).unwrap_or_default()
}
