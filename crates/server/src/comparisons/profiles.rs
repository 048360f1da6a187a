//! A row's profile: its stacks in several formats, and the request for one.

use axum::Json;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use photofinish_core::api::ProfileRequest;
use photofinish_core::comparison::Row;
use photofinish_core::model::{RepoName, Side};
use photofinish_store::ComparisonId;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::App;
use crate::auth::{Visible, Writer};
use crate::http::{Error, Last, Path, Query, Result, Submitted};
use crate::ui::{Frame, address};

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StacksQuery {
    suite: String,
    /// The benchmark's whole name.
    name: String,
    /// Left out, both sides' stacks in one JSON document.
    format: Option<StacksFormat>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StacksFormat {
    Speedscope,
    FoldedBase,
    FoldedHead,
}

/// The path that takes a request for a profile of one of the comparison's rows, and gives its stacks.
pub(super) fn path(repository: &RepoName, comparison: i64) -> String {
    format!("/repos/{repository}/comparisons/{comparison}/profile")
}

/// The address of the page that shows one row in detail.
pub(crate) fn row_address(page: &str, row: &Row) -> String {
    address(page, &[("open", &row.name), ("suite", &row.suite), ("testbed", &row.testbed), ("metric", &row.metric)])
}

pub(crate) async fn stacks(
    State(app): State<App>,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
    Query(StacksQuery { suite, name, format }): Query<StacksQuery>,
) -> Result<Response> {
    let stacks = app.store.stacks(repository.id, ComparisonId(id), &suite, &name).await?;
    let stacks = stacks.ok_or_else(|| {
        Error::not_found("This row has no stacks: it was not profiled, or the retention period has removed them.")
    })?;
    let named =
        |ending: &str| [(header::CONTENT_DISPOSITION, format!("attachment; filename=\"profile-{id}{ending}\""))];
    Ok(match format {
        None => Json(stacks).into_response(),
        Some(StacksFormat::Speedscope) => (named(".speedscope.json"), Json(stacks.speedscope(&name))).into_response(),
        Some(StacksFormat::FoldedBase) => (named("-base.folded"), stacks.folded(Side::Base)).into_response(),
        Some(StacksFormat::FoldedHead) => (named("-head.folded"), stacks.folded(Side::Head)).into_response(),
    })
}

pub(crate) async fn request(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, .. }: Writer,
    Path((_, _, id)): Last<i64>,
    Submitted(ProfileRequest { suite, name }): Submitted<ProfileRequest>,
) -> Result<Response> {
    let view = app.store.comparison(repository.id, ComparisonId(id)).await?;
    let view = view.ok_or_else(|| Error::not_found(format!("There is no comparison {id}.")))?;
    let mut rows = view.results().into_iter().flat_map(|results| &results.benchmarks);
    let row = rows.find(|row| row.suite == suite && row.name == name && row.is_timed());
    let row =
        row.ok_or_else(|| Error::not_found("The comparison has no such benchmark whose time a job has measured."))?;
    let refuse = |reason: &str| Error::new(StatusCode::CONFLICT, format!("It cannot be profiled: {reason}."));
    if let Some(reason) = view.obstacle_to_profile(row) {
        return Err(refuse(reason));
    }
    if !app.store.request_profile(ComparisonId(id), row).await? {
        return Err(refuse("its job has not ended, or belongs to an earlier comparison"));
    }
    Ok(frame.after_queueing(&app, id, &row_address(&format!("/repos/{}/comparisons/{id}", repository.name), row)))
}
