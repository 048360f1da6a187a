//! The API that runners pull their work through.

use std::time::Duration;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use photofinish_core::api::{
    CalibrationList, Declined, Departure, Heartbeat, JobResult, Lease, LeaseRequest, MAX_LABELS, ProfileReport, Report,
    RunnerCalibration,
};
use photofinish_core::comparison::Row;
use photofinish_core::model::Problem;
use photofinish_core::profile::{self, ProfileOutcome};
use photofinish_core::{judge, text};
use photofinish_git::CloneUrl;
use photofinish_store::{JobAttempt, JobId, StoreError};

use crate::auth::{Administrator, Runner};
use crate::http::{Error, JsonBody, LargeJson, Path, Result};
use crate::tasks::error::TaskError;
use crate::{App, github};

const MAX_TESTBED_CHARS: usize = 300;
/// Besides their own time, profiles need that of starting the processes and of being sent.
const PROFILES_GRACE: Duration = Duration::from_secs(120);

pub(crate) async fn lease(
    State(app): State<App>,
    Runner(holder): Runner,
    JsonBody(request): JsonBody<LeaseRequest>,
) -> Result<Response> {
    check_limits(&request)?;
    let Some((lease, repository)) = app.store.lease_job(&holder, &request).await? else {
        return Ok(StatusCode::NO_CONTENT.into_response());
    };
    match github::clone_url(&app, &app.store.link(repository).await?).await {
        Ok(clone_url) => Ok(Json(Lease { clone_url, ..lease }).into_response()),
        // The job goes out with no token. If the fetch needs one, it will fail and say so.
        Err(TaskError::GitHub(error)) if !error.is_temporary() => Ok(Json(lease).into_response()),
        Err(error) => {
            tracing::warn!(%error, job = lease.job, "a job waits for its token");
            app.store.hand_back(JobId(lease.job), lease.attempt, app.store.timings.lease / 2).await?;
            Ok(StatusCode::NO_CONTENT.into_response())
        }
    }
}

pub(crate) async fn decline(
    State(app): State<App>,
    Runner(holder): Runner,
    JsonBody(declined): JsonBody<Declined>,
) -> Result<StatusCode> {
    check_limits(&declined.runner)?;
    app.store.note_obstacle(&holder, &declined.runner, &text::one_line(&declined.reason, 1000)).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn leave(
    State(app): State<App>,
    Runner(holder): Runner,
    JsonBody(departure): JsonBody<Departure>,
) -> Result<StatusCode> {
    app.store.note_departure(&holder, &departure.runner).await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn heartbeat(
    State(app): State<App>,
    Runner(holder): Runner,
    Path(id): Path<i64>,
    JsonBody(mut beat): JsonBody<Heartbeat>,
) -> Result<StatusCode> {
    conceal_clone_address(&app, JobId(id), beat.log.iter_mut().map(|chunk| &mut chunk.text).collect()).await?;
    app.store.heartbeat(&holder, JobId(id), &beat).await?.then_some(StatusCode::NO_CONTENT).ok_or_else(lease_is_lost)
}

pub(crate) async fn report(
    State(app): State<App>,
    Runner(holder): Runner,
    Path(id): Path<i64>,
    LargeJson(mut report, _parsed): LargeJson<Report>,
) -> Result<StatusCode> {
    let job = app.store.held_job(&holder, JobId(id), report.attempt).await?.ok_or_else(lease_is_lost)?;
    let texts = report.result.problems_mut().into_iter().flat_map(|problem| [&mut problem.message, &mut problem.log]);
    conceal_clone_address(&app, job.id, texts.collect()).await?;
    if let JobResult::Measured(measurement) = &report.result {
        match app.store.check_room_for(job.id, measurement.head.benchmarks.len()).await {
            Err(refusal @ StoreError::TooManyBenchmarks(_)) => {
                report.result = JobResult::Trouble(Problem::new(format!("its results were not stored: {refusal}")));
            }
            checked => checked?,
        }
    }
    let outcome = match report.result {
        JobResult::Measured(_) => "measured",
        JobResult::Trouble(_) => "trouble",
        JobResult::HandedBack => "handed_back",
    };
    let was_held = match report.result {
        JobResult::Measured(measurement) => {
            let _turn = app.reports.acquire().await;
            let verdict = judge::judge(&job.plan, &measurement);
            await_profiles(&app, &job, &verdict.rows, report.profiles_follow).await;
            app.store.finish_job(&job, &verdict, Some(&measurement)).await?
        }
        JobResult::Trouble(_) if github::is_down(&app, app.store.repository_of(job.id).await?).await => {
            app.store.hand_back(job.id, job.attempt, app.store.timings.lease / 2).await.map(|()| true)?
        }
        JobResult::Trouble(problem) => {
            app.store.finish_job(&job, &judge::not_measured(&job.plan, problem), None).await?
        }
        JobResult::HandedBack => app.store.hand_back(job.id, job.attempt, Duration::ZERO).await.map(|()| true)?,
    };
    app.new_tasks.notify_waiters();
    was_held.then_some(StatusCode::NO_CONTENT).inspect(|_| app.metrics.count_job(outcome)).ok_or_else(lease_is_lost)
}

/// Call it before the verdict is stored, so that no page shows a row without saying that its profile will come.
async fn await_profiles(app: &App, job: &JobAttempt, rows: &[Row], will_follow: bool) {
    let awaited: Vec<&str> =
        profile::wanted(rows, false).iter().filter(|_| will_follow).map(|row| &*row.name).collect();
    let budget = job.plan.budget.duration();
    let wait = 2 * profile::allowance(budget, budget) + PROFILES_GRACE;
    if let Err(error) = app.store.await_profiles(job.id, rows, &awaited, wait).await {
        tracing::warn!(%error, job = job.id.0, "its rows will have no profiles");
    }
}

pub(crate) async fn add_profiles(
    State(app): State<App>,
    Runner(holder): Runner,
    Path(id): Path<i64>,
    LargeJson(ProfileReport { attempt, mut profiles }, _turn): LargeJson<ProfileReport>,
) -> Result<StatusCode> {
    if !profiles.values().all(ProfileOutcome::is_within_limits) {
        return Err(Error::bad_request("A profile is too large, or has a name that is not one short line."));
    }
    let reasons = profiles.values_mut().filter_map(|outcome| match outcome {
        ProfileOutcome::Failed { reason } => Some(reason),
        ProfileOutcome::Taken { .. } => None,
    });
    conceal_clone_address(&app, JobId(id), reasons.collect()).await?;
    let was_held = app.store.save_profiles(&holder, (JobId(id), attempt), &profiles).await?;
    app.new_tasks.notify_waiters();
    was_held.then_some(StatusCode::NO_CONTENT).ok_or_else(lease_is_lost)
}

pub(crate) async fn add_calibration(
    State(app): State<App>,
    Runner(holder): Runner,
    JsonBody(calibration): JsonBody<RunnerCalibration>,
) -> Result<StatusCode> {
    app.store
        .add_calibration(
            &holder.grant,
            &RunnerCalibration { testbed: text::one_line(&calibration.testbed, MAX_TESTBED_CHARS), ..calibration },
        )
        .await?;
    Ok(StatusCode::NO_CONTENT)
}

pub(crate) async fn calibrations(State(app): State<App>, _: Administrator) -> Result<Json<CalibrationList>> {
    Ok(Json(CalibrationList { calibrations: app.store.calibrations().await? }))
}

/// Hides the clone address in logs and problems, which may be public. The server does it, so no runner can forget.
async fn conceal_clone_address(app: &App, job: JobId, texts: Vec<&mut String>) -> Result<()> {
    if !texts.is_empty()
        && let Some(url) = app.store.clone_url_of(job).await?.and_then(|url| url.parse::<CloneUrl>().ok())
    {
        texts.into_iter().for_each(|text| *text = url.conceal(text));
    }
    Ok(())
}

fn check_limits(request: &LeaseRequest) -> Result<()> {
    if request.testbed.as_ref().is_some_and(|name| *name != text::one_line(name, MAX_TESTBED_CHARS)) {
        return Err(Error::bad_request(format!("A testbed is one line of up to {MAX_TESTBED_CHARS} characters.")));
    }
    let is_within =
        [&request.labels, &request.other_labels, &request.only_for].iter().all(|list| list.len() <= MAX_LABELS);
    is_within.then_some(()).ok_or_else(|| Error::bad_request(format!("The limit is {MAX_LABELS} labels.")))
}

fn lease_is_lost() -> Error {
    Error::new(StatusCode::CONFLICT, "This runner does not hold the job: it has ended, or is another runner's.")
}
