//! The table of routes. A page and its JSON share a path and a handler; the JSON is under `/api/v1`.

mod assets;
mod comparisons;
mod extractors;
mod fleet;
mod health;
mod orders;
mod repositories;
mod requests;
mod round_trip;
mod runner_tokens;
mod runners;
mod runs;
mod session;
mod setup;
mod shields;
mod table;
mod tokens;
mod trends;
mod uploads;
mod webhook;

use axum::extract::State;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::{Extension, Json, Router, middleware, routing};
use extractors::{JsonBody, Last, Path, Query, Submitted};
use photofinish_core::api::{self, MAX_UPLOAD_BYTES};
use photofinish_core::comparison::Comparison;
use photofinish_core::measurement::Measurement;
use serde_json::Value;
use table::{API, Reach, Route, delete, get, post};
use tower_http::csrf::CsrfLayer;

use crate::error::Error;
use crate::limits::rates;
use crate::pages::{self, Format, RowChoice};
use crate::{App, metrics};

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
        get("/repos", repositories::list, "The repositories that you may see").and_page()
            .gives::<api::RepositoryList>(),
        post("/repos", repositories::add, "Add a repository, or replace its settings").token("admin")
            .takes::<api::AddRepository>().gives::<api::AddedRepository>(),
        get(repo(""), repositories::show, "Its pull requests and pushes").and_page()
            .query::<repositories::Paging>().gives::<api::RepositoryOverview>(),
        delete(repo(""), repositories::remove, "Delete a repository, with all its results").token("admin"),
        get(repo("/pulls"), repositories::show, "The same as the repository").and_page()
            .query::<repositories::Paging>().gives::<api::RepositoryOverview>(),

        get(repo("/pulls/{number}"), comparisons::of_pull_request, "The state of a pull request's newest head").and_page()
            .query::<RowChoice>().gives::<api::ComparisonView>().gives_text(DOWNLOADS),
        get(repo("/comparisons/{id}"), comparisons::by_id, "The state of one comparison").and_page()
            .query::<RowChoice>().gives::<api::ComparisonView>().gives_text(DOWNLOADS),
        get(repo("/compare/{*range}"), comparisons::between, "BASE...HEAD, each a commit, a branch, a tag or run:ID")
            .and_page().query::<RowChoice>().gives::<Comparison>().gives_text(DOWNLOADS),
        get(repo("/jobs/{id}/log"), comparisons::log, "A job's log").and_page().gives_text(TEXT),
        get(repo("/jobs/{id}/samples"), comparisons::samples, "A job's raw samples").gives::<Measurement>(),
        post(repo("/pulls/{number}/approve"), orders::approve, "Let a fork's head run").and_page().token("admin")
            .takes::<api::Approve>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/acknowledge"), orders::acknowledge, "Accept what fails the gate").and_page().token("admin")
            .takes::<api::Acknowledge>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/run"), orders::run, "Run every suite, one suite, or some benchmarks").and_page().token("admin")
            .takes::<api::Run>().gives::<api::Queued>(),
        post(repo("/pulls/{number}/rerun"), orders::run_again, "Run again what ran before").and_page().token("admin")
            .gives::<api::Queued>(),
        post(repo("/pulls/{number}/cancel"), orders::cancel, "Cancel its jobs").and_page().token("admin")
            .gives::<api::Queued>(),
        post(repo("/measure"), requests::measure, "Queue a paired comparison of two commits").and_page().token("admin")
            .takes::<api::Measure>().gives::<api::Queued>(),
        post(repo("/backfill"), requests::backfill, "Queue past commits of the default branch").token("admin")
            .takes::<api::Backfill>().gives::<api::Backfilled>(),

        get(repo("/runs"), runs::list, "The queue, and the newest runs").and_page()
            .query::<runs::Search>().gives::<api::RunList>(),
        get(repo("/runs/{id}"), runs::show, "One run").and_page().gives::<api::RunView>(),
        get(repo("/trends"), trends::overview, "Each benchmark's recent values on the default branch").and_page()
            .query::<trends::Choice>().gives::<api::Trends>(),
        get(repo("/benchmark"), trends::benchmark, "One benchmark's history").and_page()
            .query::<trends::Which>().gives::<api::BenchmarkHistory>(),
        post(repo("/benchmark"), trends::set_standing, "Archive, ignore or restore a benchmark").and_page().token("admin")
            .takes::<api::SetStanding>(),
        get(repo("/steps"), trends::steps, "The steps and the drifts in the history").and_page()
            .query::<trends::StepChoice>().gives::<api::StepList>(),
        post(repo("/steps/{id}"), trends::decide, "Confirm, dismiss or reopen a step").and_page().token("admin")
            .takes::<api::Decide>(),
        get(repo("/badge.svg"), shields::serve, "The last verdict on the default branch, or a benchmark's value").and_page()
            .query::<trends::Which>().gives_text(&["image/svg+xml"]),

        post(repo("/uploads"), uploads::upload, "Store results that were measured elsewhere").token("upload")
            .takes::<api::Upload>().gives::<api::Uploaded>().limit(MAX_UPLOAD_BYTES),
        post(repo("/import"), uploads::import, "Store the runs of a history").token("admin")
            .takes::<api::Runs>().gives::<api::Imported>().limit(MAX_UPLOAD_BYTES),
        get(repo("/export"), uploads::export, "A page of all runs").query::<uploads::Paging>().gives::<api::Runs>(),
        get(repo("/tokens"), tokens::list, "The upload tokens").token("admin").gives::<api::UploadTokenList>(),
        post(repo("/tokens"), tokens::add, "Make an upload token").token("admin")
            .takes::<api::NewToken>().gives::<api::UploadToken>(),
        delete(repo("/tokens/{id}"), tokens::revoke, "Revoke an upload token").token("admin"),

        get("/fleet", fleet::show, "The runners, the queue and the expected waits").and_page().token("admin")
            .gives::<api::Fleet>(),
        post(repo("/jobs/{id}/cancel"), fleet::cancel, "End one job; its suite is not measured").and_page().token("admin")
            .gives::<api::Queued>(),
        post(repo("/jobs/{id}/retry"), fleet::retry, "Queue a job that has failed once more").and_page().token("admin")
            .gives::<api::Queued>(),
        get("/runner-tokens", runner_tokens::list, "The runner tokens").token("admin").gives::<api::RunnerTokenList>(),
        post("/runner-tokens", runner_tokens::add, "Make a runner token").token("admin")
            .takes::<api::NewRunnerToken>().gives::<api::RunnerToken>(),
        delete("/runner-tokens/{id}", runner_tokens::revoke, "Revoke a runner token").token("admin"),
        get("/queue", fleet::depth, "How many jobs one kind of runner could take").token("runner")
            .query::<fleet::Kind>().gives::<api::QueueDepth>(),
        post("/jobs/lease", runners::lease, "Take a job; 204 if there is none").token("runner")
            .takes::<api::LeaseRequest>().gives::<api::Lease>(),
        post("/jobs/decline", runners::decline, "Say why a runner takes no job").token("runner")
            .takes::<api::Declined>(),
        post("/jobs/{id}/heartbeat", runners::heartbeat, "Keep a job; 409 if it has passed to another").token("runner")
            .takes::<api::Heartbeat>().limit(MAX_HEARTBEAT_BYTES),
        post("/jobs/{id}/report", runners::report, "End a job; 409 if it has passed to another").token("runner")
            .takes::<api::Report>().limit(MAX_REPORT_BYTES),
        get("/calibrations", runners::calibrations, "Each runner's newest calibration").token("admin")
            .gives::<api::CalibrationList>(),
        post("/calibrations", runners::add_calibration, "Store a runner's calibration").token("runner")
            .takes::<api::RunnerCalibration>(),

        get("/openapi.json", describe, "This description").gives::<Value>(),
        post("/webhooks/github", webhook::receive, "A delivery, signed in X-Hub-Signature-256").at_root()
            .takes::<Value>().gives::<Value>().limit(MAX_DELIVERY_BYTES),
        get("/healthz", health::alive, "The server is running").at_root().gives_text(TEXT),
        get("/readyz", health::ready, "A delivery could be stored").at_root().gives_text(TEXT),
        get("/metrics", metrics::serve, "For Prometheus").at_root().gives_text(&["application/openmetrics-text"]),
    ]
}

async fn describe(State(app): State<App>) -> Json<Value> {
    Json(table::openapi(&routes(), &app.settings.public_url))
}

pub(crate) fn router(app: App) -> Router {
    let mut site = Router::new()
        .route("/", routing::get(repositories::list))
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
        .route("/repos/{owner}/{name}/compare", routing::get(comparisons::choose))
        .route("/login", routing::get(session::form).post(session::sign_in))
        .route("/login/github", routing::get(session::go_to_github))
        .route(session::CALLBACK, routing::get(session::come_from_github))
        .route("/setup", routing::get(setup::page))
        .route(setup::CREATED, routing::get(setup::created))
        .route(setup::INSTALLED, routing::get(setup::installed))
        .route("/logout", routing::post(session::sign_out))
        .layer(Extension(Format::Html))
        .layer(middleware::from_fn_with_state(app.clone(), pages::errors));
    root.route("/static/{file}", routing::get(assets::serve))
        .route("/api/v1/", routing::get(repositories::list).layer(Extension(Format::Json)))
        .nest(API, api.layer(Extension(Format::Json)))
        .merge(site)
        .layer(cross_site_guard(&app.settings.public_url).with_rejection_response(|_| {
            axum::response::IntoResponse::into_response(Error::new(
                StatusCode::FORBIDDEN,
                "Another site may not send this request.",
            ))
        }))
        .layer(middleware::from_fn_with_state(app.clone(), rates::enforce))
        .layer(middleware::map_response(protective_headers))
        .layer(middleware::from_fn_with_state(app.clone(), metrics::observe))
        .with_state(app)
}

/// Browsers say where a request comes from, so writes need no token in their forms. The public
/// address is named because a proxy may rewrite `Host`.
fn cross_site_guard(public_url: &str) -> CsrfLayer {
    let origin = url::Url::parse(public_url).map(|url| url.origin().ascii_serialization());
    origin.ok().and_then(|origin| CsrfLayer::new().add_trusted_origin(origin).ok()).unwrap_or_default()
}

fn content_policy(form_target: &str) -> String {
    format!(
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self' {form_target}; base-uri 'none'; frame-ancestors 'none'"
    )
}

async fn protective_headers(mut response: Response) -> Response {
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, content_policy("").as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        if let Ok(value) = HeaderValue::from_str(value) {
            response.headers_mut().entry(name).or_insert(value);
        }
    }
    response
}
