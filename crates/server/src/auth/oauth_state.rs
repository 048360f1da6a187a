//! Ties a visit to GitHub and back to the browser that began it.

use axum::http::StatusCode;
use axum_extra::extract::CookieJar;
use axum_extra::extract::cookie::{Cookie, SameSite};
use serde::Deserialize;

use crate::http::{Error, Result};
use crate::{App, Secret};

/// What GitHub adds to the address that it sends the browser back to.
#[derive(Deserialize)]
pub(crate) struct Returned {
    pub code: Option<String>,
    state: Option<String>,
}

/// Builds a cookie with `SameSite=Lax`, so that it is sent when the user follows a link from GitHub.
pub(crate) fn cookie(app: &App, name: &'static str, value: String) -> Cookie<'static> {
    let is_secure = app.settings.public_url.starts_with("https:");
    Cookie::build((name, value)).path("/").http_only(true).same_site(SameSite::Lax).secure(is_secure).build()
}

/// Returns the `state` for GitHub, and the cookie that keeps it with `memo`.
pub(crate) fn begin(app: &App, name: &'static str, memo: &str) -> Result<(String, CookieJar)> {
    let state = Secret::generate().map_err(Error::internal)?.expose().to_owned();
    let jar = CookieJar::new().add(cookie(app, name, format!("{state}.{}", hex::encode(memo))));
    Ok((state, jar))
}

/// Checks the returned `state` against the cookie. Returns the memo, and removes the cookie.
pub(crate) fn end(jar: CookieJar, name: &'static str, returned: &Returned) -> Result<(String, CookieJar)> {
    let memo = || {
        let (state, memo) = jar.get(name)?.value().split_once('.')?;
        Secret::new(state.to_owned()).is(returned.state.as_deref()?).then_some(())?;
        String::from_utf8(hex::decode(memo).ok()?).ok()
    };
    let advice = "This did not begin in this browser, at this address. Begin again.";
    let memo = memo().ok_or_else(|| Error::new(StatusCode::FORBIDDEN, advice))?;
    Ok((memo, jar.remove(Cookie::build(name).path("/"))))
}
