//! The ways to reach a comparison, and its jobs' logs and samples.

use std::time::{Duration, Instant};

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use photofinish_core::api::{ComparisonView, State as ComparisonState};
use photofinish_core::comparison::Row;
use photofinish_core::model::Side;
use photofinish_store::{BATCH, ComparisonId, Excerpt, JobId, Repository, TrendFilter};
use serde::Deserialize;

use super::page::ComparisonPage;
use super::revisions;
use super::rows::choice::RowChoice;
use super::rows::detail::RowDetail;
use super::rows::downloads;
use super::rows::reader::{self, ChosenRows, LEADING_ROWS, RowReader};
use crate::App;
use crate::auth::Visible;
use crate::github::inbox;
use crate::http::large_answer::LargeAnswer;
use crate::http::{Error, Last, Path, Query, Result};
use crate::runs::pages::{Choices, ChoosePage};
use crate::ui::{self, ROWS_A_PAGE, Visit, range_address};

/// How long a request waits for the planner to decide whether a fork needs approval. Scripts ask straight away.
const WAIT_FOR_TRUST: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
pub(crate) struct Sides {
    base: Option<String>,
    head: Option<String>,
    /// Set to fill the form in, and not yet send it.
    edit: Option<String>,
}

pub(crate) async fn of_pull_request(
    visit: Visit,
    Path((_, _, number)): Last<i32>,
    Query(choice): Query<RowChoice>,
) -> Result<Response> {
    let Visit { app, repository, .. } = &visit;
    let (asked, missing) =
        (Instant::now(), || Error::not_found(format!("No delivery has arrived for pull request {number}.")));
    loop {
        match inbox::catch_up(app, repository.id, number).await {
            // The view then says that a delivery is waiting.
            Err(error) if error.is_a_lock_timeout() => {}
            caught_up => caught_up?,
        }
        let turn = app.capacity.views.turn().await;
        let excerpt = app.store.pull_request(repository.id, number, LEADING_ROWS).await?.ok_or_else(missing)?;
        drop(turn);
        let view = &excerpt.view;
        let is_undecided =
            view.state == ComparisonState::Queued && view.review.is_fork && view.review.approved_by.is_none();
        if !is_undecided || asked.elapsed() > WAIT_FOR_TRUST {
            return show(visit, excerpt, choice, None).await;
        }
        tokio::time::sleep(WAIT_FOR_TRUST / 50).await;
    }
}

pub(crate) async fn by_id(
    visit: Visit,
    Path((_, _, id)): Last<i64>,
    Query(choice): Query<RowChoice>,
) -> Result<Response> {
    let excerpt = reader::excerpt(&visit.app, visit.repository.id, ComparisonId(id)).await?;
    let excerpt = excerpt.ok_or_else(|| Error::not_found(format!("There is no comparison {id}.")))?;
    show(visit, excerpt, choice, None).await
}

pub(crate) async fn between(
    visit: Visit,
    Path((_, _, range)): Last<String>,
    Query(choice): Query<RowChoice>,
) -> Result<Response> {
    let (base, head) = (range.split_once("..."))
        .ok_or_else(|| Error::bad_request("A range is BASE...HEAD, each a commit, a branch, a tag or run:ID."))?;
    let Visit { app, frame, repository } = &visit;
    let compared = async {
        let base = revisions::find(app, repository, frame.viewer(), base).await?;
        let head = revisions::find(app, repository, frame.viewer(), head).await?;
        revisions::compare(app, repository, base, head).await
    };
    match compared.await {
        Ok(excerpt) if frame.is_json() && choice.format.is_none() => downloads::json_of_results(app, &excerpt).await,
        Ok(excerpt) => show(visit, excerpt, choice, Some([base, head])).await,
        Err(error) if [StatusCode::NOT_FOUND, StatusCode::BAD_REQUEST].contains(&error.status) && !frame.is_json() => {
            let page = chooser(visit, [base, head].map(str::to_owned), Some(error.message)).await?;
            Ok((error.status, page).into_response())
        }
        Err(error) => Err(error),
    }
}

/// Shows the form for choosing two revisions, or redirects to their comparison once both are given.
pub(crate) async fn choose(visit: Visit, Query(Sides { base, head, edit }): Query<Sides>) -> Result<Response> {
    match (base, head) {
        (Some(base), Some(head)) if edit.is_none() => {
            Ok(Redirect::to(&range_address(&visit.repository.name, &base, &head)).into_response())
        }
        (base, head) => chooser(visit, [base, head].map(Option::unwrap_or_default), None).await,
    }
}

async fn chooser(visit: Visit, [base, head]: [String; 2], problem: Option<String>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    // No delivery announces a new tag.
    app.store.index_if_old(repository.id).await?;
    let choices = Choices::of(&app, repository.id).await?;
    ui::render(&ChoosePage { frame, repository: repository.name, base, head, problem, choices })
}

async fn show(visit: Visit, mut excerpt: Excerpt, choice: RowChoice, range: Option<[&str; 2]>) -> Result<Response> {
    let Visit { app, frame, repository } = visit;
    if let Some(format) = choice.format {
        return downloads::file(&app, &excerpt, &choice, format).await;
    }
    if frame.is_json() {
        return downloads::json_of_view(&app, &excerpt).await;
    }
    excerpt.view.provenance.stored_config.take_if(|_| !frame.may_act());
    let first = (frame.page() - 1).saturating_mul(ROWS_A_PAGE);
    let chosen = match RowReader::new(&app, &excerpt) {
        Some(reader) => reader.read(&choice, first..first.saturating_add(ROWS_A_PAGE)).await?,
        None => ChosenRows::default(),
    };
    let detail = match chosen.rows.first().filter(|_| choice.open.is_some()) {
        Some(shown) => Some(detail(&app, &repository, &excerpt.view, &shown.row).await?),
        None => None,
    };
    let mut page = ComparisonPage::new(frame, repository.name, &excerpt.view, &choice, chosen, detail);
    page.range = range;
    ui::render(&page)
}

async fn detail(app: &App, repository: &Repository, view: &ComparisonView, row: &Row) -> Result<RowDetail> {
    let base = view.base.as_ref().unwrap_or(&view.head);
    let base = view.results().and_then(|results| results.substitute_base_of(row)).unwrap_or(&base.sha);
    let before = app.store.samples_of_row(repository.id, view.id, row, (Side::Base, base)).await?;
    let after = app.store.samples_of_row(repository.id, view.id, row, (Side::Head, &view.head.sha)).await?;
    let filter = TrendFilter {
        name: Some(&row.name),
        suite: Some(&row.suite),
        testbed: Some(&row.testbed),
        ..TrendFilter::default()
    };
    let mut trends = app.store.stored_trends(repository.id, &filter).await?.into_iter().map(|stored| stored.trend);
    let trend = trends.find(|trend| trend.series.metric == row.metric);
    let has_stacks = row.profile.is_some() && app.store.has_stacks(ComparisonId(view.id), row).await?;
    Ok(RowDetail::new(row, [base, &view.head.sha], [before.as_ref(), after.as_ref()], trend, has_stacks, view.recipe()))
}

pub(crate) async fn log(
    State(app): State<App>,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
) -> Result<String> {
    app.store.log(repository.id, JobId(id)).await?.ok_or_else(|| Error::not_found(format!("There is no job {id}.")))
}

pub(crate) async fn samples(
    State(app): State<App>,
    Visible(repository): Visible,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    let answer = LargeAnswer::start(&app.capacity, app.store.size_of_job(JobId(id)).await? > BATCH).await;
    let measurement = app.store.measurement(repository.id, JobId(id)).await?;
    let measurement = measurement.ok_or_else(|| Error::not_found(format!("There is no job {id} with samples.")))?;
    answer.with_json(&measurement)
}
