//! Where our own tokens go, and what happens when GitHub does not accept one.

use std::fs;
use std::time::Duration;

use photofinish_testkit::{Fault, eventually};
use serde_json::json;
use tempfile::TempDir;

use super::Story;
use crate::{assert_has, text};

#[tokio::test]
async fn the_token_fetches_large_files_and_reaches_no_helper_no_job_and_no_other_address() {
    let home = TempDir::new().unwrap();
    let (config, saved) = (home.path().join("gitconfig"), home.path().join("saved"));
    let filter = "[filter \"lfs\"]\nprocess = git-lfs filter-process\nrequired = true";
    fs::write(&config, format!("[credential]\nhelper = store --file {}\n{filter}", saved.display())).unwrap();
    // The second pattern is the start of a token's header.
    let setup = "setup = 'cat data.bin; grep -ra -e gh[s]_ -e eC1hY2Nlc3M[t] .git || echo no token is here'";
    let story = Story::with(setup, &[], &[("GIT_CONFIG_GLOBAL", config.to_str().unwrap())]).await;
    let log = async |number| {
        let view = story.service.ended(number).await;
        assert_eq!(view["gate"], "passed", "{view:#}");
        text(&view["jobs"][0]["log"]).to_owned()
    };

    story.repo.write("data.bin", "the large file\n");
    let pointer = story.repo.git(&["lfs", "pointer", "--file=data.bin"]);
    let hash = pointer.split_once("sha256:").unwrap().1.lines().next().unwrap();
    story.repo.write(&format!(".git/large/{hash}"), "the large file\n");
    story.repo.write("data.bin", format!("{pointer}\n")).write(".gitattributes", "*.bin filter=lfs").commit("Add data");
    story.open(100).await;
    let seen = log(1).await;
    assert_has(&seen, "the large file\nno token is here");
    assert!(!saved.exists(), "{:?}", fs::read_to_string(saved));

    let elsewhere = format!("{}/acme/arrays-too.git/info/lfs", story.github().web);
    story.repo.write(".lfsconfig", format!("[lfs]\nurl = {elsewhere}\nskipdownloaderrors = true\nfetchexclude = none"));
    story.github().open(2, "maintainer", &story.repo.commit("Name another server")).await;
    assert_has(log(2).await, "size 15\nno token is here");
    let strays = story.github().world().stray_lfs_requests.clone();
    assert!(!strays.is_empty() && !strays.contains(&true), "{strays:?}");
}

#[tokio::test]
async fn a_token_that_is_refused_loses_no_command_and_holds_no_trusted_fork_up() {
    let story = Story::new("", &["--no-runner"]).await;
    let github = story.github();
    github.world().rights.insert("colleague".to_owned(), "write");
    story.settle().await;
    // Every new token is refused at first, so making another would never help.
    github.world().token_delay = Duration::from_millis(1500);
    github.world().expire_installation_tokens();
    let head = story.commit(json!({"a": 50, "b": 100}));
    github.open(1, "colleague", &head).await;
    story.service.until("/pulls/1", |view| view["jobs"][0]["state"] == "queued").await;

    github.world().faults.push(("GET /permission", Fault::Refuse(401)));
    assert_eq!(github.command(1, "/photofinish cancel").await, "+1");
}

#[tokio::test]
async fn a_command_and_a_fork_wait_for_an_expired_personal_token_to_be_replaced() {
    let story = Story::without_app("", &["--no-runner"], &[]).await;
    let github = story.github();
    story.service.add(&story.repo, &[]);
    github.world().add_hook(&story.service.url);
    github.world().rights.insert("colleague".to_owned(), "write");
    github.world().accept_personal_token(false);
    story.open(100).await;
    github.open(2, "colleague", &story.commit(json!({"a": 50, "b": 100}))).await;
    let comment = github.say(1, "maintainer", "/photofinish cancel").await;
    let refused = "select count(*) from tasks where kind in ('plan', 'obey') and last_error ~ 'credentials'";
    eventually("both to be refused", async || (story.service.sql(refused) == "2").then_some(())).await;
    assert_eq!(story.service.json("/pulls/2").await["state"], "awaiting_approval");

    github.world().accept_personal_token(true);
    story.service.sql("update tasks set run_at = now()");
    story.service.until("/pulls/2", |view| view["jobs"][0]["state"] == "queued").await;
    let reaction = (comment, "+1".to_owned());
    eventually("the command", async || github.world().reactions.contains(&reaction).then_some(())).await;
}
