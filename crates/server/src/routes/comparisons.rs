//! The ways to reach a comparison, and its jobs' logs and samples.

use axum::Json;
use axum::extract::State;
use axum::response::Response;
use photofinish_core::api::{self, ComparisonView};
use photofinish_core::comparison::{Comparison, Revision};
use photofinish_core::measurement::Measurement;
use photofinish_core::policy::Policy;
use photofinish_core::verdict::Status;
use photofinish_store::{ComparisonId, JobId, Repository, Source};
use serde::Deserialize;

use super::{Path, Query};
use crate::access::Visible;
use crate::error::{Error, Result};
use crate::pages::{ComparisonPage, Frame};
use crate::{App, unpaired};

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
    let stored = match app.store.comparison_between(repository.id, base, head).await? {
        Some(id) => app.store.comparison(repository.id, id).await?.filter(|view| view.comparison.is_some()),
        None => None,
    };
    let view = match stored {
        Some(view) => view,
        None => of_uploads(&app, &repository, base, head).await?,
    };
    frame.respond(view.comparison.clone(), |frame, _| ComparisonPage::new(frame, repository.name, view, filter.status))
}

/// Any two commits that have uploads, judged on request.
async fn of_uploads(app: &App, repository: &Repository, base: &str, head: &str) -> Result<ComparisonView> {
    let whole = async |start: &str| match &app.store.uploaded_commits(repository.id, start).await?[..] {
        [commit] => Ok(commit.clone()),
        [] => Err(Error::not_found(format!("{head} has not been measured against {base}, and {start} has no upload."))),
        _ => Err(Error::bad_request(format!("More than one commit starts with {start}."))),
    };
    let (base, head) = (whole(base).await?, whole(head).await?);
    let threshold = app.store.usual_threshold(repository.id).await?;
    let mut verdicts = Vec::new();
    let mut has_common_stream = false;
    for stream in app.store.uploaded_streams(repository.id, &head, Source::Any).await? {
        let Some(after) = app.store.uploaded(&stream, &head, Source::Any).await? else { continue };
        let before = app.store.uploaded(&stream, &base, Source::Any).await?;
        has_common_stream |= before.is_some();
        verdicts.push(
            unpaired::judge(&app.store, &stream, (before.as_ref(), &after), threshold, &Policy::default()).await?,
        );
    }
    if !has_common_stream {
        return Err(Error::not_found(format!(
            "{} and {} have no suite on the same testbed.",
            base.short(),
            head.short()
        )));
    }
    let (base, head) = (Revision::new(base, None), Revision::new(head, None));
    Ok(ComparisonView {
        id: 0,
        state: api::State::Done,
        message: None,
        pull_request: None,
        comparison: Some(Comparison::new(base.clone(), head.clone(), threshold, verdicts)),
        base: Some(base),
        head,
        partial: None,
        jobs: Vec::new(),
        commits: Vec::new(),
    })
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
