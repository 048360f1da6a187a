//! The queue and the runs.

use axum::Json;
use axum::response::{IntoResponse, Response};
use schemars::JsonSchema;
use serde::Deserialize;

use super::pages::{Choices, RunPage, RunsPage};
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
    let _turn = app.capacity.large_reads.turn_for(app.store.size_of_run(repository.id, id).await?).await;
    let mut run = app.store.run_view(repository.id, id).await?.ok_or_else(missing)?;
    if frame.is_json() {
        return Ok(Json(run).into_response());
    }
    run.benchmarks.sort_by(|one, other| alphanumeric_sort::compare_str(&one.name, &other.name));
    let choices = Choices::of(&app, repository.id).await?;
    let with_history = app.store.names_with_history(repository.id, &run.summary.suite, &run.summary.testbed).await?;
    let has_pull_request = match run.summary.pull_request {
        Some(number) => app.store.newest_comparison(repository.id, number).await?.is_some(),
        None => false,
    };
    ui::render(&RunPage { frame, repository: repository.name, run, choices, with_history, has_pull_request })
}
