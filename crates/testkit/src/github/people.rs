//! Simulates what people do on GitHub, and sends the webhook deliveries that follow.

use photofinish_github::signature;
use serde_json::{Value, json};

use super::FakeGitHub;
use super::world::{INSTALLATION_ID, now, user};

impl FakeGitHub {
    /// Delivers the event if a webhook is subscribed to it. While `is_holding` is set, it is held back.
    pub async fn announce(&self, event: &str, sender: &str, mut payload: Value) {
        {
            let mut world = self.world();
            (payload["sender"], payload["repository"]) = (user(sender), world.repository());
            if let Some(manifest) = &world.manifest {
                payload["installation"] = json!({"id": INSTALLATION_ID});
                let events = manifest["default_events"].as_array().cloned().unwrap_or_default();
                if !events.contains(&json!(event))
                    && !event.starts_with("installation")
                    && event != "github_app_authorization"
                {
                    return;
                }
            }
            if world.is_holding {
                return world.held.push((event.to_owned(), payload));
            }
        }
        self.deliver(event, &payload).await;
    }

    pub async fn deliver(&self, event: &str, payload: &Value) {
        let Some((url, secret)) = self.world().hook.clone() else { return };
        let (body, http) =
            (payload.to_string(), reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap());
        let request = http.post(url).header("x-github-event", event).header("x-github-delivery", fastrand::u64(..));
        let request = request.header(signature::HEADER, signature::sign(&secret, body.as_bytes()));
        request.body(body).send().await.unwrap().error_for_status().unwrap();
    }

    /// Installs the App on `account`. `None` uninstalls it.
    pub async fn install(&self, account: Option<&str>) {
        self.world().installed_on = account.map(str::to_owned);
        self.announce(
            "installation",
            "maintainer",
            json!({"action": if account.is_some() { "created" } else { "deleted" }}),
        )
        .await;
    }

    /// Opens a pull request into `main`. It comes from a fork unless `author` is `maintainer`.
    pub async fn open(&self, number: u32, author: &str, head: &str) {
        self.open_with(number, author, head, |_| ()).await;
    }

    pub async fn open_with(&self, number: u32, author: &str, head: &str, change: impl FnOnce(&mut Value)) {
        {
            let mut world = self.world();
            let fork = json!({"id": 1000, "full_name": format!("{author}/arrays")});
            let pull = json!({
                "number": number, "title": "Speed the reader up", "state": "open", "draft": false, "labels": [], "user": user(author),
                "head": {"ref": "topic", "sha": head, "repo": if author == "maintainer" { world.repository() } else { fork }},
                "base": {"ref": "main", "sha": world.run_git(&["rev-parse", "main"]), "repo": world.repository()},
            });
            world.pulls.insert(number, pull);
        }
        self.note_push(number, author, head);
        self.change(number, author, json!({"action": "opened"}), change).await;
    }

    pub async fn push(&self, number: u32, pusher: &str, head: &str) {
        let before = self.world().pulls[&number]["head"]["sha"].clone();
        self.note_push(number, pusher, head);
        let event = json!({"action": "synchronize", "before": before, "after": head});
        self.change(number, pusher, event, |pull| pull["head"]["sha"] = head.into()).await;
    }

    /// Records that a pull request, of which the service has heard nothing, brought these commits to `main`.
    pub fn merged(&self, number: u32, commits: &[String]) {
        let mut world = self.world();
        let pull = json!({"number": number, "state": "closed", "merged_at": now(), "head": {"sha": commits.last()}, "base": {"ref": "main"}});
        world.pulls.insert(number, pull);
        world.merged.extend(commits.iter().map(|commit| (commit.clone(), number)));
    }

    fn note_push(&self, number: u32, pusher: &str, head: &str) {
        let mut world = self.world();
        world.run_git(&["update-ref", &format!("refs/pull/{number}/head"), head]).unwrap();
        world.last_push = json!({"after": head, "actor": user(pusher)});
    }

    /// Edits a pull request and announces it. `event` has the payload's action and any other top-level fields.
    pub async fn change(&self, number: u32, sender: &str, mut event: Value, change: impl FnOnce(&mut Value)) {
        {
            let mut world = self.world();
            let pull = world.pulls.get_mut(&number).unwrap();
            change(pull);
            pull["updated_at"] = now().into();
            event["pull_request"] = pull.clone();
        }
        self.announce("pull_request", sender, event).await;
    }

    /// Posts a comment as `login`, and returns its id.
    pub async fn say(&self, number: u32, login: &str, text: &str) -> i64 {
        let comment = self.world().add_comment(number, login, text, false);
        let event = json!({"action": "created", "comment": comment, "issue": {"number": number, "pull_request": {}}});
        self.announce("issue_comment", login, event).await;
        comment["id"].as_i64().unwrap()
    }

    /// Posts a bot command as the maintainer, and returns the service's reaction to it.
    pub async fn command(&self, number: u32, text: &str) -> String {
        let id = self.say(number, "maintainer", text).await;
        let reaction =
            async || self.world().reactions.iter().find(|(on, _)| *on == id).map(|(_, content)| content.clone());
        crate::eventually(&format!("a reaction to {text}"), reaction).await
    }

    pub async fn press(&self, check: &Value, login: &str, label: &str) {
        let button = check["actions"].as_array().unwrap().iter().find(|button| button["label"] == label);
        let button = button
            .filter(|_| check["status"] == "completed")
            .unwrap_or_else(|| panic!("no button {label} on {check:#}"));
        let event = json!({"action": "requested_action", "check_run": check, "requested_action": {"identifier": button["identifier"]}});
        self.announce("check_run", login, event).await;
    }

    /// Announces a merge queue's group. `action` is `checks_requested` or `destroyed`.
    pub async fn queue(&self, action: &str, number: u32, base: &str, head: &str) {
        let name = format!("refs/heads/gh-readonly-queue/main/pr-{number}-{base}");
        let args = if action == "destroyed" { ["update-ref", "-d", &name] } else { ["update-ref", &name, head] };
        self.world().run_git(&args).unwrap();
        let group = json!({"head_sha": head, "head_ref": name, "base_sha": base, "base_ref": "refs/heads/main"});
        self.announce("merge_group", "maintainer", json!({"action": action, "merge_group": group})).await;
    }
}
