//! What octocrab sends for us, seen by a stand-in for GitHub.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test fails by panicking")]

use std::io::{BufRead, BufReader, Write};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use photofinish_github::sign_in::SignIn;
use photofinish_github::{Addresses, ApiError, RepositoryApi, Transport};

type Seen = Arc<Mutex<Vec<(String, HeaderMap, String)>>>;

/// Serves `routes` on a port of its own, and returns the address.
async fn serve(routes: Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    url
}

/// `answer` gets the API's address and the request's path. The API has a path of its own, as on an Enterprise Server.
async fn github(answer: fn(&str, &str) -> Response) -> (RepositoryApi, Seen) {
    let seen = Seen::default();
    let log = Arc::clone(&seen);
    let handler = move |request: Request| async move {
        let (head, body) = request.into_parts();
        let body = String::from_utf8(axum::body::to_bytes(body, 1 << 20).await.unwrap().into()).unwrap();
        let api = format!("http://{}/api/v3", head.headers["host"].to_str().unwrap());
        log.lock().unwrap().push((head.uri.to_string(), head.headers, body));
        answer(&api, head.uri.path())
    };
    let api = format!("{}/api/v3", serve(Router::new().fallback(handler)).await);
    let caller =
        Transport::new(Addresses::new(None, Some(api), None)).unwrap().caller("token", Some("secret".to_owned()));
    (RepositoryApi { caller, name: "acme/arrays".to_owned(), app_id: None }, seen)
}

#[tokio::test]
async fn a_request_names_its_token_its_sender_and_the_apis_version() {
    let (api, seen) = github(|_, _| r#"{"full_name": "acme/arrays"}"#.into_response()).await;
    api.repository().await.unwrap();
    let (path, headers, _) = seen.lock().unwrap().remove(0);
    let values = |name| headers.get_all(name).iter().map(|value| value.to_str().unwrap()).collect::<Vec<_>>();
    assert_eq!(path, "/api/v3/repos/acme/arrays");
    assert_eq!(
        ["authorization", "user-agent", "x-github-api-version"].map(values),
        [["Bearer secret"], ["photofinish"], ["2022-11-28"]]
    );
}

#[tokio::test]
async fn a_comment_that_fails_is_sent_once() {
    let (api, seen) = github(|_, _| StatusCode::BAD_GATEWAY.into_response()).await;
    assert!(api.add_comment(1, "Hello").await.unwrap_err().is_temporary());
    assert_eq!(seen.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn nothing_is_sent_while_a_rate_limit_lasts() {
    let (api, seen) = github(|_, _| (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "60")]).into_response()).await;
    for _ in 0..2 {
        assert!(matches!(api.repository().await, Err(ApiError::RateLimited(_))));
    }
    assert_eq!(seen.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn a_comment_follows_a_renamed_repository() {
    let (api, seen) = github(|api, path| match path.contains("/repositories/42/") {
        true => r#"{"id": 7}"#.into_response(),
        false => Redirect::temporary(&format!("{api}/repositories/42/issues/1/comments")).into_response(),
    })
    .await;
    assert_eq!(api.add_comment(1, "Hello").await.unwrap(), 7);
    assert_eq!(seen.lock().unwrap()[1].2, r#"{"body":"Hello"}"#);
}

#[tokio::test]
async fn a_read_follows_a_renamed_repository() {
    let (api, _) = github(|api, path| match path.ends_with("/repositories/42") {
        true => r#"{"full_name": "acme/renamed"}"#.into_response(),
        false => (StatusCode::MOVED_PERMANENTLY, [("location", format!("{api}/repositories/42"))]).into_response(),
    })
    .await;
    assert_eq!(api.repository().await.unwrap().full_name, "acme/renamed");
}

#[tokio::test]
async fn a_comment_follows_a_proxys_relative_redirect() {
    let (api, _) = github(|_, path| match path.contains("/moved/") {
        true => r#"{"id": 7}"#.into_response(),
        false => Redirect::permanent("/api/v3/moved/comments").into_response(),
    })
    .await;
    assert_eq!(api.add_comment(1, "Hello").await.unwrap(), 7);
}

#[tokio::test]
async fn a_comment_follows_no_redirect_out_of_the_api() {
    let (api, seen) = github(|api, _| Redirect::temporary(&format!("{api}-other")).into_response()).await;
    assert!(api.add_comment(1, "Hello").await.is_err());
    assert_eq!(seen.lock().unwrap().len(), 1);
}

#[tokio::test]
async fn one_persons_rate_limit_does_not_hold_up_anothers_sign_in() {
    // Each person's token is their code.
    let token = async |form: String| {
        let code = url::form_urlencoded::parse(form.as_bytes()).find(|(name, _)| name == "code").unwrap().1;
        format!(r#"{{"access_token": "{code}"}}"#)
    };
    let user = async |headers: HeaderMap| match headers["authorization"] == "Bearer spent" {
        true => (StatusCode::FORBIDDEN, [("retry-after", "3600")]).into_response(),
        false => r#"{"id": 2, "login": "second"}"#.into_response(),
    };
    let url = serve(Router::new().route("/login/oauth/access_token", post(token)).route("/user", get(user))).await;
    let transport = Transport::new(Addresses::new(Some(url.clone()), Some(url), None)).unwrap();
    let app = serde_json::json!({
        "id": 1, "name": "", "html_url": "", "owner": {"id": 1, "login": "acme", "type": "User"},
        "client_id": "", "client_secret": "", "pem": "",
    });
    let app = serde_json::from_value(app).unwrap();
    let sign_in = SignIn { transport: &transport, app: &app, redirect_uri: "", verifier: "" };
    assert!(sign_in.finish("spent").await.is_err());
    assert_eq!(sign_in.finish("fresh").await.unwrap().0.login, "second");
}

#[tokio::test]
async fn a_rate_limit_counts_even_if_its_body_is_cut_off() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let api = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
        stream.write_all(b"HTTP/1.1 429 Too Many Requests\r\nretry-after: 60\r\ncontent-length: 99\r\n\r\n{").unwrap();
    });
    let caller = Transport::new(Addresses::new(None, Some(api), None)).unwrap().caller("token", None);
    let error = RepositoryApi { caller, name: "acme/arrays".to_owned(), app_id: None }.repository().await.unwrap_err();
    assert!(matches!(error, ApiError::RateLimited(wait) if wait.as_secs() >= 60), "{error}");
}
