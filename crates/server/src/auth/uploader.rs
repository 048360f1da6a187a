//! Who may upload: the administrator, the bearer of an upload token, or a job of GitHub Actions.

use axum::extract::FromRequestParts;
use axum::http::StatusCode;
use axum::http::request::Parts;
use photofinish_core::api::UploadedPullRequest;
use photofinish_github::ApiError;
use photofinish_github::oidc::{self, Claims};
use photofinish_store::Repository;

use super::{Visible, bearer_token, name_in_path, token_hash};
use crate::http::{Error, Result};
use crate::{App, github};

pub(crate) struct Uploader {
    pub repository: Repository,
    /// For a job of GitHub Actions: its OIDC claims, and the repository's default branch.
    job: Option<(Claims, Option<String>)>,
}

impl Uploader {
    pub fn check(&self, pull_request: Option<&UploadedPullRequest>, branch: Option<&str>) -> Result<()> {
        let Some((job, default)) = &self.job else { return Ok(()) };
        if job.may_upload(pull_request.map(|pull| pull.number), branch, default.as_deref()) {
            return Ok(());
        }
        let message = format!(
            "A {} job on {} may upload only for its own branch or pull request.",
            job.event_name, job.reference
        );
        Err(Error::new(StatusCode::FORBIDDEN, message))
    }
}

impl FromRequestParts<App> for Uploader {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, app: &App) -> Result<Self> {
        let refusal = || Error::unauthorized("This needs an upload token of this repository that is not revoked.");
        let token = bearer_token(&parts.headers).ok_or_else(refusal)?.to_owned();
        if app.settings.admin_token.is(&token) {
            let Visible(repository) = Visible::from_request_parts(parts, app).await?;
            return Ok(Self { repository, job: None });
        }
        let name = name_in_path(parts, app).await?.ok_or_else(refusal)?;
        if oidc::is_a_token(&token) {
            return of_actions(app, app.store.repository(&name).await?, &token).await;
        }
        let repository = app.store.use_upload_token(&name, &token_hash(&token)).await?.ok_or_else(refusal)?;
        Ok(Self { repository, job: None })
    }
}

async fn of_actions(app: &App, repository: Option<Repository>, token: &str) -> Result<Uploader> {
    let audience = &app.settings.public_url;
    let job = app.github.oidc.verify(token, audience).await.map_err(|error| match error {
        ApiError::Unauthorized(cause) => {
            Error::unauthorized(&format!("The OIDC token is not good: {cause}. Its audience must be {audience}."))
        }
        error => error.into(),
    })?;
    let refusal = || Error::unauthorized("The OIDC token is not from a job of this repository.");
    let repository = repository.ok_or_else(refusal)?;
    let link = app.store.link(repository.id).await?;
    let (id, default_branch) = match link.github_id {
        Some(id) => (Some(id), link.default_branch),
        None => match github::api_without_app(app, &link).repository().await {
            Ok(found) => (found.id, found.default_branch),
            Err(error) if error.is_temporary() => return Err(error.into()),
            Err(_) => (None, None),
        },
    };
    if link.is_removed || id.is_none_or(|id| id.to_string() != job.repository_id) {
        return Err(refusal());
    }
    Ok(Uploader { repository, job: Some((job, default_branch)) })
}
