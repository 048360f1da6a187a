//! What a public repository's pages, and our words on GitHub, must not show.

use photofinish_testkit::payloads::REPOSITORY;
use photofinish_testkit::{FakeGitHub, Repo};
use serde_json::json;

use super::Story;
use crate::pages::bidi::{self, CONTROLS, assert_none_is_raw};
use crate::project::{assert_nowhere, at_rest, ended_in_a_hurry, shown_at, told_to_github};
use crate::service::namesakes::{self, Former};
use crate::{assert_has, succeeded};

impl Story {
    async fn make_public(&self) {
        self.github().world().is_private = false;
        self.github().announce("repository", "maintainer", json!({"action": "publicized"})).await;
        self.settle().await;
    }

    /// Has the operator's `copy` fail in each way, and returns all that a stranger can then read.
    async fn fail_to_fetch(&self, copy: &Repo, address: &str, cut_off: impl FnOnce()) -> Vec<(String, String)> {
        let (github, service) = (self.github(), &self.service);
        let [planned, unplanned] = [(); 2].map(|()| self.commit(json!({"a": 100})));
        copy.git(&[
            "fetch",
            "--quiet",
            "--update-head-ok",
            self.repo.url(),
            "main:main",
            &format!("{planned}:refs/heads/topic"),
        ]);
        let add = ["repo", "add", REPOSITORY, "--public", "--clone-url", address];
        succeeded(service.command(&add).output().unwrap());
        self.make_public().await;
        github.open(1, "maintainer", &planned).await;
        service.until("/pulls/1", |view| view["jobs"][0].is_object()).await;
        github.open(2, "maintainer", &self.commit(json!({"missing": 100}))).await;
        ended_in_a_hurry(service, 2).await;

        cut_off();
        let _runner = service.runner(&[]);
        github.open(3, "maintainer", &unplanned).await;
        for number in [3, 1] {
            assert_eq!(ended_in_a_hurry(service, number).await["gate"], "not_measured");
        }
        at_rest(service).await;
        assert!((1..=3).all(|number| github.our_comments(number).len() == 1));
        let paths = ["", "/pulls/1", "/pulls/2", "/pulls/3", "/jobs/1/log", "/runs", "/trends", "/steps"];
        let markdown = shown_at(service, "", &["/pulls/1?format=markdown"]).await;
        let (pages, json) = (shown_at(service, "", &paths).await, shown_at(service, "/api/v1", &paths).await);
        [pages, json, markdown, told_to_github(service)].concat()
    }
}

#[tokio::test]
async fn a_local_clone_address_is_on_no_page_and_in_no_status_or_comment() {
    let story = Story::without_app("", &["--no-runner"], &[]).await;
    story.github().world().add_hook(&story.service.url);
    let copy = Repo::default();
    let shown = story.fail_to_fetch(&copy, copy.url(), || std::fs::remove_dir_all(copy.path()).unwrap()).await;
    assert_nowhere(&shown, &[copy.url().rsplit('/').next().unwrap()]);
}

#[tokio::test]
async fn the_host_and_path_of_a_clone_address_are_on_no_page_and_in_no_check_or_comment() {
    let story = Story::new("", &["--no-runner"]).await;
    let (copy, host) = (Repo::default(), FakeGitHub::default());
    {
        let mut world = host.world();
        (world.name, world.is_private, world.git) = ("inner/place".to_owned(), false, Some(copy.path().to_owned()));
    }
    let address = format!("{}/inner/place.git", host.web);
    let shown = story.fail_to_fetch(&copy, &address, || host.world().is_down = true).await;
    assert_nowhere(&shown, &["inner/place", host.web.trim_start_matches("http://")]);
}

#[tokio::test]
async fn a_public_repository_that_takes_a_private_ones_name_reaches_nothing_of_it() {
    let story = Story::new(namesakes::SETUP, &[]).await;
    let (github, commits) = (story.github(), Former::commit(&story.repo));
    github.open(1, "maintainer", &commits[1]).await;
    let former = Former::measured(&story.service, commits).await;

    let head = namesakes::replace(&story.repo);
    {
        let mut world = github.world();
        (world.id, world.is_private, world.pulls, world.comments) = (43, false, Default::default(), Vec::new());
    }
    github.install(Some("acme")).await;
    story.until_status("/pulls/1", 404).await;
    story.settle().await;
    github.open(1, "maintainer", &head).await;
    former.assert_out_of_reach(&story.service, &head).await;
}

#[tokio::test]
async fn no_text_of_a_pull_request_changes_the_direction_of_a_page_a_check_or_the_comment() {
    let story = Story::new("setup = 'cat log'", &[]).await;
    let (github, service) = (story.github(), &story.service);
    story.make_public().await;
    story.repo.write("log", format!("Built {CONTROLS}\n")).script(bidi::script(100, None)).commit("Name them");
    let head = story.repo.branch("topic").script(bidi::script(300, Some("raise"))).commit("Subject\u{202e}");
    let mark = |pull: &mut serde_json::Value| {
        (pull["title"], pull["head"]["ref"]) = ("Title\u{202e}".into(), "topic\u{202e}".into());
    };
    github.open_with(1, "maintainer", &head, mark).await;
    github.check(&head, "failure", "").await;
    service.post("/pulls/1/acknowledge", json!({"reason": "Reason\u{202e}"})).await.error_for_status().unwrap();
    let comment = github.comment(1, "Acknowledged").await;

    let paths = ["", "/pulls/1", "/pulls/1?format=csv", "/jobs/1/log", "/runs", "/runs/1", "/compare"];
    assert_none_is_raw(&[shown_at(service, "", &paths).await, told_to_github(service)].concat());
    assert_has(comment, "u{202e}");
}
