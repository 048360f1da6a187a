//! The queue and the runs.

use axum::Json;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pages::{RunPage, RunsPage};
use crate::http::{Error, Last, Path, Query, Result};
use crate::ui::{self, Visit};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Search {
    /// The start of a commit, a tag, a pull request's number, or a part of a branch or a title.
    q: Option<String>,
    /// Only runs with a lower id.
    before: Option<i64>,
}

pub(crate) async fn list(visit: Visit, Query(Search { q, before }): Query<Search>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    let list = app.store.runs(repository.id, q.as_deref().map(str::trim), before).await?;
    frame.respond(list, |frame, list| RunsPage { frame, repository: repository.name, list })
}

pub(crate) async fn show(visit: Visit, Path((_, _, id)): Last<i64>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    let missing = || Error::not_found(format!("There is no run {id}. A later upload may have replaced it."));
    let run = app.store.run_view(repository.id, id).await?.ok_or_else(missing)?;
    if frame.is_json() {
        return Ok(Json(run).into_response());
    }
    let runs = app.store.runs(repository.id, None, None).await?.runs;
    ui::render(&RunPage { frame, repository: repository.name, run, runs })
}
