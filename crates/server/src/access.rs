//! Who is asking, and what they may see. A handler states its need by the extractor that it takes.

use axum::extract::{FromRequestParts, Path};
use axum::http::header::AUTHORIZATION;
use axum::http::request::Parts;
use axum_extra::extract::CookieJar;
use photofinish_core::ids::RepoName;
use photofinish_store::Repository;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::App;
use crate::error::{Error, Result};

pub(crate) const NO_REPOSITORY: &str = "There is no such repository";
pub(crate) const SESSION_COOKIE: &str = "photofinish_session";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Viewer {
    Anonymous,
    Administrator,
}

/// Refuses anyone but the administrator.
pub(crate) struct Administrator;

/// Refuses a request that bears neither the runner token nor the admin token.
pub(crate) struct Runner;

/// The repository in the path. A private one looks to a stranger like one that does not exist.
pub(crate) struct Visible(pub Repository);

/// The repository in the path, for the administrator or the bearer of one of its upload tokens.
pub(crate) struct Uploader(pub Repository);

pub(crate) fn upload_token_hash(token: &str) -> Vec<u8> {
    Sha256::digest(token).to_vec()
}

/// The admin token is part of the hash, so changing the token signs everyone out.
pub(crate) fn session_hash(app: &App, cookie: &str) -> Vec<u8> {
    Sha256::new()
        .chain_update(app.settings.admin_token.expose())
        .chain_update("\n")
        .chain_update(cookie)
        .finalize()
        .to_vec()
}

fn bearer_token(parts: &Parts) -> Option<&str> {
    let (scheme, token) = std::str::from_utf8(parts.headers.get(AUTHORIZATION)?.as_bytes()).ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim())
}

impl FromRequestParts<App> for Viewer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        if let Some(known) = parts.extensions.get::<Self>() {
            return Ok(*known);
        }
        let is_administrator = match (bearer_token(parts), CookieJar::from_headers(&parts.headers).get(SESSION_COOKIE))
        {
            (Some(token), _) if app.settings.admin_token.is(token) => true,
            (Some(_), _) => return Err(Error::unauthorized("The token is not the admin token.")),
            (None, Some(cookie)) => app.store.has_session(&session_hash(app, cookie.value())).await?,
            (None, None) => false,
        };
        let viewer = if is_administrator { Self::Administrator } else { Self::Anonymous };
        parts.extensions.insert(viewer);
        Ok(viewer)
    }
}

impl FromRequestParts<App> for Administrator {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        match Viewer::from_request_parts(parts, app).await? {
            Viewer::Administrator => Ok(Self),
            Viewer::Anonymous => Err(Error::unauthorized("This needs the admin token.")),
        }
    }
}

impl FromRequestParts<App> for Runner {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        match bearer_token(parts) {
            Some(token) if app.settings.runner_token.is(token) || app.settings.admin_token.is(token) => Ok(Self),
            _ => Err(Error::unauthorized("This needs the runner token.")),
        }
    }
}

impl FromRequestParts<App> for Uploader {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let refusal = || Error::unauthorized("This needs an upload token of this repository that is not revoked.");
        let token = bearer_token(parts).ok_or_else(refusal)?.to_owned();
        if app.settings.admin_token.is(&token) {
            return Visible::from_request_parts(parts, app).await.map(|Visible(repository)| Self(repository));
        }
        let name = name_in_path(parts, app).await?.ok_or_else(refusal)?;
        app.store.use_upload_token(&name, &upload_token_hash(&token)).await?.map(Self).ok_or_else(refusal)
    }
}

async fn name_in_path(parts: &mut Parts, app: &App) -> Result<Option<RepoName>> {
    #[derive(Deserialize)]
    struct Name {
        owner: String,
        name: String,
    }
    let Path(Name { owner, name }) = Path::from_request_parts(parts, app).await?;
    Ok(format!("{owner}/{name}").parse().ok())
}

impl FromRequestParts<App> for Visible {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let viewer = Viewer::from_request_parts(parts, app).await?;
        let repository = match name_in_path(parts, app).await? {
            Some(name) => app.store.repository(&name).await?,
            None => None,
        };
        match (repository, viewer) {
            (Some(repository), _) if repository.public || viewer == Viewer::Administrator => Ok(Self(repository)),
            (_, Viewer::Anonymous) => {
                Err(Error::not_found(format!("{NO_REPOSITORY}, or it is private and needs the admin token.")))
            }
            (_, Viewer::Administrator) => {
                Err(Error::not_found(format!("{NO_REPOSITORY}. `photofinish repo add` adds one.")))
            }
        }
    }
}
