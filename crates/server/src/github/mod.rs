//! Our side of GitHub: which credentials serve a repository, and what its objects mean to us.

pub(crate) mod changes;
pub(crate) mod wording;

use std::sync::Arc;
use std::time::Duration;

use photofinish_github::app::{Apps, Credentials};
use photofinish_github::oidc::Verifier;
use photofinish_github::{Addresses, ApiError, RepositoryApi, Transport};
use photofinish_store::{Link, RepositoryId, StoreError};

use crate::{App, Secret};

pub struct GitHubSettings {
    pub addresses: Addresses,
    /// For repositories that the App is not installed on.
    pub token: Option<Secret>,
    /// Set where GitHub cannot reach us.
    pub poll: Option<Duration>,
    /// The accounts that may install the App, besides its owner.
    pub other_owners: Vec<String>,
}

pub(crate) struct GitHub {
    pub transport: Arc<Transport>,
    pub apps: Apps,
    pub oidc: Verifier,
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Trouble {
    #[error(transparent)]
    Store(#[from] StoreError),
    #[error(transparent)]
    GitHub(#[from] ApiError),
    /// Nothing would correct what is said now.
    #[error("uploads are being judged")]
    TooEarly,
}

impl GitHub {
    pub fn new(settings: &GitHubSettings) -> Result<Self, ApiError> {
        let transport = Transport::new(settings.addresses.clone())?;
        Ok(Self { apps: Apps::new(Arc::clone(&transport)), oidc: Verifier::new(Arc::clone(&transport)), transport })
    }
}

pub(crate) async fn credentials(app: &App) -> Result<Option<Credentials>, StoreError> {
    app.store.github_app().await
}

/// `None` where we have no credentials for it.
pub(crate) async fn api(app: &App, link: &Link) -> Result<Option<RepositoryApi>, Trouble> {
    if let Some((own, installation)) = installed(app, link).await? {
        let caller = app.github.apps.as_installed(&own, installation).await?;
        return Ok(Some(RepositoryApi { caller, name: link.name.clone(), app_id: Some(own.id) }));
    }
    Ok((app.settings.github.token.is_some() && !link.is_removed).then(|| api_without_app(app, link)))
}

/// With the token, or else as nobody.
pub(crate) fn api_without_app(app: &App, link: &Link) -> RepositoryApi {
    let token = app.settings.github.token.as_ref().map(|token| token.expose().to_owned());
    RepositoryApi { caller: app.github.transport.caller("token", token), name: link.name.clone(), app_id: None }
}

async fn installed(app: &App, link: &Link) -> Result<Option<(Credentials, i64)>, StoreError> {
    match link.installation_id {
        Some(installation) => Ok(credentials(app).await?.map(|own| (own, installation))),
        None => Ok(None),
    }
}

/// Where the App serves it, this holds a token that can only read this repository, for an hour.
pub(crate) async fn clone_url(app: &App, link: &Link) -> Result<String, Trouble> {
    let url = url::Url::parse(&link.clone_url).ok().filter(|_| app.settings.github.addresses.serves(&link.clone_url));
    let (Some(mut url), Some(id), Some((own, installation))) = (url, link.github_id, installed(app, link).await?)
    else {
        return Ok(link.clone_url.clone());
    };
    let token = app.github.apps.token(&own, installation, Some(id)).await?;
    let _ = url.set_username("x-access-token").and_then(|()| url.set_password(Some(&token)));
    Ok(url.into())
}

/// Whether a fetch that failed is likely GitHub's doing, and worth waiting out.
pub(crate) async fn is_down(app: &App, repository: RepositoryId) -> bool {
    let ask = async {
        let link = app.store.link(repository).await?;
        if link.clone_url.contains(app.settings.github.addresses.host())
            && let Some(api) = api(app, &link).await?
        {
            api.itself().await?;
        }
        Ok(())
    };
    matches!(ask.await, Err(Trouble::GitHub(error)) if error.is_temporary())
}
