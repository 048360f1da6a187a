//! Chooses the credentials for a repository's API calls and clones, and tells whether GitHub is down.

use photofinish_github::RepositoryApi;
use photofinish_github::app::Credentials;
use photofinish_store::{RepositoryId, RepositoryLink, StoreError};

use crate::App;
use crate::tasks::error::TaskError;

pub(crate) async fn credentials(app: &App) -> Result<Option<Credentials>, StoreError> {
    app.store.github_app().await
}

/// The repository's API, as the App or else with the token. `None` if neither applies.
pub(crate) async fn api(app: &App, link: &RepositoryLink) -> Result<Option<RepositoryApi>, TaskError> {
    if let Some((own, installation)) = installed(app, link).await? {
        let caller = app.github.apps.as_installed(&own, installation).await?;
        return Ok(Some(RepositoryApi { caller, name: link.name.clone(), app_id: Some(own.id) }));
    }
    Ok((app.settings.github.token.is_some() && !link.is_removed).then(|| api_without_app(app, link)))
}

/// The repository's API with the configured token, or anonymous if there is none.
pub(crate) fn api_without_app(app: &App, link: &RepositoryLink) -> RepositoryApi {
    let token = app.settings.github.token.as_ref().map(|token| token.expose().to_owned());
    RepositoryApi { caller: app.github.transport.caller("token", token), name: link.name.clone(), app_id: None }
}

async fn installed(app: &App, link: &RepositoryLink) -> Result<Option<(Credentials, i64)>, StoreError> {
    let Some(installation) = link.installation_id else { return Ok(None) };
    Ok(credentials(app).await?.map(|own| (own, installation)))
}

/// The URL to clone from. With the App, it holds a token that can only read this repository, for an hour.
pub(crate) async fn clone_url(app: &App, link: &RepositoryLink) -> Result<String, TaskError> {
    let url = url::Url::parse(&link.clone_url).ok().filter(|_| app.settings.github.addresses.serves(&link.clone_url));
    let (Some(mut url), Some(id), Some((own, installation))) = (url, link.github_id, installed(app, link).await?)
    else {
        return Ok(link.clone_url.clone());
    };
    let token = app.github.apps.clone_token(&own, installation, id).await?;
    let _ = url.set_username("x-access-token").and_then(|()| url.set_password(Some(&token)));
    Ok(url.into())
}

/// Whether GitHub's API is failing, in which case a failed fetch is worth retrying later.
pub(crate) async fn is_down(app: &App, repository: RepositoryId) -> bool {
    let ask = async {
        let link = app.store.link(repository).await?;
        if link.clone_url.contains(app.settings.github.addresses.host())
            && let Some(api) = api(app, &link).await?
        {
            api.repository().await?;
        }
        Ok(())
    };
    matches!(ask.await, Err(TaskError::GitHub(error)) if error.is_temporary())
}
