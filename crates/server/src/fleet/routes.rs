//! The runners and the queue, and what can be done about one job.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use photofinish_core::api::QueueDepth;
use photofinish_core::comparison::Gap;
use photofinish_core::config::Label;
use photofinish_core::judge;
use photofinish_store::{ComparisonId, JobId, Repository};
use schemars::JsonSchema;
use serde::Deserialize;

use super::page::FleetPage;
use crate::App;
use crate::auth::{Administrator, Runner, Writer};
use crate::http::{Error, Last, Path, Query, Result};
use crate::ui::Frame;

/// As a runner's flags, each separated by commas.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct QueueQuery {
    labels: Option<String>,
    only_for: Option<String>,
}

pub(crate) async fn show(State(app): State<App>, frame: Frame, _: Administrator) -> Result<Response> {
    frame.respond(app.store.fleet().await?, |frame, fleet| FleetPage { frame, fleet })
}

pub(crate) async fn depth(
    State(app): State<App>,
    Runner(holder): Runner,
    Query(kind): Query<QueueQuery>,
) -> Result<Json<QueueDepth>> {
    Ok(Json(
        app.store
            .queue_depth(&holder.grant, &labels(kind.labels.as_deref())?, &labels(kind.only_for.as_deref())?)
            .await?,
    ))
}

/// Reads labels that are separated by commas.
pub(super) fn labels(list: Option<&str>) -> Result<Vec<Label>> {
    list.iter().flat_map(|list| list.split(',')).map(|label| label.trim().parse().map_err(Error::bad_request)).collect()
}

/// Cancels a job. Its suite counts as not measured even if it is optional, so cancelling cannot bypass the gate.
pub(crate) async fn cancel(
    State(app): State<App>,
    frame: Frame,
    writer: Writer,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    let (job, comparison) = app.store.job(writer.repository.id, JobId(id)).await?.ok_or_else(|| no_job(id))?;
    let verdict = judge::with_gap(&job.plan.name, job.plan.optional, Gap::Cancelled { by: writer.name.clone() });
    if !app.store.finish_job(&job, &verdict, None).await? {
        return Err(Error::new(StatusCode::CONFLICT, "The job has ended, or has just passed to a runner."));
    }
    app.metrics.count_job("cancelled");
    Ok(accepted(&app, &frame, &writer.repository, comparison))
}

pub(crate) async fn retry(
    State(app): State<App>,
    frame: Frame,
    writer: Writer,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    let retried = app.store.retry_job(writer.repository.id, JobId(id)).await?.ok_or_else(|| no_job(id))?;
    Ok(accepted(&app, &frame, &writer.repository, retried.map_err(|cause| Error::new(StatusCode::CONFLICT, cause))?))
}

fn accepted(app: &App, frame: &Frame, repository: &Repository, comparison: ComparisonId) -> Response {
    frame.after_queueing(app, comparison.0, &format!("/repos/{}/comparisons/{}", repository.name, comparison.0))
}

fn no_job(id: i64) -> Error {
    Error::not_found(format!("The repository has no job {id}."))
}
