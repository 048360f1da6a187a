//! Who may read a repository, change it, or manage the server.

use axum::extract::{FromRequestParts, Path};
use axum::http::StatusCode;
use axum::http::request::Parts;
use photofinish_core::model::RepoName;
use photofinish_store::Repository;
use serde::Deserialize;

use super::Viewer;
use crate::http::{Error, ErrorKind, Result};
use crate::{App, github};

/// Refuses anyone but the administrator.
pub(crate) struct Administrator;

/// The repository in the path. A private one looks to a stranger like one that does not exist.
pub(crate) struct Visible(pub Repository);

/// The repository in the path, for the administrator or someone who has write access on GitHub now.
pub(crate) struct Writer {
    pub repository: Repository,
    pub name: String,
}

pub(crate) async fn name_in_path(parts: &mut Parts, app: &App) -> Result<Option<RepoName>> {
    #[derive(Deserialize)]
    struct Name {
        owner: String,
        name: String,
    }
    let Path(Name { owner, name }) = Path::from_request_parts(parts, app).await?;
    Ok(format!("{owner}/{name}").parse().ok())
}

impl FromRequestParts<App> for Administrator {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let is_allowed = Viewer::from_request_parts(parts, app).await?.is_administrator();
        is_allowed.then_some(Self).ok_or_else(|| Error::unauthorized("This needs the admin token."))
    }
}

impl FromRequestParts<App> for Visible {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let viewer = Viewer::from_request_parts(parts, app).await?;
        let repository = match name_in_path(parts, app).await? {
            Some(name) => app.store.repository(&name).await?,
            None => None,
        };
        let advice = match viewer {
            Viewer::Anonymous => ", or it is private and you have not signed in.",
            Viewer::Person(_) => ", or it is private and you cannot read it on GitHub.",
            Viewer::Administrator => ". `photofinish repo add` adds one.",
        };
        (repository.filter(|repository| viewer.can_read(repository)).map(Self)).ok_or_else(|| {
            Error::not_found(format!("There is no such repository{advice}")).of_kind(ErrorKind::MissingRepository)
        })
    }
}

impl FromRequestParts<App> for Writer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let viewer = Viewer::from_request_parts(parts, app).await?;
        if matches!(viewer, Viewer::Anonymous) {
            return Err(Error::unauthorized("This needs the admin token, or a sign-in with write access."));
        }
        let Visible(repository) = Visible::from_request_parts(parts, app).await?;
        let Viewer::Person(known) = viewer else {
            return Ok(Self { repository, name: "the administrator".to_owned() });
        };
        let (person, link) = (&known.0, app.store.link(repository.id).await?);
        match github::api(app, &link).await?.filter(|api| api.app_id.is_some()) {
            Some(api) if api.can_write(&person.login, Some(person.github_id)).await? => {
                Ok(Self { repository, name: person.login.clone() })
            }
            _ => Err(Error::new(StatusCode::FORBIDDEN, "This needs write access to the repository on GitHub.")),
        }
    }
}
