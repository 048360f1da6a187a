//! Making the App, and following its repositories. And doing without one.

use photofinish_testkit::{Visitor, eventually};
use reqwest::Method;
use serde_json::{Value, json};

use super::Story;
use crate::assert_has;
use crate::pages::browser::{assert_fits_a_phone, click, evaluate, in_browser, shown};

#[tokio::test]
async fn an_administrator_makes_the_app_and_a_maintainer_approves_and_acknowledges_in_a_browser() {
    in_browser(async |browser| {
        let story = Story::without_app("", &[], &[]).await;
        browser.goto(&story.url("/setup")).await.unwrap();
        evaluate(&browser, &format!("document.getElementById('token').value = {:?}", photofinish_testkit::ADMIN_TOKEN))
            .await;
        click(&browser, "main button").await;
        shown(&browser, "The App gives pull requests a check").await;
        assert_fits_a_phone(&browser).await;
        evaluate(&browser, "document.getElementById('organization').value = 'acme'").await;
        click(&browser, "main button").await;
        shown(&browser, "the organisation acme").await;
        click(&browser, "main button").await;
        shown(&browser, "Choose the repositories").await;
        story.github().world().installed_on = Some("acme".to_owned());
        browser.goto(&story.url("/setup/installed?installation_id=1")).await.unwrap();
        shown(&browser, "acme/arrays").await;
        click(&browser, "header button").await;
        shown(&browser, "There is no public repository").await;

        let head = story.commit(json!({"a": 300, "b": 100}));
        story.github().open(1, "stranger", &head).await;
        story.github().world().visitor = "maintainer".to_owned();
        browser.goto(&story.url(super::PULL)).await.unwrap();
        click(&browser, "header .button").await;
        shown(&browser, "Sign in with GitHub").await;
        click(&browser, "main .button").await;
        shown(&browser, &format!("Approve {}", &head[..7])).await;
        click(&browser, ".orders button").await;
        shown(&browser, "worst regression").await;
        assert_fits_a_phone(&browser).await;
        evaluate(&browser, "document.querySelector('[name=reason]').value = 'It checks bounds'").await;
        click(&browser, "#acknowledge button").await;
        assert_has(shown(&browser, "It checks bounds").await, "Acknowledged");
        story.github().check(&head, "success", "Acknowledged").await;
    })
    .await;
}

#[tokio::test]
async fn only_the_browser_that_began_can_finish_making_an_app() {
    let story = Story::without_app("", &["--no-runner"], &[]).await;
    let address = story.url("/setup/created?code=1&state=2");
    assert_eq!(Visitor::default().get(&address).await.status(), 401);
    let mut administrator = story.administrator().await;
    administrator.get(&story.url("/setup?create=1")).await;
    assert_eq!(administrator.get(&address).await.status(), 403);
    assert_eq!(administrator.get(&story.url("/setup?create=1&organization=a/../b")).await.status(), 400);
}

#[tokio::test]
async fn a_repository_is_followed_through_visibility_a_rename_a_transfer_and_removal() {
    let story = Story::with("", &[], &[("PHOTOFINISH_GITHUB_OWNERS", "friends")]).await;
    let github = story.github();
    let anyone = async |path: &str| story.service.request(Method::GET, path).send().await.unwrap().status();
    let tell = async |action: &str| {
        github.announce("repository", "maintainer", json!({"action": action})).await;
        story.settle().await;
    };
    github.check(&story.open(50).await, "success", "").await;
    story.settle().await;
    assert_eq!(anyone("/repos/acme/arrays").await, 404);
    github.world().is_private = false;
    tell("publicized").await;
    assert_eq!(anyone("/repos/acme/arrays").await, 200);
    github.world().is_holding = true;
    tell("publicized").await;
    (github.world().is_holding, github.world().is_private) = (false, true);
    tell("privatized").await;
    let (event, late) = github.world().held.remove(0);
    github.deliver(&event, &late).await;
    assert_eq!(anyone("/repos/acme/arrays").await, 404);
    story.settle().await;

    for (name, action, time) in [("acme/tensors", "renamed", 25), ("friends/tensors", "transferred", 20)] {
        github.world().name = name.to_owned();
        github.world().installed_on = name.split('/').next().map(str::to_owned);
        tell(action).await;
        let check = github.check(&story.push(json!({"a": time, "b": 100})).await, "success", "").await;
        assert_eq!(check["details_url"], story.url(&format!("/repos/{name}/pulls/1")));
        story.until_status("/comparisons/1", 200).await;
        story.settle().await;
    }

    // Another repository takes the name, and gets none of the results.
    (github.world().id, github.world().pulls) = (43, Default::default());
    github.install(Some("friends")).await;
    story.until_status("/pulls/1", 404).await;
    github.world().is_private = false;
    tell("publicized").await;
    github.install(Some("strangers")).await;
    story.settle().await;
    let listed: Value = story.service.get("/api/v1/repos").await.json().await.unwrap();
    assert_eq!(listed["repositories"].as_array().unwrap().len(), 2);
    assert_eq!(anyone("/repos/friends/tensors").await, 404);
    assert_has(story.service.page("/repos/friends/tensors").await, "not installed on it any more");
    story.open(50).await;
    story.settle().await;
    story.until_status("/pulls/1", 404).await;
}

#[tokio::test]
async fn a_repository_with_no_config_is_told_what_to_add_and_gets_no_red_check() {
    let story = Story::new("", &["--no-runner"]).await;
    story.repo.git(&["rm", "--quiet", "photofinish.toml"]);
    let tip = story.repo.commit("Do without");
    story
        .github()
        .announce("push", "maintainer", json!({"ref": "refs/heads/main", "before": story.base, "after": tip}))
        .await;
    let head = story.commit(json!({}));
    story.github().open(1, "stranger", &head).await;
    story.github().check(&head, "neutral", "there is no photofinish.toml").await;
    story.settle().await;
    for page in ["/repos/acme/arrays", super::PULL] {
        assert_has(story.service.page(page).await, "photofinish init");
    }
    assert!(story.github().our_comments(1).is_empty());

    let behind = story.commit(json!({"a": 900, "b": 100}));
    story.repo.switch("main").scripted_config("").commit("Adopt it");
    story.github().open(2, "maintainer", &behind).await;
    story.github().check(&behind, "action_required", "began before the base branch's config").await;
}

#[tokio::test]
async fn a_token_gives_a_status_the_comment_and_commands() {
    let story = Story::without_app("", &[], &[]).await;
    let github = story.github();
    story.service.add(&story.repo, &[]);
    github.world().add_hook(&story.service.url);
    github.world().is_private = false;
    let head = story.commit(json!({"a": 300, "b": 100}));
    github.open(1, "stranger", &head).await;
    github.comment(1, "/photofinish approve").await;
    // Our own comment comes from the token's owner, and names a command.
    let own = github.world().comments[0].clone();
    let echo = json!({"action": "created", "comment": own, "issue": {"number": 1, "pull_request": {}}});
    github.announce("issue_comment", "maintainer", echo).await;
    story.settle().await;
    assert_eq!(github.states(&head), ["pending"]);

    github.command(1, &format!("/photofinish approve {head}")).await;
    assert_eq!(github.verdict(&head).await.state, "failure");
    github.comment(1, "×3.0 slower").await;
    github.command(1, "/photofinish ack Intended").await;
    eventually("a green status", async || github.states(&head).pop().filter(|state| state == "success")).await;
    assert_eq!(
        story.service.request(Method::GET, super::PULL).send().await.unwrap().status(),
        404,
        "it was added as private"
    );
}

#[tokio::test]
async fn a_machine_that_github_cannot_reach_polls() {
    let story = Story::with("", &[], &[("PHOTOFINISH_GITHUB_POLL", "1s")]).await;
    let github = story.github();
    assert!(github.world().hook.is_none());
    let head = story.open(300).await;
    assert_eq!(github.check(&head, "failure", "").await["actions"], json!([]));
    github.command(1, "/photofinish ack Intended").await;
    github.check(&head, "success", "").await;

    github.world().rights.insert("colleague".to_owned(), "write");
    let [trusted, pushed_by_another, queued] = [(); 3].map(|()| story.commit(json!({"a": 50, "b": 100})));
    github.open(2, "colleague", &trusted).await;
    github.check(&trusted, "success", "").await;
    github.push(2, "stranger", &pushed_by_another).await;
    github.check(&pushed_by_another, "action_required", "").await;
    github.queue("checks_requested", 2, &story.base, &queued).await;
    github.check(&queued, "success", "").await;
    story.repo.switch("main").script(json!({"a": 10, "b": 100})).commit("Merge");
    story.service.until("", |overview| overview["history"][0]["state"] == "done").await;
    assert!(github.world().unchanged_answers > 10 && github.world().reactions.len() == 1);
}
