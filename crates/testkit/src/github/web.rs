//! The fake GitHub's routes outside the REST API: creating an App, signing in, Actions' OIDC tokens, git and LFS.

use std::collections::HashMap;
use std::io::{Seek, Write};
use std::process::Command;

use axum::Json;
use axum::body::Bytes;
use axum::extract::{Query, State};
use axum::http::{HeaderMap, HeaderName, Method, StatusCode, Uri};
use axum::response::{IntoResponse, Redirect, Response};
use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use super::keys;
use super::world::{CLIENT_SECRET, Grant, Shared, World};

pub(super) async fn serve(
    State(world): State<Shared>,
    method: Method,
    uri: Uri,
    Query(query): Query<HashMap<String, String>>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let world = &mut *world.lock().unwrap();
    if let Some(page) = world.intercept(method.as_str(), uri.path()) {
        return page;
    }
    let form: HashMap<String, String> = serde_urlencoded::from_bytes(&body).unwrap_or_default();
    let code = format!("{:x}", fastrand::u64(..));
    let back = |address: &str, result: &str| {
        Redirect::to(&format!("{address}?{result}&state={}", query["state"])).into_response()
    };
    match uri.path() {
        _ if world.is_down => StatusCode::SERVICE_UNAVAILABLE.into_response(),
        "/organizations/acme/settings/apps/new" => {
            let manifest: Value = serde_json::from_str(&form["manifest"]).unwrap();
            assert!(manifest["name"].as_str().unwrap().len() <= 34 && manifest["url"].is_string());
            world.hook =
                manifest["hook_attributes"]["url"].as_str().map(|url| (url.to_owned(), "the App's secret".to_owned()));
            world.codes.insert(code.clone(), Default::default());
            back(world.manifest.insert(manifest)["redirect_url"].as_str().unwrap(), &format!("code={code}"))
        }
        "/github-apps/photofinish/installations/new" => "Choose the repositories".into_response(),
        "/login/oauth/authorize" => {
            assert_eq!(world.manifest.as_ref().unwrap()["callback_urls"], json!([query["redirect_uri"]]));
            assert_eq!((&*query["client_id"], &*query["code_challenge_method"]), ("client", "S256"));
            world.codes.insert(code.clone(), (world.visitor.clone(), query["code_challenge"].clone()));
            back(
                &query["redirect_uri"],
                &if world.visitor.is_empty() { "error=access_denied".to_owned() } else { format!("code={code}") },
            )
        }
        "/login/oauth/access_token" => {
            let proof = URL_SAFE_NO_PAD.encode(Sha256::digest(&form["code_verifier"]));
            let found = world
                .codes
                .remove(&form["code"])
                .filter(|(_, challenge)| *challenge == proof && form["client_secret"] == CLIENT_SECRET);
            let token = found.map(|(login, _)| json!({"access_token": world.issue("ghu", Grant::User(login))}));
            Json(token.unwrap_or(json!({"error": "bad_verification_code"}))).into_response()
        }
        "/_services/token/.well-known/openid-configuration" => {
            Json(json!({"jwks_uri": format!("{}/keys", world.web)})).into_response()
        }
        "/keys" => Json(json!({"keys": [keys::public()]})).into_response(),
        "/actions/token" => Json(json!({"value": world.oidc_token(&query["audience"], &json!({}))})).into_response(),
        "/large-file" => {
            std::fs::read(world.git.as_ref().unwrap().join(".git/large").join(&query["oid"])).unwrap().into_response()
        }
        path => match path.strip_prefix(&format!("/{}.git", world.name)) {
            Some(_) if !may_clone(world, &headers) => {
                (StatusCode::UNAUTHORIZED, [("www-authenticate", "Basic")]).into_response()
            }
            Some("/info/lfs/objects/batch") => Json(large_files(world, &body)).into_response(),
            Some(rest) => git(world, &method, rest, uri.query().unwrap_or_default(), &headers, &body),
            None if path.contains("/info/lfs/") => {
                world.stray_lfs_requests.push(headers.contains_key("authorization"));
                StatusCode::NOT_FOUND.into_response()
            }
            None => StatusCode::NOT_FOUND.into_response(),
        },
    }
}

fn may_clone(world: &World, headers: &HeaderMap) -> bool {
    let held = || {
        let encoded = headers.get("authorization")?.to_str().ok()?.strip_prefix("Basic ")?;
        let pair = String::from_utf8(STANDARD.decode(encoded).ok()?).ok()?;
        world.permissions_of(pair.strip_prefix("x-access-token:")?).cloned()
    };
    !world.is_private || held().is_some_and(|held| held["contents"] == "read")
}

/// Answers LFS's batch request. As on GitHub, the files are at another address, which needs no token.
/// A test puts each in `.git/large`, under its hash.
fn large_files(world: &World, body: &[u8]) -> Value {
    let mut batch: Value = serde_json::from_slice(body).unwrap();
    for file in batch["objects"].as_array_mut().unwrap() {
        let address = format!("{}/large-file?oid={}", world.web, file["oid"].as_str().unwrap());
        (file["authenticated"], file["actions"]) = (true.into(), json!({"download": {"href": address}}));
    }
    json!({"objects": batch["objects"]})
}

/// Answers a git request by running `git http-backend`.
fn git(world: &World, method: &Method, path: &str, query: &str, headers: &HeaderMap, body: &[u8]) -> Response {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(body).and_then(|()| input.rewind()).unwrap();
    let mut command = Command::new("git");
    command
        .arg("http-backend")
        .stdin(input)
        .env("GIT_PROJECT_ROOT", world.git.as_ref().unwrap())
        .env("GIT_HTTP_EXPORT_ALL", "1");
    command.env("PATH_INFO", format!("/.git{path}")).env("REQUEST_METHOD", method.as_str()).env("QUERY_STRING", query);
    for (header, variable) in [
        ("content-type", "CONTENT_TYPE"),
        ("content-encoding", "HTTP_CONTENT_ENCODING"),
        ("git-protocol", "GIT_PROTOCOL"),
    ] {
        command.envs(headers.get(header).map(|value| (variable, value.to_str().unwrap())));
    }
    let output = command.output().unwrap().stdout;
    let end = output.windows(4).position(|bytes| bytes == b"\r\n\r\n").unwrap();
    let head = String::from_utf8_lossy(&output[..end]);
    let fields = head.lines().filter_map(|line| line.split_once(": "));
    let fields: HeaderMap =
        fields.map(|(name, value)| (name.parse::<HeaderName>().unwrap(), value.parse().unwrap())).collect();
    (fields, output[end + 4..].to_vec()).into_response()
}
