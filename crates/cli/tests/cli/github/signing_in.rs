//! Who sees a private repository, who may act on it, and the tokens of runners and of Actions.

use photofinish_testkit::{ADMIN_TOKEN, Visitor};
use reqwest::Method;
use serde_json::{Value, json};

use super::{PULL, Story};
use crate::{assert_has, text};

#[tokio::test]
async fn a_private_repository_exists_only_for_those_who_can_read_it() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    github.check(&story.open(300).await, "failure", "").await;
    let (mut reader, mut maintainer) = (story.signed_in("reader").await, story.signed_in("maintainer").await);
    for mut outsider in [Visitor::default(), story.signed_in("stranger").await] {
        for path in ["", "/pulls/1", "/jobs/1/log", "/badge.svg", "/runs", "/trends"] {
            for start in ["/repos", "/api/v1/repos"] {
                assert_eq!(reader.get(&story.url(&format!("{start}/acme/arrays{path}"))).await.status(), 200);
                let mut answers = Vec::new();
                for name in ["arrays", "absent"] {
                    let answer = outsider.get(&story.url(&format!("{start}/acme/{name}{path}"))).await;
                    answers.push((answer.status().as_u16(), answer.text().await.unwrap().replace(name, "")));
                }
                assert_eq!((answers[0].0, &answers[0]), (404, &answers[1]));
            }
        }
        assert!(!outsider.get(&story.url("/")).await.text().await.unwrap().contains("arrays"));
    }
    assert_has(reader.get(&story.url("/")).await.text().await.unwrap(), "acme/arrays");
    let plain = "select count(*) from sessions s where s::text ~ 'ghu_' or position('ghu_' in sealed_token) > 0";
    assert_eq!(story.service.sql(plain), "0");

    let rerun = story.url(&format!("{PULL}/rerun"));
    assert!(!reader.get(&story.url(PULL)).await.text().await.unwrap().contains("Run again"));
    assert_eq!(reader.post(&rerun, &[]).await.status(), 403);
    assert_eq!(story.signed_in("stranger").await.post(&rerun, &[]).await.status(), 404);
    assert_eq!(Visitor::default().post(&rerun, &[]).await.status(), 401);
    let from_elsewhere = maintainer.request(Method::POST, &rerun).header("sec-fetch-site", "cross-site");
    assert_eq!(from_elsewhere.send().await.unwrap().status(), 403);
    assert_eq!(maintainer.get(&story.url("/api/v1/repos/acme/arrays/tokens")).await.status(), 401);
    assert_eq!(story.service.json("/pulls/1").await["id"], 1);
    assert_eq!(maintainer.post(&rerun, &[]).await.status(), 200);

    github.world().rights.insert("maintainer".to_owned(), "read");
    assert_eq!(maintainer.post(&rerun, &[]).await.status(), 403);
    github.world().rights.remove("reader");
    story.service.sql("update sessions set checked_at = checked_at - interval '6 minutes'");
    assert_eq!(reader.get(&story.url(PULL)).await.status(), 404);
    assert_eq!(maintainer.get(&story.url(PULL)).await.status(), 200);
    github.announce("github_app_authorization", "maintainer", json!({"action": "revoked"})).await;
    assert_eq!(maintainer.get(&story.url(PULL)).await.status(), 404);
}

#[tokio::test]
async fn a_sign_in_that_github_or_the_browser_does_not_bear_out_is_refused() {
    let story = Story::new("", &["--no-runner"]).await;
    assert_eq!(Visitor::default().get(&story.url("/login/github")).await.status(), 401, "the person said no");

    story.github().world().visitor = "maintainer".to_owned();
    let step = async |url: &str| Visitor::default().request(Method::GET, url).send().await.unwrap().headers().clone();
    let begun = step(&story.url("/login/github?next=//elsewhere.invalid")).await;
    let callback = step(begun["location"].to_str().unwrap()).await["location"].to_str().unwrap().to_owned();
    assert_eq!(Visitor::default().get(&callback).await.status(), 403, "another browser");
    let (name, value) = begun["set-cookie"].to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
    let browser = || Visitor { cookies: [(name.to_owned(), value.to_owned())].into() };
    let finished = browser().request(Method::GET, &callback).send().await.unwrap();
    assert_eq!(finished.headers()["location"], "/");
    assert_eq!(browser().get(&callback).await.status(), 401, "the code is spent");

    let mut maintainer = story.signed_in("maintainer").await;
    story.github().world().revoke_sign_ins();
    story.service.sql("update sessions set checked_at = null");
    assert_eq!(maintainer.get(&story.url("/repos/acme/arrays")).await.status(), 404);
}

#[tokio::test]
async fn a_runners_token_only_reads_the_code_and_no_job_sees_it() {
    let story = Story::new(
        "setup = 'env; git config --list; grep -ra ghs_ .git ~ /tmp /proc/*/environ || :; echo searched'",
        &["--no-runner"],
    )
    .await;
    let head = story.open(50).await;
    story.github().check(&head, "queued", "").await;
    let post = async |path: &str, body: Value| {
        story
            .service
            .request(Method::POST, &format!("/api/v1/jobs/{path}"))
            .bearer_auth(ADMIN_TOKEN)
            .json(&body)
            .send()
            .await
            .unwrap()
    };
    let lease: Value = post("lease", json!({"runner": "r"})).await.json().await.unwrap();
    let token = text(&lease["clone_url"]).split([':', '@']).nth(2).unwrap();
    assert_eq!(story.github().world().permissions_of(token), Some(&json!({"contents": "read"})));
    post("1/report", json!({"attempt": 1, "result": "handed_back"})).await;

    let runner = story.service.runner(&[]);
    story.github().check(&head, "success", "").await;
    let log = story.service.page("/repos/acme/arrays/jobs/1/log").await;
    assert_has(&log, "\nsearched");
    assert!([log, runner.output(), story.service.process.output()].iter().all(|seen| !seen.contains(token)));
}

#[tokio::test]
async fn a_job_of_actions_uploads_with_no_secret_for_its_own_branch_or_pull_request() {
    let story = Story::new("", &["--no-runner"]).await;
    story.settle().await;
    let results = json!({"benchmarks": [{"name": "a", "status": "ok", "metrics": [{"name": "time", "unit": "ns", "better": "lower", "value": 1}]}]});
    let to_main = json!({"commit": story.base, "branch": "main", "results": results});
    let to_pull =
        json!({"commit": story.base, "pull_request": {"number": 5, "base_branch": "main"}, "results": results});
    let of_pull = |number: u32| json!({"event_name": "pull_request", "ref": format!("refs/pull/{number}/merge")});
    let send = async |token: &str, body: &Value| {
        let request = story.service.request(Method::POST, "/api/v1/repos/acme/arrays/uploads");
        request.bearer_auth(token).json(body).send().await.unwrap().status()
    };
    for (claims, body, status) in [
        (json!({"aud": "https://elsewhere.invalid"}), &to_main, 401),
        (json!({"iss": "https://elsewhere.invalid"}), &to_main, 401),
        (json!({"exp": 1}), &to_main, 401),
        (json!({"nbf": 9_999_999_999_u64}), &to_main, 401),
        (json!({"repository_id": "43"}), &to_main, 401),
        (json!({"ref": "refs/heads/topic"}), &to_main, 403),
        (json!({"event_name": "pull_request_target"}), &to_main, 403),
        (of_pull(5), &to_main, 403),
        (of_pull(6), &to_pull, 403),
        (of_pull(5), &to_pull, 201),
        (json!({"event_name": "workflow_run"}), &to_pull, 200),
    ] {
        assert_eq!(send(&story.github().oidc_token(&story.service.url, &claims), body).await, status, "{claims}");
    }
    let [good, other] = [json!({}), of_pull(5)].map(|claims| story.github().oidc_token(&story.service.url, &claims));
    let forged = format!("{}.{}", good.rsplit_once('.').unwrap().0, other.rsplit_once('.').unwrap().1);
    assert_eq!(send(&forged, &to_main).await, 401);

    story.repo.write("results.json", results.to_string());
    let mut upload = story.service.command(&["upload", "results.json", "--repo", "acme/arrays", "--branch", "main"]);
    upload.current_dir(story.repo.path()).env_remove("PHOTOFINISH_TOKEN").env_remove("GITHUB_SHA");
    upload.env("ACTIONS_ID_TOKEN_REQUEST_URL", format!("{}/actions/token?api-version=2.0", story.github().web));
    let output = upload.env("ACTIONS_ID_TOKEN_REQUEST_TOKEN", "of the job").output().unwrap();
    assert!(output.status.success(), "{output:?}");
}
