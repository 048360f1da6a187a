//! Listing, showing, adding and removing repositories.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use photofinish_core::api::{AddRepository, AddedRepository, RepositoryList};
use photofinish_core::config::Config;
use photofinish_git::{CloneUrl, GitError};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pages::{RepositoriesPage, RepositoryPage};
use crate::auth::{Administrator, Viewer, Visible};
use crate::http::{Error, JsonBody, Query, Result};
use crate::ui::{Frame, Visit};
use crate::{App, git};

const PROBE_LIMIT: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Paging {
    page: Option<u32>,
}

pub(crate) async fn list(State(app): State<App>, frame: Frame, viewer: Viewer) -> Result<Response> {
    let readable = match &viewer {
        Viewer::Administrator => None,
        Viewer::Person(known) => Some(known.1.readable.as_slice()),
        Viewer::Anonymous => Some(&[][..]),
    };
    let repositories = app.store.repositories(readable).await?;
    frame.respond(RepositoryList { repositories }, |frame, list| RepositoriesPage { frame, list })
}

pub(crate) async fn show(visit: Visit, Query(paging): Query<Paging>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    let overview = app.store.overview(&repository, paging.page.unwrap_or(1)).await?;
    frame.respond(overview, |frame, overview| RepositoryPage { frame, overview, webhook_url: webhook_url(&app) })
}

pub(crate) async fn add(
    State(app): State<App>,
    _: Administrator,
    JsonBody(repository): JsonBody<AddRepository>,
) -> Result<(StatusCode, Json<AddedRepository>)> {
    let clone_url: CloneUrl = repository.clone_url.parse().map_err(Error::bad_request)?;
    check_config(repository.config.as_deref())?;
    let created = app.store.add_repository(&repository).await?;
    let added = AddedRepository {
        created,
        url: format!("{}/repos/{}", app.settings.public_url, repository.name),
        webhook_url: webhook_url(&app),
        warning: probe(clone_url).await,
    };
    Ok((if created { StatusCode::CREATED } else { StatusCode::OK }, Json(added)))
}

pub(crate) async fn remove(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
) -> Result<StatusCode> {
    let link = app.store.link(repository.id).await?;
    app.store.remove_repository(repository.id).await?;
    // Nothing can reach the mirrors any more, so a failure only wastes disk space.
    if let Err(error) = git::remove_mirrors(&app, link).await {
        tracing::warn!(%error, repository = %repository.name, "cannot delete the mirrors of a removed repository");
    }
    Ok(StatusCode::NO_CONTENT)
}

pub(super) fn check_config(config: Option<&str>) -> Result<()> {
    if let Some(config) = config {
        Config::parse("the config", config.as_bytes()).map_err(Error::bad_request)?;
    }
    Ok(())
}

/// Warns if the clone URL cannot be read. It is no error, since the key or the repository may be created later.
pub(super) async fn probe(url: CloneUrl) -> Option<String> {
    match tokio::time::timeout(PROBE_LIMIT, git::in_the_background(move |cancel| url.probe(cancel))).await {
        Ok(Ok(())) => None,
        Ok(Err(GitError::Failed { message, .. })) => Some(format!("the server cannot read the clone URL: {message}")),
        Ok(Err(GitError::Cancelled)) | Err(_) => {
            Some(format!("the clone URL did not answer within {} s", PROBE_LIMIT.as_secs()))
        }
        Ok(Err(error)) => Some(error.to_string()),
    }
}

pub(super) fn webhook_url(app: &App) -> String {
    format!("{}/webhooks/github", app.settings.public_url)
}
