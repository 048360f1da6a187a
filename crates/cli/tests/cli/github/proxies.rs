//! A proxy answers in GitHub's place for a while, with 200 and a page of its own.

use photofinish_testkit::eventually;
use serde_json::{Value, json};

use super::Story;
use crate::project::{at_rest, hurry};

impl Story {
    /// The proxy answers `calls` until all that `action` began has ended, or waits to be tried again.
    async fn behind_a_proxy<T>(&self, calls: &'static str, action: impl Future<Output = T>) -> T {
        at_rest(&self.service).await;
        self.github().world().intercepted = Some((calls, 0));
        let result = action.await;
        eventually(calls, async || self.github().world().intercepted.filter(|(_, answered)| *answered > 0)).await;
        let has_ended = |job: &Value| job["state"] != "queued" && job["state"] != "running";
        self.service.until("/pulls/1", |view| view["jobs"].as_array().unwrap().iter().all(has_ended)).await;
        at_rest(&self.service).await;
        // A task may have failed before it came to that call.
        hurry(&self.service);
        at_rest(&self.service).await;

        self.github().world().intercepted = None;
        eventually("all work to end", async || (!hurry(&self.service)).then_some(())).await;
        result
    }

    fn comment_has(&self, words: &str) -> bool {
        matches!(&self.github().our_comments(1)[..], [only] if only.contains(words))
    }
}

#[tokio::test]
async fn the_check_and_the_comment_get_their_verdict_whichever_call_was_answered() {
    let story = Story::new("", &[]).await;
    let mut lost = Vec::new();
    for (factor, calls) in (2..).zip(["POST /comments", "GET /check-runs", "PATCH /", "* /"]) {
        let change = async {
            if factor == 2 { story.open(200).await } else { story.push(json!({"a": factor * 100, "b": 100})).await }
        };
        let head = story.behind_a_proxy(calls, change).await;
        let found = (story.outcome(&head).await, story.comment_has(&format!("×{factor}.0 slower")));
        lost.extend((found != ("failure".to_owned(), true)).then_some((calls, found)));
    }
    assert_eq!(lost, []);
}

#[tokio::test]
async fn an_acknowledgement_counts_though_a_persons_rights_or_our_token_could_not_be_had() {
    let story = Story::new("", &[]).await;
    let (github, head) = (story.github(), story.open(200).await);
    github.check(&head, "failure", "").await;
    story.behind_a_proxy("GET /permission", github.say(1, "maintainer", "/photofinish ack Intended")).await;
    let mut outcomes = vec![story.outcome(&head).await];

    let worse = story.push(json!({"a": 400, "b": 100})).await;
    github.check(&worse, "failure", "").await;
    let acknowledge = async {
        github.world().expire_installation_tokens();
        story.service.post("/pulls/1/acknowledge", json!({"reason": "Intended"})).await.error_for_status().unwrap();
    };
    story.behind_a_proxy("POST /access_tokens", acknowledge).await;
    outcomes.push(story.outcome(&worse).await);
    assert_eq!(outcomes, ["success"; 2]);
}

#[tokio::test]
async fn a_status_that_the_proxy_swallowed_is_posted_again() {
    let story = Story::without_app("", &[], &[]).await;
    story.service.add(&story.repo, &[]);
    story.github().world().add_hook(&story.service.url);
    let head = story.behind_a_proxy("POST /statuses", story.open(300)).await;
    assert_eq!(story.github().states(&head).pop().as_deref(), Some("failure"));
}
