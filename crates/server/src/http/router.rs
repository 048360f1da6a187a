//! The table of routes. A page and its JSON share a path and a handler; the JSON is under `/api/v1`.

use axum::extract::State;
use axum::http::StatusCode;
use axum::{Extension, Json, Router, middleware, routing};
use photofinish_core::api::{self, MAX_UPLOAD_BYTES};
use photofinish_core::comparison::Comparison;
use photofinish_core::model::Measurement;
use photofinish_core::profile::Stacks;
use serde_json::Value;

use super::headers::{cross_site_guard, protective_headers};
use super::route::{self, API, Reach, Route, delete, get, post};
use super::{Error, assets, health, limits};
use crate::auth::session;
use crate::comparisons::rows::choice::RowChoice;
use crate::comparisons::{self, commands, profiles, requests};
use crate::fleet::{self, new_runner, runner_api};
use crate::github::{setup, webhook};
use crate::history::{self, shields};
use crate::repositories::settings;
use crate::ui::{Format, errors};
use crate::{App, bisections, notices, repositories, runs, uploads};

/// GitHub sends nothing larger.
const MAX_DELIVERY_BYTES: usize = 25 << 20;
const MAX_HEARTBEAT_BYTES: usize = 32 << 20;
const MAX_REPORT_BYTES: usize = 256 << 20;
const TEXT: &[&str] = &["text/plain"];
const DOWNLOADS: &[&str] = &["text/csv", "text/markdown"];

#[rustfmt::skip]
fn routes() -> Vec<Route> {
    let repo = |rest: &str| format!("/repos/{{owner}}/{{name}}{rest}");
    vec![
        get("/repos", repositories::routes::list, "The repositories that you may see").and_page()
            .gives::<api::RepositoryList>(),
        post("/repos", repositories::routes::add, "Add a repository, or replace its settings").token("admin")
            .takes::<api::AddRepository>().gives::<api::AddedRepository>(),
        get(repo(""), repositories::routes::show, "Its pull requests and pushes").and_page()
            .query::<repositories::routes::Paging>().gives::<api::RepositoryOverview>(),
        delete(repo(""), repositories::routes::remove, "Delete a repository, with all its results").token("admin"),
        get(repo("/pulls"), repositories::routes::show, "The same as the repository").and_page()
            .query::<repositories::routes::Paging>().gives::<api::RepositoryOverview>(),

        get(repo("/pulls/{number}"), comparisons::routes::of_pull_request, "The state of a pull request's newest head").and_page()
            .query::<RowChoice>().gives::<api::ComparisonView>().gives_text(DOWNLOADS),
        get(repo("/comparisons/{id}"), comparisons::routes::by_id, "The state of one comparison").and_page()
            .query::<RowChoice>().gives::<api::ComparisonView>().gives_text(DOWNLOADS),
        get(repo("/compare/{*range}"), comparisons::routes::between, "BASE...HEAD, each a commit, a branch, a tag or run:ID")
            .and_page().query::<RowChoice>().gives::<Comparison>().gives_text(DOWNLOADS),
        get(repo("/comparisons/{id}/profile"), profiles::stacks, "The call stacks of one row's profile").and_page()
            .query::<profiles::StacksQuery>().gives::<Stacks>().gives_text(TEXT),
        post(repo("/comparisons/{id}/profile"), profiles::request, "Queue a profile of one row").and_page().token("admin")
            .takes::<api::ProfileRequest>().gives::<api::Queued>(),
        get(repo("/jobs/{id}/log"), comparisons::routes::log, "A job's log").and_page().gives_text(TEXT),
        get(repo("/jobs/{id}/samples"), comparisons::routes::samples, "A job's raw samples").gives::<Measurement>(),
        post(repo("/pulls/{number}/approve"), commands::approve, "Let a fork's head run").and_page().token("admin")
            .query::<commands::Shown>().takes::<api::Approve>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/acknowledge"), commands::acknowledge, "Accept what fails the gate").and_page().token("admin")
            .query::<commands::Shown>().takes::<api::Acknowledge>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/withdraw"), commands::withdraw, "Take its acknowledgements back").and_page().token("admin")
            .query::<commands::Shown>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/run"), commands::run, "Run every suite, one suite, or some benchmarks").and_page().token("admin")
            .query::<commands::Shown>().takes::<api::Run>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/rerun"), commands::run_again, "Run again what ran before").and_page().token("admin")
            .query::<commands::Shown>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/cancel"), commands::cancel, "Cancel its jobs").and_page().token("admin")
            .query::<commands::Shown>().gives::<api::Queued>(),
        post(repo("/measure"), requests::measure, "Queue a paired comparison of two commits").and_page().token("admin")
            .takes::<api::Measure>().gives::<api::Queued>(),
        post(repo("/backfill"), requests::backfill, "Queue past commits of the default branch").token("admin")
            .takes::<api::Backfill>().gives::<api::Backfilled>(),

        get(repo("/runs"), runs::routes::list, "The queue, and the newest runs").and_page()
            .query::<runs::routes::Search>().gives::<api::RunList>(),
        get(repo("/runs/{id}"), runs::routes::show, "One run").and_page().gives::<api::RunView>(),
        get(repo("/trends"), history::routes::overview, "Each benchmark's recent values on the default branch").and_page()
            .query::<history::routes::TrendsQuery>().gives::<api::Trends>(),
        get(repo("/benchmark"), history::routes::benchmark, "One benchmark's history").and_page()
            .query::<history::routes::SeriesQuery>().gives::<api::BenchmarkHistory>(),
        post(repo("/benchmark"), history::routes::set_standing, "Archive, ignore or restore a benchmark").and_page().token("admin")
            .takes::<api::SetStanding>(),
        get(repo("/steps"), history::steps::list, "The steps and the drifts in the history").and_page()
            .query::<history::steps::StepChoice>().gives::<api::StepList>(),
        get(repo("/steps/{id}"), history::steps::show, "One step").and_page().gives::<api::Step>(),
        post(repo("/steps/{id}"), history::steps::decide, "Confirm, dismiss or reopen a step").and_page().token("admin")
            .takes::<api::Decide>(),
        post(repo("/steps/{id}/bisect"), bisections::routes::of_step, "Find the commits behind a step").and_page().token("admin")
            .gives::<api::StartedBisections>(),
        post(repo("/comparisons/{id}/bisect"), bisections::routes::of_comparison, "Find the commits behind its regressions")
            .and_page().token("admin").gives::<api::StartedBisections>(),
        get(repo("/bisections"), bisections::routes::list, "The newest bisections").and_page().gives::<api::BisectionList>(),
        get(repo("/bisections/{id}"), bisections::routes::show, "One bisection, with its culprits").and_page()
            .gives::<api::Bisection>(),
        post(repo("/bisections/{id}/cancel"), bisections::routes::cancel, "End a bisection").and_page().token("admin"),
        get(repo("/notices"), notices::routes::list, "The confirmed regressions, and the recoveries").and_page()
            .gives::<api::NoticeList>(),
        get(repo("/notices.atom"), notices::routes::feed, "The same as a feed").and_page().gives_text(&["application/atom+xml"]),
        get(repo("/badge.svg"), shields::serve, "The last verdict on the default branch, or a benchmark's value").and_page()
            .query::<history::routes::SeriesQuery>().gives_text(&["image/svg+xml"]),

        post(repo("/uploads"), uploads::routes::upload, "Store results that were measured elsewhere").token("upload")
            .takes::<api::Upload>().gives::<api::Uploaded>().limit(MAX_UPLOAD_BYTES),
        post(repo("/uploads/paired"), uploads::routes::upload_paired, "Store a comparison that was measured elsewhere").token("upload")
            .takes::<api::PairedUpload>().gives::<api::Uploaded>().limit(MAX_UPLOAD_BYTES),
        post(repo("/import"), uploads::routes::import, "Store the runs of a history").token("admin")
            .takes::<api::Runs>().gives::<api::Imported>().limit(MAX_UPLOAD_BYTES),
        get(repo("/export"), uploads::routes::export, "A page of all runs").query::<uploads::routes::Paging>().gives::<api::Runs>(),
        get(repo("/tokens"), uploads::tokens::list, "The upload tokens").token("admin").gives::<api::UploadTokenList>(),
        post(repo("/tokens"), uploads::tokens::add, "Make an upload token").token("admin")
            .takes::<api::NewToken>().gives::<api::UploadToken>(),
        delete(repo("/tokens/{id}"), uploads::tokens::revoke, "Revoke an upload token").token("admin"),

        get("/fleet", fleet::routes::show, "The runners, the queue and the expected waits").and_page().token("admin")
            .gives::<api::Fleet>(),
        post(repo("/jobs/{id}/cancel"), fleet::routes::cancel, "End one job; its suite is not measured").and_page().token("admin")
            .gives::<api::Queued>(),
        post(repo("/jobs/{id}/retry"), fleet::routes::retry, "Queue a job that has failed once more").and_page().token("admin")
            .gives::<api::Queued>(),
        get("/runner-tokens", fleet::tokens::list, "The runner tokens").token("admin").gives::<api::RunnerTokenList>(),
        post("/runner-tokens", fleet::tokens::add, "Make a runner token").token("admin")
            .takes::<api::NewRunnerToken>().gives::<api::RunnerToken>(),
        delete("/runner-tokens/{id}", fleet::tokens::revoke, "Revoke a runner token").token("admin"),
        get("/queue", fleet::routes::depth, "How many jobs one kind of runner could take").token("runner")
            .query::<fleet::routes::QueueQuery>().gives::<api::QueueDepth>(),
        post("/jobs/lease", runner_api::lease, "Take a job; 204 if there is none").token("runner")
            .takes::<api::LeaseRequest>().gives::<api::Lease>(),
        post("/jobs/decline", runner_api::decline, "Say why a runner takes no job").token("runner")
            .takes::<api::Declined>(),
        post("/jobs/leave", runner_api::leave, "Say that a runner is stopping").token("runner")
            .takes::<api::Departure>(),
        post("/jobs/{id}/heartbeat", runner_api::heartbeat, "Keep a job; 409 if it has passed to another").token("runner")
            .takes::<api::Heartbeat>().limit(MAX_HEARTBEAT_BYTES),
        post("/jobs/{id}/report", runner_api::report, "End a job; 409 if it has passed to another").token("runner")
            .takes::<api::Report>().limit(MAX_REPORT_BYTES),
        post("/jobs/{id}/profiles", runner_api::add_profiles, "Store the profiles that follow a report, or end a job for one").token("runner")
            .takes::<api::ProfileReport>().limit(MAX_REPORT_BYTES),
        get("/calibrations", runner_api::calibrations, "Each runner's newest calibration").token("admin")
            .gives::<api::CalibrationList>(),
        post("/calibrations", runner_api::add_calibration, "Store a runner's calibration").token("runner")
            .takes::<api::RunnerCalibration>(),

        get("/openapi.json", describe, "This description").gives::<Value>(),
        post("/webhooks/github", webhook::receive, "A delivery, signed in X-Hub-Signature-256").at_root()
            .takes::<Value>().gives::<Value>().limit(MAX_DELIVERY_BYTES),
        get("/healthz", health::alive, "The server is running").at_root().gives_text(TEXT),
        get("/readyz", health::ready, "A delivery could be stored").at_root().gives_text(TEXT),
        get("/metrics", health::metrics, "For Prometheus").at_root().gives_text(&["application/openmetrics-text"]),
    ]
}

async fn describe(State(app): State<App>) -> Json<Value> {
    Json(route::openapi(&routes(), &app.settings.public_url))
}

pub(crate) fn router(app: App) -> Router {
    let mut site = Router::new()
        .route("/", routing::get(repositories::routes::list))
        .fallback(async || Error::not_found("There is no such page."));
    let (mut api, mut root) = (site.clone(), Router::new());
    for route in routes() {
        let path = &route.path;
        match route.reach {
            Reach::Api => api = api.route(path, route.service()),
            Reach::Both => (site, api) = (site.route(path, route.service()), api.route(path, route.service())),
            Reach::Root => root = root.route(path, route.service()),
        }
    }
    let site = site
        .route("/repos/{owner}/{name}/compare", routing::get(comparisons::routes::choose))
        .route("/login", routing::get(session::form).post(session::sign_in))
        .route("/login/github", routing::get(session::go_to_github))
        .route(session::CALLBACK, routing::get(session::come_from_github))
        .route("/setup", routing::get(setup::page))
        .route(setup::CREATED, routing::get(setup::created))
        .route(setup::INSTALLED, routing::get(setup::installed))
        .route("/logout", routing::post(session::sign_out))
        .route("/repos/new", routing::get(settings::new).post(settings::add))
        .route("/repos/{owner}/{name}/settings", routing::get(settings::show).post(settings::save))
        .route("/fleet/new", routing::get(new_runner::form).post(new_runner::make_token))
        .method_not_allowed_fallback(errors::not_a_page)
        .layer(Extension(Format::Html));
    let pages = site.clone().with_state(app.clone());
    let site = site.layer(middleware::from_fn_with_state((app.clone(), pages), errors::explain));
    root.route("/static/{file}", routing::get(assets::serve))
        .route("/api/v1/", routing::get(repositories::routes::list).layer(Extension(Format::Json)))
        .nest(API, api.layer(Extension(Format::Json)))
        .merge(site)
        .layer(cross_site_guard(&app.settings.public_url).with_rejection_response(|_| {
            axum::response::IntoResponse::into_response(Error::new(
                StatusCode::FORBIDDEN,
                "Another site may not send this request.",
            ))
        }))
        .layer(middleware::from_fn_with_state(app.clone(), limits::hand_to_workers))
        .layer(middleware::from_fn_with_state(app.clone(), limits::limit_rate))
        .layer(middleware::from_fn_with_state(app.clone(), errors::explain_to_browsers))
        .layer(middleware::map_response(protective_headers))
        .layer(middleware::from_fn_with_state(app.clone(), health::observe))
        .with_state(app)
}
