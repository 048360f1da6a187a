//! Making, listing and revoking runner tokens.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use photofinish_core::api::{NewRunnerToken, RunnerToken, RunnerTokenList};

use crate::auth::{Administrator, token_hash};
use crate::http::{Error, JsonBody, Path, Result};
use crate::{App, Secret};

pub(crate) async fn add(
    State(app): State<App>,
    _: Administrator,
    JsonBody(new): JsonBody<NewRunnerToken>,
) -> Result<(StatusCode, Json<RunnerToken>)> {
    Ok((StatusCode::CREATED, Json(make(&app, &new).await?)))
}

pub(super) async fn make(app: &App, new: &NewRunnerToken) -> Result<RunnerToken> {
    let mut repositories = Vec::new();
    for name in &new.repositories {
        let found = app.store.repository(name).await?;
        repositories.push(found.ok_or_else(|| Error::not_found(format!("There is no repository {name}.")))?.id);
    }
    // The prefix lets a secret scanner recognise the token.
    let token = format!("pfr_{}", Secret::generate().map_err(Error::internal)?.expose());
    let id = app.store.add_runner_token(new.name.as_str(), &token_hash(&token), &repositories).await?;
    let added = all(app).await?.into_iter().find(|token| token.id == id).ok_or_else(|| no_token(id))?;
    Ok(RunnerToken { token: Some(token), ..added })
}

pub(crate) async fn list(State(app): State<App>, _: Administrator) -> Result<Json<RunnerTokenList>> {
    Ok(Json(RunnerTokenList { tokens: all(&app).await? }))
}

pub(crate) async fn revoke(State(app): State<App>, _: Administrator, Path(id): Path<i64>) -> Result<StatusCode> {
    app.store.revoke_runner_token(id).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(|| no_token(id))
}

async fn all(app: &App) -> Result<Vec<RunnerToken>> {
    Ok(app.store.runner_tokens(&token_hash(app.settings.runner_token.expose())).await?)
}

fn no_token(id: i64) -> Error {
    Error::not_found(format!("There is no runner token {id}."))
}
