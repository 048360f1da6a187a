//! Who is asking: nobody, the administrator, or a person whom GitHub has signed in.

use std::sync::Arc;
use std::time::Duration;

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use axum_extra::extract::CookieJar;
use photofinish_github::{ApiError, sign_in};
use photofinish_store::{Access, Person, Repository, Session};
use sha2::{Digest, Sha256};

use super::{bearer_token, sealed_token};
use crate::App;
use crate::http::{Error, Result};

pub(crate) const SESSION_COOKIE: &str = "photofinish_session";
/// How long someone who has lost their access on GitHub can still read.
const ACCESS_LASTS: Duration = Duration::from_secs(300);

#[derive(Clone)]
pub(crate) enum Viewer {
    Anonymous,
    Administrator,
    Person(Arc<(Person, Access)>),
}

impl Viewer {
    pub fn is_administrator(&self) -> bool {
        matches!(self, Self::Administrator)
    }

    pub fn can_read(&self, repository: &Repository) -> bool {
        repository.public
            || match self {
                Self::Person(known) => known.1.readable.contains(&repository.id),
                _ => self.is_administrator(),
            }
    }

    /// Write access as last cached. It only decides which buttons are shown; [`super::Writer`] asks GitHub again.
    pub fn seems_to_write(&self, repository: &str) -> bool {
        match self {
            Self::Person(known) => known.1.writable.iter().any(|name| name.eq_ignore_ascii_case(repository)),
            _ => self.is_administrator(),
        }
    }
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

impl FromRequestParts<App> for Viewer {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        if let Some(known) = parts.extensions.get::<Self>() {
            return Ok(known.clone());
        }
        let viewer = match (bearer_token(&parts.headers), CookieJar::from_headers(&parts.headers).get(SESSION_COOKIE)) {
            (Some(token), _) if app.settings.admin_token.is(token) => Self::Administrator,
            (Some(_), _) => return Err(Error::unauthorized("The token is not the admin token.")),
            (None, Some(cookie)) => of_session(app, cookie.value()).await?,
            (None, None) => Self::Anonymous,
        };
        parts.extensions.insert(viewer.clone());
        Ok(viewer)
    }
}

async fn of_session(app: &App, cookie: &str) -> Result<Viewer> {
    let hash = &session_hash(app, cookie);
    let mut session = app.store.session(hash, ACCESS_LASTS).await?;
    if let Some(Session::Person { person, access: None }) = &session {
        let Some(token) = sealed_token::open(cookie, &person.sealed_token) else {
            app.store.end_session(hash).await?;
            return Ok(Viewer::Anonymous);
        };
        match sign_in::repositories(&app.github.transport, person.github_id, token.expose()).await {
            Ok(repositories) => {
                let readable: Vec<i64> = repositories.iter().filter_map(|repository| repository.id).collect();
                let writable = repositories.iter().filter(|repository| repository.is_writable());
                let writable: Vec<i64> = writable.filter_map(|repository| repository.id).collect();
                app.store.save_access(hash, &readable, &writable).await?;
            }
            Err(ApiError::Unauthorized(_)) => app.store.end_session(hash).await?,
            // The user sees only public repositories until GitHub answers.
            Err(error) => tracing::warn!(%error, "cannot ask what a person may read"),
        }
        session = app.store.session(hash, ACCESS_LASTS).await?;
    }
    Ok(match session {
        None => Viewer::Anonymous,
        Some(Session::Administrator) => Viewer::Administrator,
        Some(Session::Person { person, access }) => Viewer::Person(Arc::new((person, access.unwrap_or_default()))),
    })
}
