//! The routes that upload one run or one comparison, import a history and export all runs.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use photofinish_core::api::{DEFAULT_NAME, Imported, PairedUpload, Runs, Upload, Uploaded, UploadedPullRequest};
use photofinish_core::comparison::SuiteVerdict;
use photofinish_core::config::Label;
use photofinish_core::model::archive::StoredRun;
use photofinish_core::model::{Problem, Run, Testbed};
use photofinish_core::saved::{MeasuredSuite, SuiteResult};
use photofinish_store::{ComparisonId, PairedRefusal, Repository};
use schemars::JsonSchema;
use serde::Deserialize;

use super::receiving::ReceivedResults;
use crate::App;
use crate::auth::{Administrator, Uploader, Visible};
use crate::http::large_answer::{JSON, LargeAnswer};
use crate::http::{Error, LargeJson, Query, Result};

/// How far an uploader's clock may be ahead of ours.
const CLOCK_SKEW: chrono::TimeDelta = chrono::TimeDelta::minutes(5);

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Paging {
    #[serde(default)]
    after: i64,
}

pub(crate) async fn upload(
    State(app): State<App>,
    uploader: Uploader,
    LargeJson(upload, _turn): LargeJson<Upload<ReceivedResults>>,
) -> Result<(StatusCode, Json<Uploaded>)> {
    uploader.check(upload.pull_request.as_ref(), upload.branch.as_deref())?;
    let repository = uploader.repository;
    let Upload { commit, branch, mut pull_request, suite, testbed, key, results } = upload;
    let problem = results.problem.clone().map(Problem::new);
    let (benchmarks, digest) = results.into_benchmarks()?;
    if pull_request.as_ref().is_some_and(|pull| pull.base.is_none() && pull.base_branch.is_none()) {
        return Err(Error::bad_request("A pull request needs its `base` or its `base_branch`."));
    }
    pull_request.iter_mut().for_each(hold_to_the_present);
    let run = StoredRun {
        subject: None,
        commit,
        branch,
        pull_request: pull_request.as_ref().map(|pull| pull.number),
        suite: suite.as_ref().map_or(DEFAULT_NAME, Label::as_str).to_owned(),
        testbed: Testbed::named(testbed.as_ref().map_or(DEFAULT_NAME, Label::as_str)),
        key: key.unwrap_or(digest),
        measured_at: chrono::Utc::now(),
        system: String::new(),
        run: Run { problem, ..Run::default() },
    };
    run.check().map_err(Error::bad_request)?;
    let stored = app.store.add_upload(repository.id, &run, &benchmarks, pull_request.as_ref()).await?;
    app.new_tasks.notify_waiters();
    let url = page_address(&app, &repository, run.pull_request, stored.comparison);
    let status = if stored.replaced { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(Uploaded { replaced: stored.replaced, url })))
}

pub(crate) async fn upload_paired(
    State(app): State<App>,
    uploader: Uploader,
    LargeJson(mut upload, _parsed): LargeJson<PairedUpload>,
) -> Result<(StatusCode, Json<Uploaded>)> {
    uploader.check(upload.pull_request.as_ref(), upload.branch.as_deref())?;
    upload.check().map_err(Error::bad_request)?;
    upload.pull_request.iter_mut().for_each(hold_to_the_present);
    for suite in &mut upload.suites {
        if let (SuiteResult::Measured(measurement), Some(name)) = (&mut suite.result, &upload.testbed) {
            measurement.testbed = Testbed::named(name.as_str());
        }
    }
    let _turn = app.reports.acquire().await;
    let mut verdicts: Vec<SuiteVerdict> = upload.suites.iter().map(MeasuredSuite::verdict).collect();
    verdicts
        .iter_mut()
        .for_each(|verdict| verdict.summary.remarks.push("Measured elsewhere, and uploaded.".to_owned()));
    let stored = app.store.add_paired_upload(uploader.repository.id, &upload, &verdicts).await?;
    let comparison = stored.map_err(|refusal| {
        let message = match refusal {
            PairedRefusal::Superseded => "The pull request has a newer head.",
            PairedRefusal::MeasuredHere => {
                "This server follows the pull request, and measures it with its own runners."
            }
            PairedRefusal::OtherBase => "This head has been compared with another base already.",
        };
        Error::new(StatusCode::CONFLICT, message)
    })?;
    app.new_tasks.notify_waiters();
    let url = page_address(&app, &uploader.repository, upload.pull_request.map(|pull| pull.number), Some(comparison));
    Ok((StatusCode::CREATED, Json(Uploaded { replaced: false, url })))
}

/// A time in the future would keep every later head from becoming the newest.
fn hold_to_the_present(pull: &mut UploadedPullRequest) {
    let now = chrono::Utc::now();
    pull.pushed_at = pull.pushed_at.filter(|time| *time <= now + CLOCK_SKEW).map(|time| time.min(now));
}

fn page_address(
    app: &App,
    repository: &Repository,
    pull_request: Option<i32>,
    comparison: Option<ComparisonId>,
) -> String {
    let page = match (pull_request, comparison) {
        (Some(number), _) => format!("/pulls/{number}"),
        (None, Some(comparison)) => format!("/comparisons/{}", comparison.0),
        (None, None) => String::new(),
    };
    format!("{}/repos/{}{page}", app.settings.public_url, repository.name)
}

pub(crate) async fn import(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
    LargeJson(Runs { runs, .. }, _turn): LargeJson<Runs>,
) -> Result<Json<Imported>> {
    for run in &runs {
        run.check().map_err(|cause| Error::bad_request(format!("commit {}: {cause}", run.commit)))?;
    }
    let imported = app.store.import(repository.id, &runs).await?;
    app.new_tasks.notify_waiters();
    Ok(Json(imported))
}

pub(crate) async fn export(
    State(app): State<App>,
    Visible(repository): Visible,
    Query(Paging { after }): Query<Paging>,
) -> Result<Response> {
    let page = app.store.export(repository.id, after).await?;
    // Only the last run of a page can be large.
    let (next, is_large) = page.last().map(|run| (run.id, run.lacks_benchmarks)).unzip();
    let mut page = Runs { runs: page.into_iter().map(|run| run.stored).collect(), next };
    let Some((id, large)) = next.zip(page.runs.pop_if(|_| is_large == Some(true))) else {
        return Ok(Json(page).into_response());
    };
    if !page.runs.is_empty() {
        // It gets a page of its own.
        return Ok(Json(Runs { next: Some(id - 1), ..page }).into_response());
    }
    let mut out = LargeAnswer::start(&app.capacity, true).await;
    out.open_list(&Runs { runs: vec![large], next })?;
    app.store.visit_benchmarks(repository.id, id, |batch| out.add_to_list(&batch)).await?;
    out.into_response(JSON)
}
