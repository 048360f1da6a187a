//! A pull request's check and its one comment, from opening to closing.

use photofinish_testkit::{Repo, shared_directory};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::{PULL, Story};
use crate::{assert_has, row, text};

/// A story whose jobs stay in their set-up until they are released.
struct Held {
    story: Story,
    notes: TempDir,
}

impl Held {
    async fn new(flags: &[&str]) -> Self {
        let (notes, exposed) = shared_directory();
        let setup = format!("setup = 'until test -e {}/go-on; do sleep 0.1; done'", notes.path().display());
        Self { story: Story::with(&setup, flags, &[("PHOTOFINISH_EXPOSE", &exposed)]).await, notes }
    }

    fn release(&self) {
        std::fs::write(self.notes.path().join("go-on"), "").unwrap();
    }

    fn hold(&self) {
        std::fs::remove_file(self.notes.path().join("go-on")).unwrap();
    }

    /// Opens a pull request that regresses, and returns its head and its check. Later jobs are held.
    async fn regressed(&self) -> (String, Value) {
        self.release();
        let head = self.story.open(300).await;
        let check = self.story.github().check(&head, "failure", "").await;
        self.story.github().comment(1, "### Regression").await;
        self.hold();
        (head, check)
    }
}

#[tokio::test]
async fn a_check_goes_from_queued_to_its_verdict_and_only_then_comes_the_comment() {
    let held = Held::new(&["--no-runner"]).await;
    let (story, github) = (&held.story, held.story.github());
    let first = story.open(300).await;
    github.check(&first, "queued", "Measuring").await;
    let _runner = story.service.runner(&[]);
    github.check(&first, "in_progress", "Measuring").await;
    assert!(github.our_comments(1).is_empty());
    held.release();
    let check = github.check(&first, "failure", "×3.0 slower · 1 regression · 1 untouched").await;
    assert_eq!((github.checks(&first).len(), text(&check["details_url"])), (1, story.url(PULL).as_str()));
    let comment = github.comment(1, "### Regression: ×3.0 slower").await;
    for part in
        ["| regression | ×3.0 slower |", "<summary>1 other row", &format!("photofinish compare {} {first}", story.base)]
    {
        [&comment, text(&check["output"]["summary"])].iter().for_each(|whole| assert_has(whole, part));
    }
}

#[tokio::test]
async fn only_someone_with_write_access_can_press_run_again() {
    let held = Held::new(&[]).await;
    let ((head, check), github) = (held.regressed().await, held.story.github());
    github.press(&check, "reader", "Run again").await;
    held.story.settle().await;
    assert_eq!(github.checks(&head).len(), 1);
    github.press(&check, "maintainer", "Run again").await;
    github.check(&head, "in_progress", "").await;
    github.comment(1, "### Measuring").await;
}

#[tokio::test]
async fn a_forced_push_supersedes_the_head_that_is_being_measured() {
    let held = Held::new(&[]).await;
    let (first, github) = (held.story.open(300).await, held.story.github());
    github.check(&first, "in_progress", "").await;
    let forced = held.story.push(json!({"a": 50, "b": 100})).await;
    github.check(&first, "cancelled", "Superseded").await;
    held.release();
    github.check(&forced, "success", "×2.0").await;
}

#[tokio::test]
async fn another_base_branch_gives_the_same_head_another_verdict() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    let faster = story.commit(json!({"a": 50, "b": 100}));
    let head = story.repo.script(json!({"a": 75, "b": 100})).commit("On top");
    github.open(1, "maintainer", &head).await;
    github.check(&head, "success", "+33%").await;
    story.repo.git(&["branch", "faster", &faster]);
    let edit = json!({"action": "edited", "changes": {"base": {}}});
    github.change(1, "maintainer", edit, |pull| pull["base"]["ref"] = "faster".into()).await;
    github.check(&head, "failure", "−33%").await;
    github.comment(1, "### Regression: −33%").await;
}

#[tokio::test]
async fn closing_a_pull_request_cancels_the_run_that_github_has_asked_for_again() {
    let held = Held::new(&[]).await;
    let ((head, check), github) = (held.regressed().await, held.story.github());
    github.announce("check_run", "maintainer", json!({"action": "rerequested", "check_run": check})).await;
    github.check(&head, "in_progress", "").await;
    github.change(1, "maintainer", json!({"action": "closed"}), |pull| pull["state"] = "closed".into()).await;
    github.check(&head, "cancelled", "closed").await;
    github.comment(1, "The pull request was closed").await;
}

#[tokio::test]
async fn a_filtered_run_renews_its_own_rows() {
    let (notes, exposed) = shared_directory();
    let setup = format!("setup = 'test ! -e is-head || cp {}/script.json .'", notes.path().display());
    let story = Story::with(&setup, &["--no-runner"], &[("PHOTOFINISH_EXPOSE", &exposed)]).await;
    let (github, _runner) = (story.github(), story.service.runner(&[]));
    let times =
        |a: u32, b: u32| std::fs::write(notes.path().join("script.json"), json!({"a": a, "b": b}).to_string()).unwrap();
    times(300, 200);
    story.repo.write("is-head", "");
    let head = story.open(100).await;
    github.check(&head, "failure", "2 regressions").await;

    times(100, 900);
    assert_eq!(github.command(1, "Noise?\r\n/photofinish run ^a$\r\n").await, "+1");
    github.check(&head, "failure", "×2.0 slower · 1 regression · 1 untouched").await;
    assert_eq!(github.command(1, "/photofinish run nothing-has-this-name").await, "+1");
    assert_eq!(row(&story.service.ended(1).await["comparison"], "b")["display"], "×2.0 slower");
    assert_eq!(github.command(1, "/photofinish run (").await, "confused");
    github.comment(1, "The filter is not a valid regular expression").await;
}

#[tokio::test]
async fn cancelling_a_repeated_suite_brings_its_verdict_back_and_cancelling_a_whole_run_does_not() {
    let story = Story::new("", &["--no-runner"]).await;
    let (github, runner) = (story.github(), story.service.runner(&[]));
    let head = story.open(200).await;
    github.check(&head, "failure", "×2.0 slower").await;
    drop(runner);
    for some in ["b", "scripted"] {
        github.command(1, &format!("/photofinish run {some}")).await;
        github.check(&head, "in_progress", "").await;
        github.command(1, "/photofinish cancel").await;
        github.check(&head, "failure", "×2.0 slower").await;
    }
    let of_another_verdict = json!({"reason": "Small", "headline": "−6% · 1 regression · 1 untouched"});
    assert_eq!(story.service.post("/pulls/1/acknowledge", of_another_verdict).await.status(), 409);
    github.command(1, "/photofinish run").await;
    github.say(1, "stranger", "/photofinish cancel").await;
    github.say(1, "maintainer", "> /photofinish cancel\n```\n/photofinish cancel\n```").await;
    story.settle().await;
    github.check(&head, "queued", "").await;
    github.command(1, "/photofinish cancel").await;
    github.check(&head, "cancelled", "Cancelled by maintainer").await;
}

#[tokio::test]
async fn the_config_makes_the_check_advisory_and_the_comment_rare_and_head_cannot_change_that() {
    let story = Story::new("[github]\nadvisory = true\ncomment = 'on-change'", &[]).await;
    let github = story.github();
    github.check(&story.open(100).await, "success", "2 untouched").await;
    story.settle().await;
    assert!(github.our_comments(1).is_empty());
    github.check(&story.push(json!({"a": 300, "b": 100})).await, "neutral", "Advisory: ×3.0 slower").await;
    github.comment(1, "advisory").await;

    // The branch starts from a commit that was advisory, and says so itself.
    let head = story.commit(json!({"a": 400, "b": 100}));
    story.repo.switch("main").scripted_config("[github]\ncomment = 'never'").commit("Be strict");
    github.open(2, "maintainer", &head).await;
    github.check(&head, "failure", "×4.0 slower").await;
    story.settle().await;
    assert!(github.our_comments(2).is_empty());
}

#[tokio::test]
async fn a_merge_queue_always_gets_an_answer() {
    let story = Story::new("", &[]).await;
    let github = story.github();
    github.check(&story.open(300).await, "failure", "").await;
    github.command(1, "/photofinish ack It is safer").await;
    let [acknowledged, other] = [(); 2].map(|()| story.commit(json!({"a": 300, "b": 100})));
    github.queue("checks_requested", 1, &story.base, &acknowledged).await;
    github.queue("checks_requested", 2, &story.base, &other).await;
    github.check(&acknowledged, "success", "Acknowledged: ×3.0 slower").await;
    github.check(&other, "failure", "×3.0 slower").await;
    assert_eq!(story.service.json("").await["history"], json!([]));
    assert_eq!(story.service.json("/runs").await["runs"][0]["trigger"], "merge_queue");
    github.command(1, "/photofinish withdraw").await;
    github.check(&acknowledged, "failure", "×3.0 slower").await;

    story.repo.write("photofinish.toml", Repo::scripted_suite("scripted", "needs = ['absent']"));
    let [base, waiting] = ["Need more", "Wait"].map(|subject| story.repo.commit(subject));
    github.queue("checks_requested", 3, &base, &waiting).await;
    github.check(&waiting, "queued", "").await;
    github.queue("destroyed", 3, &base, &waiting).await;
    github.check(&waiting, "cancelled", "left the merge queue").await;

    story.repo.git(&["rm", "--quiet", "photofinish.toml"]);
    let [base, bare] = ["Leave", "Go on"].map(|subject| story.repo.commit(subject));
    github.queue("checks_requested", 4, &base, &bare).await;
    github.check(&bare, "neutral", "there is no photofinish.toml").await;
}

#[tokio::test]
async fn five_thousand_hostile_names_fit_and_stay_text() {
    let story = Story::new("", &["--no-runner"]).await;
    story.repo.write("photofinish.toml", "[[upload]]\nsuite = 'default'");
    let base = story.repo.commit("Upload");
    let head = story.open(100).await;
    story.github().check(&head, "in_progress", "Waiting for uploads").await;
    let upload = async |mut body: serde_json::Value, time: fn(u32) -> u32| {
        let name = |index: u32| format!("@acme/team | ![x](https://e.invalid) www.e.invalid #1 <img> 速い {index}");
        let metric = |index| json!({"name": "time", "unit": "ns", "better": "lower", "value": time(index)});
        let benchmarks: Vec<_> =
            (0..5000).map(|index| json!({"name": name(index), "status": "ok", "metrics": [metric(index)]})).collect();
        body["results"] = json!({"benchmarks": benchmarks});
        story.service.post("/uploads", body).await.error_for_status().unwrap();
    };
    upload(json!({"commit": base, "branch": "main"}), |_| 1000).await;
    upload(json!({"commit": head, "pull_request": {"number": 1, "base_branch": "main"}}), |index| {
        if index == 4321 { 90_000 } else { 10 + index }
    })
    .await;

    let check = story.github().check(&head, "failure", "×90 slower").await;
    for whole in [&story.github().comment(1, "more rows").await, text(&check["output"]["summary"])] {
        let rows: Vec<&str> = whole.lines().filter(|line| line.starts_with('|')).collect();
        assert!(whole.len() > 55_000 && rows[2].ends_with("4321 |"), "{}", rows[2]);
        assert!(rows.iter().all(|row| row.replace("\\|", "").matches('|').count() == rows[0].matches('|').count()));
        for markup in ["@acme", "![", "://e.", "www.e", "#1", "<img"] {
            assert!(!whole.contains(markup), "{markup}");
        }
    }
}
