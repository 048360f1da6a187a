//! Who may read and who may write.

use photofinish_testkit::ADMIN_TOKEN;
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Change, assert_has};

#[tokio::test]
async fn a_private_repository_shows_nothing_without_the_token() {
    let change = Change::new("", json!({"a": 100}), json!({"a": 50}));
    let service = change.serve(&[]).await;
    service.deliver("pull_request", &change.opened()).await;
    service.ended(1).await;

    let range = format!("/compare/{}...{}", change.base, change.head);
    let paths =
        ["", "/pulls/1", "/comparisons/1", &range, "/jobs/1/log"].map(|path| format!("/repos/acme/arrays{path}"));
    let mut paths: Vec<String> = paths.iter().flat_map(|path| [path.clone(), format!("/api/v1{path}")]).collect();
    paths.push("/api/v1/repos/acme/arrays/jobs/1/samples".to_owned());
    let anonymous = async |path: &str| service.request(Method::GET, path).send().await.unwrap();
    for path in &paths {
        assert_eq!(
            (anonymous(path).await.status().as_u16(), service.get(path).await.status().as_u16()),
            (404, 200),
            "{path}"
        );
        let as_runner = service.request(Method::GET, path).bearer_auth(service.runner_token());
        assert_eq!(as_runner.send().await.unwrap().status(), 401, "{path}");
    }
    let unknown = anonymous("/api/v1/repos/acme/unknown").await.text().await.unwrap();
    assert_eq!(anonymous("/api/v1/repos/acme/arrays").await.text().await.unwrap(), unknown);
    assert_eq!(anonymous("/api/v1/repos").await.json::<Value>().await.unwrap(), json!({"repositories": []}));
    assert!(!anonymous("/").await.text().await.unwrap().contains("acme"));

    // Another repository that is public opens no way to this one's jobs.
    let added =
        service.command(&["repo", "add", "acme/open", "--public", "--clone-url", change.repo.url()]).output().unwrap();
    assert!(added.status.success());
    for path in ["/comparisons/1", "/jobs/1/log", "/jobs/1/samples"] {
        assert_eq!(anonymous(&format!("/api/v1/repos/acme/open{path}")).await.status(), 404, "{path}");
    }

    service.add(&change.repo, &["--public"]);
    for path in &paths {
        let response = anonymous(path).await;
        assert_eq!(response.status(), 200, "{path}");
        assert!(!response.text().await.unwrap().contains(change.repo.url()), "{path} shows the clone URL");
    }
}

#[tokio::test]
async fn writes_need_the_token_and_refuse_other_sites() {
    let change = Change::new("", json!({}), json!({}));
    let service = change.serve(&["--no-runner"]).await;
    let post = |path: &str| service.request(Method::POST, path);
    let sign_in =
        async |token: &str, next: &str| post("/login").form(&[("token", token), ("next", next)]).send().await.unwrap();

    let wrong = sign_in("guess", "/").await;
    assert!(wrong.status() == 401 && !wrong.headers().contains_key("set-cookie"));
    assert_eq!(sign_in(ADMIN_TOKEN, "//elsewhere.invalid").await.headers()["location"], "/");
    let signed_in = sign_in(ADMIN_TOKEN, "/repos/acme/arrays").await;
    assert_eq!(signed_in.headers()["location"], "/repos/acme/arrays");
    let set_cookie = signed_in.headers()["set-cookie"].to_str().unwrap();
    assert!(
        set_cookie.contains("HttpOnly") && set_cookie.contains("SameSite=Lax") && !set_cookie.contains(ADMIN_TOKEN)
    );
    let cookie = set_cookie.split(';').next().unwrap();

    let add = || post("/api/v1/repos").json(&json!({"name": "acme/second", "clone_url": change.repo.url()}));
    for (request, expected) in [
        (add(), 401),
        (add().bearer_auth(service.runner_token()), 401),
        (add().header("cookie", cookie).header("origin", "http://elsewhere.invalid"), 403),
        (add().header("cookie", cookie).header("sec-fetch-site", "same-site"), 403),
        (post("/logout").header("cookie", cookie).header("sec-fetch-site", "cross-site"), 403),
        (post("/api/v1/jobs/lease").json(&json!({"runner": "r"})), 401),
        (add().header("cookie", cookie).header("origin", &service.url), 201),
        (post("/logout").header("cookie", cookie), 303),
        (add().header("cookie", cookie), 401),
    ] {
        assert_eq!(request.send().await.unwrap().status(), expected);
    }

    let refused = service
        .command(&["repo", "add", "acme/x", "--clone-url", "/x"])
        .env("PHOTOFINISH_TOKEN", "guess")
        .output()
        .unwrap();
    assert_eq!(refused.status.code(), Some(2));
    assert_has(String::from_utf8_lossy(&refused.stderr), "The token is not the admin token");
    let warned = service.command(&["repo", "add", "acme/x", "--clone-url", "/no/such/place"]).output().unwrap();
    assert_has(String::from_utf8_lossy(&warned.stderr), "the server cannot read the clone URL");
}
