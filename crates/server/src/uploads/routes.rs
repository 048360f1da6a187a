//! The routes that upload one run, import a history and export all runs.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use photofinish_core::api::{DEFAULT_NAME, Imported, Runs, Upload, Uploaded};
use photofinish_core::config::Label;
use photofinish_core::model::Testbed;
use photofinish_core::model::archive::StoredRun;
use schemars::JsonSchema;
use serde::Deserialize;
use sha2::{Digest, Sha256};

use crate::App;
use crate::auth::{Administrator, Uploader, Visible};
use crate::http::{Error, JsonBody, Query, Result};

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
    JsonBody(upload): JsonBody<Upload>,
) -> Result<(StatusCode, Json<Uploaded>)> {
    uploader.check(&upload)?;
    let repository = uploader.repository;
    let Upload { commit, branch, mut pull_request, suite, testbed, key, results } = upload;
    if results.benchmarks.is_empty() {
        return Err(Error::bad_request("The upload holds no benchmark."));
    }
    if pull_request.as_ref().is_some_and(|pull| pull.base.is_none() && pull.base_branch.is_none()) {
        return Err(Error::bad_request("A pull request needs its `base` or its `base_branch`."));
    }
    let now = chrono::Utc::now();
    if let Some(pull) = &mut pull_request {
        // A time in the future would keep every later head from becoming the newest.
        pull.pushed_at = pull.pushed_at.filter(|time| *time <= now + CLOCK_SKEW).map(|time| time.min(now));
    }
    let key = match key {
        Some(key) => key,
        None => hex::encode(Sha256::digest(serde_json::to_vec(&results).map_err(Error::internal)?)),
    };
    let run = StoredRun {
        commit,
        branch,
        pull_request: pull_request.as_ref().map(|pull| pull.number),
        suite: suite.as_ref().map_or(DEFAULT_NAME, Label::as_str).to_owned(),
        testbed: Testbed::named(testbed.as_ref().map_or(DEFAULT_NAME, Label::as_str)),
        key,
        measured_at: now,
        system: String::new(),
        run: results.into_run(),
    };
    run.check().map_err(Error::bad_request)?;
    let stored = app.store.add_upload(repository.id, &run, pull_request.as_ref()).await?;
    app.new_tasks.notify_waiters();
    let page = match (run.pull_request, stored.comparison) {
        (Some(number), _) => format!("/pulls/{number}"),
        (None, Some(comparison)) => format!("/comparisons/{}", comparison.0),
        (None, None) => String::new(),
    };
    let url = format!("{}/repos/{}{page}", app.settings.public_url, repository.name);
    let status = if stored.replaced { StatusCode::OK } else { StatusCode::CREATED };
    Ok((status, Json(Uploaded { replaced: stored.replaced, url })))
}

pub(crate) async fn import(
    State(app): State<App>,
    _: Administrator,
    Visible(repository): Visible,
    JsonBody(Runs { runs, .. }): JsonBody<Runs>,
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
) -> Result<Json<Runs>> {
    let (ids, runs): (Vec<i64>, _) = app.store.export(repository.id, after).await?.into_iter().unzip();
    Ok(Json(Runs { runs, next: ids.last().copied() }))
}
