//! The headers that protect pages from other sites.

use std::sync::LazyLock;

use axum::http::{HeaderValue, header};
use axum::response::Response;
use tower_http::csrf::CsrfLayer;

/// Browsers say where a request comes from, so writes need no token in their forms. The public
/// address is named because a proxy may rewrite `Host`.
pub(crate) fn cross_site_guard(public_url: &str) -> CsrfLayer {
    let origin = url::Url::parse(public_url).map(|url| url.origin().ascii_serialization());
    origin.ok().and_then(|origin| CsrfLayer::new().add_trusted_origin(origin).ok()).unwrap_or_default()
}

pub(crate) fn content_policy(form_target: &str) -> String {
    format!(
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self' {form_target}; base-uri 'none'; frame-ancestors 'none'"
    )
}

pub(crate) async fn protective_headers(mut response: Response) -> Response {
    static CONTENT_POLICY: LazyLock<String> = LazyLock::new(|| content_policy(""));
    for (name, value) in [
        (header::CONTENT_SECURITY_POLICY, CONTENT_POLICY.as_str()),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "same-origin"),
        (header::CACHE_CONTROL, "no-store"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
