//! The ways to reach a comparison, and its jobs' logs and samples.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use photofinish_core::api::ComparisonView;
use photofinish_core::measurement::Measurement;
use photofinish_core::verdict::Status;
use photofinish_store::{ComparisonId, JobId, Repository};
use serde::Deserialize;

use super::{Path, Query};
use crate::App;
use crate::access::Visible;
use crate::error::{Error, Result};
use crate::pages::{ComparisonPage, Frame};

/// The last part of the path; [`Visible`] reads the owner and the name.
type Last<T> = Path<(String, String, T)>;

#[derive(Deserialize)]
pub(super) struct RowFilter {
    status: Option<Status>,
}

pub(super) async fn of_pull_request(
    State(app): State<App>,
    frame: Frame,
    Visible(repository): Visible,
    Path((_, _, number)): Last<i32>,
    Query(filter): Query<RowFilter>,
) -> Result<Response> {
    let id = app.store.newest_comparison(repository.id, number).await?;
    let view = load(&app, &repository, id, || format!("No delivery has arrived for pull request {number}.")).await?;
    frame.respond(view, |frame, view| ComparisonPage::new(frame, repository.name, view, filter.status))
}

pub(super) async fn by_id(
    State(app): State<App>,
    frame: Frame,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
    Query(filter): Query<RowFilter>,
) -> Result<Response> {
    let view = load(&app, &repository, Some(ComparisonId(id)), || format!("There is no comparison {id}.")).await?;
    frame.respond(view, |frame, view| ComparisonPage::new(frame, repository.name, view, filter.status))
}

pub(super) async fn between(
    State(app): State<App>,
    frame: Frame,
    Visible(repository): Visible,
    Path((_, _, range)): Last<String>,
    Query(filter): Query<RowFilter>,
) -> Result<Response> {
    let range = range.to_ascii_lowercase();
    let is_commit = |text: &str| (7..=64).contains(&text.len()) && text.bytes().all(|digit| digit.is_ascii_hexdigit());
    let Some((base, head)) = range.split_once("...").filter(|(base, head)| is_commit(base) && is_commit(head)) else {
        return Err(Error::bad_request("A range is BASE...HEAD, each a commit id of 7 digits or more."));
    };
    let id = app.store.comparison_between(repository.id, base, head).await?;
    let view = load(&app, &repository, id, || format!("{head} has not been measured against {base}.")).await?;
    frame.respond(view.comparison.clone(), |frame, _| ComparisonPage::new(frame, repository.name, view, filter.status))
}

pub(super) async fn log(
    State(app): State<App>,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
) -> Result<String> {
    app.store.log(repository.id, JobId(id)).await?.ok_or_else(|| Error::not_found(format!("There is no job {id}.")))
}

pub(super) async fn samples(
    State(app): State<App>,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
) -> Result<Json<Measurement>> {
    let measurement = app.store.measurement(repository.id, JobId(id)).await?;
    measurement.map(Json).ok_or_else(|| Error::not_found(format!("There is no job {id} with samples.")))
}

async fn load(
    app: &App,
    repository: &Repository,
    id: Option<ComparisonId>,
    missing: impl Fn() -> String,
) -> Result<ComparisonView> {
    let id = id.ok_or_else(|| Error::not_found(missing()))?;
    app.store.comparison(repository.id, id).await?.ok_or_else(|| Error::not_found(missing()))
}
