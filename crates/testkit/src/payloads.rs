//! Webhook payloads, with the fields that GitHub's have.

use serde_json::{Value, json};

pub const REPOSITORY: &str = "acme/arrays";

fn repository() -> Value {
    json!({"id": 42, "full_name": REPOSITORY, "private": false, "default_branch": "main"})
}

/// A `pull_request` event, from the branch `topic` into `main`.
pub fn pull_request(action: &str, number: u32, base: &str, head: &str) -> Value {
    json!({
        "action": action,
        "number": number,
        "pull_request": {
            "number": number,
            "title": "Speed the reader up",
            "state": if action == "closed" { "closed" } else { "open" },
            "user": {"login": "fixture"},
            "updated_at": "2026-03-01T10:00:00Z",
            "head": {"ref": "topic", "sha": head, "repo": repository()},
            "base": {"ref": "main", "sha": base, "repo": repository()},
        },
        "repository": repository(),
    })
}

pub fn synchronize(number: u32, base: &str, before: &str, after: &str) -> Value {
    let mut payload = pull_request("synchronize", number, base, after);
    payload["before"] = before.into();
    payload["after"] = after.into();
    payload
}

pub fn push(branch: &str, before: &str, after: &str) -> Value {
    json!({"ref": format!("refs/heads/{branch}"), "before": before, "after": after, "deleted": false, "repository": repository()})
}

pub const WEBHOOK_SECRET: &str = "webhook-secret-for-tests";
