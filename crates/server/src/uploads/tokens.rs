//! Making, listing and revoking a repository's upload tokens.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use photofinish_core::api::{NewToken, UploadToken, UploadTokenList};

use crate::auth::{Administrator, Visible, token_hash};
use crate::http::{Error, JsonBody, Last, Path, Result};
use crate::{App, Secret};

pub(crate) async fn add(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
    JsonBody(NewToken { name }): JsonBody<NewToken>,
) -> Result<(StatusCode, Json<UploadToken>)> {
    // The prefix lets a secret scanner recognise the token.
    let token = format!("pfu_{}", Secret::generate().map_err(Error::internal)?.expose());
    let added = app.store.add_upload_token(repository.id, name.as_str(), &token_hash(&token)).await?;
    Ok((StatusCode::CREATED, Json(UploadToken { token: Some(token), ..added })))
}

pub(crate) async fn list(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
) -> Result<Json<UploadTokenList>> {
    Ok(Json(UploadTokenList { tokens: app.store.upload_tokens(repository.id).await? }))
}

pub(crate) async fn revoke(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
) -> Result<StatusCode> {
    let missing = || Error::not_found(format!("{} has no upload token {id}.", repository.name));
    app.store.revoke_upload_token(repository.id, id).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(missing)
}
