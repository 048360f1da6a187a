//! The queue and the runs.

use axum::Json;
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Last, Path, Query};
use crate::App;
use crate::access::Visible;
use crate::error::{Error, Result};
use crate::pages::{self, Frame, RunPage, RunsPage};

#[derive(Deserialize, JsonSchema)]
pub(super) struct Search {
    /// The start of a commit, a tag, a pull request's number, or a part of a branch or a title.
    q: Option<String>,
    /// Only runs with a lower id.
    before: Option<i64>,
}

pub(super) async fn list(
    State(app): State<App>,
    frame: Frame,
    Visible(repository): Visible,
    Query(Search { q, before }): Query<Search>,
) -> Result<Response> {
    let list = app.store.runs(repository.id, q.as_deref().map(str::trim), before).await?;
    frame.respond(list, |frame, list| RunsPage { frame, repository: repository.name, list })
}

pub(super) async fn show(
    State(app): State<App>,
    frame: Frame,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    let missing = || Error::not_found(format!("There is no run {id}. A later upload may have replaced it."));
    let run = app.store.run_view(repository.id, id).await?.ok_or_else(missing)?;
    if frame.is_json() {
        return Ok(Json(run).into_response());
    }
    let runs = app.store.runs(repository.id, None, None).await?.runs;
    pages::render(&RunPage { frame, repository: repository.name, run, runs })
}
