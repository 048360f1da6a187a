//! The steps of the default branch, and people's decisions on them.

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use photofinish_core::api::{Decide, Decision, StepList};
use photofinish_store::TrendFilter;
use schemars::JsonSchema;
use serde::Deserialize;

use super::pages::{StepPage, StepsPage};
use crate::App;
use crate::auth::Writer;
use crate::http::{Error, Last, Path, Query, Result, Submitted};
use crate::ui::{Frame, Visit};

const MOST_DRIFTS: usize = 20;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct StepChoice {
    #[serde(default)]
    decision: Decision,
    page: Option<u32>,
}

pub(crate) async fn list(visit: Visit, Query(StepChoice { decision, page }): Query<StepChoice>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    let page = page.unwrap_or(1).saturating_sub(1);
    let (steps, has_more) = app.store.steps(repository.id, decision, page).await?;
    let drifting = TrendFilter { drifting: true, ..TrendFilter::default() };
    let has_drifts = page == 0 && decision == Decision::Open;
    let drifts = if has_drifts { app.store.stored_trends(repository.id, &drifting).await? } else { Vec::new() };
    let drifts = drifts.into_iter().take(MOST_DRIFTS).map(|stored| stored.trend).collect();
    let list = StepList { steps, drifts, next_page: has_more.then(|| page.saturating_add(2)) };
    frame.respond(list, |frame, list| StepsPage { frame, repository: repository.name, list })
}

pub(crate) async fn show(Visit { app, frame, repository }: Visit, Path((_, _, id)): Last<i64>) -> Result<Response> {
    let step = app.store.step(repository.id, id).await?.ok_or_else(|| Error::no_step(id))?;
    frame.respond(step, |frame, step| StepPage { frame, repository: repository.name, steps: [step] })
}

pub(crate) async fn decide(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, .. }: Writer,
    Path((_, _, id)): Last<i64>,
    Submitted(Decide { decision }): Submitted<Decide>,
) -> Result<Response> {
    if !app.store.decide_step(repository.id, id, decision).await? {
        return Err(Error::no_step(id));
    }
    // In a list, the next step would move under the finger. On its own page the decision can be undone.
    Ok(frame.after_action(StatusCode::NO_CONTENT, &format!("/repos/{}/steps/{id}", repository.name)))
}
