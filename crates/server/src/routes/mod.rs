//! The table of routes. A page and its JSON share a path and a handler; the JSON is under `/api/v1`.

mod assets;
mod comparisons;
mod health;
mod repositories;
mod runners;
mod session;
mod tokens;
mod uploads;
mod webhook;

use axum::extract::{DefaultBodyLimit, FromRequest, FromRequestParts};
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::Response;
use axum::routing::{delete, get, post};
use axum::{Extension, Router, middleware};
use photofinish_core::api::MAX_UPLOAD_BYTES;
use tower_http::csrf::CsrfLayer;

use crate::App;
use crate::error::Error;
use crate::pages::{self, Format};

/// GitHub sends nothing larger.
const MAX_DELIVERY_BYTES: usize = 25 << 20;
const MAX_HEARTBEAT_BYTES: usize = 32 << 20;
const MAX_REPORT_BYTES: usize = 256 << 20;

/// axum's extractors, with rejections in our form.
#[derive(FromRequest)]
#[from_request(via(axum::Json), rejection(Error))]
struct JsonBody<T>(T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Path), rejection(Error))]
struct Path<T>(T);

#[derive(FromRequestParts)]
#[from_request(via(axum::extract::Query), rejection(Error))]
struct Query<T>(T);

pub(crate) fn router(app: App) -> Router {
    let views = Router::new()
        .route("/", get(repositories::list))
        .route("/repos", get(repositories::list))
        .route("/repos/{owner}/{name}", get(repositories::show))
        .route("/repos/{owner}/{name}/pulls", get(repositories::show))
        .route("/repos/{owner}/{name}/pulls/{number}", get(comparisons::of_pull_request))
        .route("/repos/{owner}/{name}/comparisons/{id}", get(comparisons::by_id))
        .route("/repos/{owner}/{name}/compare/{range}", get(comparisons::between))
        .route("/repos/{owner}/{name}/jobs/{id}/log", get(comparisons::log))
        .fallback(async || Error::not_found("There is no such page."));
    let api = (views.clone())
        .route("/repos", post(repositories::add))
        .route("/repos/{owner}/{name}/jobs/{id}/samples", get(comparisons::samples))
        .route("/repos/{owner}/{name}/uploads", post(uploads::upload).layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES)))
        .route("/repos/{owner}/{name}/import", post(uploads::import).layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES)))
        .route("/repos/{owner}/{name}/export", get(uploads::export))
        .route("/repos/{owner}/{name}/tokens", get(tokens::list).post(tokens::add))
        .route("/repos/{owner}/{name}/tokens/{id}", delete(tokens::revoke))
        .route("/jobs/lease", post(runners::lease))
        .route("/jobs/{id}/heartbeat", post(runners::heartbeat).layer(DefaultBodyLimit::max(MAX_HEARTBEAT_BYTES)))
        .route("/calibrations", get(runners::calibrations).post(runners::add_calibration))
        .route("/jobs/{id}/report", post(runners::report).layer(DefaultBodyLimit::max(MAX_REPORT_BYTES)))
        .layer(Extension(Format::Json));
    let site = views
        .route("/login", get(session::form).post(session::sign_in))
        .route("/logout", post(session::sign_out))
        .layer(Extension(Format::Html))
        .layer(middleware::from_fn_with_state(app.clone(), pages::errors));
    Router::new()
        .route("/webhooks/github", post(webhook::receive).layer(DefaultBodyLimit::max(MAX_DELIVERY_BYTES)))
        .route("/healthz", get(health::alive))
        .route("/readyz", get(health::ready))
        .route("/static/{file}", get(assets::serve))
        .route("/api/v1/", get(repositories::list).layer(Extension(Format::Json)))
        .nest("/api/v1", api)
        .merge(site)
        .layer(cross_site_guard(&app.settings.public_url).with_rejection_response(|_| {
            axum::response::IntoResponse::into_response(Error::new(
                StatusCode::FORBIDDEN,
                "Another site may not send this request.",
            ))
        }))
        .layer(middleware::map_response(protective_headers))
        .with_state(app)
}

/// Browsers say where a request comes from, so writes need no token in their forms. The public
/// address is named because a proxy may rewrite `Host`.
fn cross_site_guard(public_url: &str) -> CsrfLayer {
    let origin = url::Url::parse(public_url).map(|url| url.origin().ascii_serialization());
    origin.ok().and_then(|origin| CsrfLayer::new().add_trusted_origin(origin).ok()).unwrap_or_default()
}

async fn protective_headers(mut response: Response) -> Response {
    const POLICY: &str = "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
                          form-action 'self'; base-uri 'none'; frame-ancestors 'none'";
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
