//! Starts, shows and cancels bisections.

use std::collections::BTreeMap;

use askama::Template;
use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::Response;
use photofinish_core::api::{Bisection, BisectionList, StartedBisections};
use photofinish_core::comparison::Row;
use photofinish_core::model::{RepoName, Sha};
use photofinish_core::stats::verdict::Status;
use photofinish_core::{bisection, text};
use photofinish_store::{BisectionId, ComparisonId, JobId, NewBisection, Repository};

use super::starting;
use crate::auth::Writer;
use crate::comparisons::{profiles, requests};
use crate::http::{Error, Last, Path, Result};
use crate::ui::{Badge, Frame, Visit, age, split_name};
use crate::{App, git};

const ROWS_LISTED: usize = 10;

#[derive(Template)]
#[template(path = "bisections/list.html")]
struct ListPage {
    frame: Frame,
    repository: RepoName,
    list: BisectionList,
}

#[derive(Template)]
#[template(path = "bisections/bisection.html")]
struct BisectionPage {
    frame: Frame,
    repository: RepoName,
    bisection: Bisection,
}

impl BisectionPage {
    fn row_address(&self, comparison: &i64, row: &Row) -> String {
        profiles::row_address(&format!("/repos/{}/comparisons/{comparison}", self.repository), row)
    }
}

pub(crate) async fn list(Visit { app, frame, repository }: Visit) -> Result<Response> {
    let list = BisectionList { bisections: app.store.bisections(repository.id).await? };
    frame.respond(list, |frame, list| ListPage { frame, repository: repository.name, list })
}

pub(crate) async fn show(Visit { app, frame, repository }: Visit, Path((_, _, id)): Last<i64>) -> Result<Response> {
    let bisection = app.store.bisection(repository.id, BisectionId(id)).await?;
    let bisection = bisection.ok_or_else(|| Error::not_found(format!("There is no bisection {id}.")))?;
    frame.respond(bisection, |frame, bisection| BisectionPage { frame, repository: repository.name, bisection })
}

pub(crate) async fn cancel(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, name }: Writer,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    if !app.store.cancel_bisection(repository.id, BisectionId(id), &format!("Cancelled by {name}")).await? {
        return Err(Error::new(StatusCode::CONFLICT, format!("There is no bisection {id} under way.")));
    }
    Ok(frame.after_action(StatusCode::NO_CONTENT, &format!("/repos/{}/bisections/{id}", repository.name)))
}

pub(crate) async fn of_step(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, .. }: Writer,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    let step = app.store.step(repository.id, id).await?.ok_or_else(|| Error::no_step(id))?;
    // One that is waiting for the budget only needs to be let through.
    if let Some(open) = step.bisection.filter(|bisection| bisection.state.is_active()) {
        app.store.request_bisection(repository.id, BisectionId(open.id)).await?;
        return Ok(started(&app, &frame, &repository, &[BisectionId(open.id)]));
    }
    let mut steps = app.store.step_and_its_like(repository.id, id).await?;
    steps.sort_by_key(|step| step.id != id);
    let branch = requests::default_branch(&app, &repository).await?;
    let id = starting::start(&app, repository.id, &branch, &steps, true).await?.map_err(Error::bad_request)?;
    Ok(started(&app, &frame, &repository, &[id]))
}

pub(crate) async fn of_comparison(
    State(app): State<App>,
    frame: Frame,
    Writer { repository, .. }: Writer,
    Path((_, _, id)): Last<i64>,
) -> Result<Response> {
    let view = app.store.comparison(repository.id, ComparisonId(id)).await?;
    let view = view.ok_or_else(|| Error::not_found(format!("There is no comparison {id}.")))?;
    let Some(comparison) = view.comparison.as_ref().filter(|_| view.can_be_bisected()) else {
        return Err(Error::bad_request(
            "Only a regression that this server's runners found across several commits can be bisected.",
        ));
    };
    let (base, head) = (comparison.base.sha.clone(), comparison.head.sha.clone());
    let line = git::with_mirror(&app, repository.id, move |mirror| {
        mirror.update()?;
        let is_own = mirror.find(head.as_str())?.is_some() && mirror.is_own(&head)?;
        if is_own { mirror.line_between(&base, &head) } else { Ok(None) }
    });
    let commits: Vec<Sha> =
        (line.await.map_err(requests::git_failed)?.ok_or_else(|| requests::not_own(&comparison.head))?)
            .into_iter()
            .map(|commit| commit.sha)
            .collect();

    let mut by_suite = BTreeMap::<&str, Vec<&Row>>::new();
    for row in comparison.benchmarks.iter().filter(|row| row.status == Status::Regression) {
        by_suite.entry(&row.suite).or_default().push(row);
    }
    let mut ids = Vec::new();
    for (suite, rows) in by_suite {
        let Some(job) = view.jobs.iter().rfind(|job| job.suite == suite) else { continue };
        let Some((job, _)) = app.store.job(repository.id, JobId(job.id)).await? else { continue };
        let new = NewBisection {
            plan: &job.plan,
            sought: Status::Regression,
            commits: &commits,
            benchmarks: bisection::names_of(rows),
            pull_request: view.pull_request.as_ref().map(|pull| pull.number),
            steps: Vec::new(),
            is_requested: true,
        };
        ids.push(app.store.start_bisection(repository.id, &new).await?);
    }
    if ids.is_empty() {
        return Err(Error::bad_request("Its regressions are in uploaded results, which no job here has measured."));
    }
    Ok(started(&app, &frame, &repository, &ids))
}

fn started(app: &App, frame: &Frame, repository: &Repository, ids: &[BisectionId]) -> Response {
    app.new_tasks.notify_waiters();
    let bisection_ids: Vec<i64> = ids.iter().map(|id| id.0).collect();
    let path = format!("/repos/{}/bisections/{}", repository.name, bisection_ids.first().unwrap_or(&0));
    let answer = StartedBisections { bisection_ids, url: format!("{}{path}", app.settings.public_url) };
    frame.after_action((StatusCode::ACCEPTED, Json(answer)), &path)
}
