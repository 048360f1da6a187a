//! The queue and the runs.

use axum::response::Response;
use photofinish_store::BATCH;
use schemars::JsonSchema;
use serde::Deserialize;

use super::pages::{self, Choices, RunPage, RunsPage};
use crate::http::large_answer::LargeAnswer;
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
    let is_large = app.store.size_of_run(repository.id, id).await? > BATCH;
    if frame.is_json() {
        let answer = LargeAnswer::start(&app.capacity, is_large).await;
        return answer.with_json(&app.store.run_view(repository.id, id).await?.ok_or_else(missing)?);
    }
    let _turn = if is_large { app.capacity.large_reads.turn().await } else { None };
    let mut run = app.store.run_view(repository.id, id).await?.ok_or_else(missing)?;
    run.benchmarks.sort_unstable_by(|one, other| alphanumeric_sort::compare_str(&one.name, &other.name));
    let choices = Choices::of(&app, repository.id).await?;
    let names: Vec<&str> = pages::listed(&run, &frame).iter().map(|benchmark| &*benchmark.name).collect();
    let with_history =
        app.store.names_with_history(repository.id, &run.summary.suite, &run.summary.testbed, &names).await?;
    let has_pull_request = match run.summary.pull_request {
        Some(number) => app.store.newest_comparison(repository.id, number).await?.is_some(),
        None => false,
    };
    ui::render(&RunPage { frame, repository: repository.name, run, choices, with_history, has_pull_request })
}
