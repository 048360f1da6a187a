//! A fake GitHub with one repository, over real HTTP. It keeps state, and refuses what the real one refuses.

mod api;
mod keys;
mod people;
mod web;
pub(crate) mod world;

use std::sync::{Arc, Mutex, MutexGuard};

use axum::Router;
use axum::routing::any;
use serde_json::Value;
use tokio::sync::oneshot;
pub use world::{Fault, World};
use world::{PostedStatus, Shared};

use crate::eventually;

pub struct FakeGitHub {
    /// The API's base URL. It has a path, as on an Enterprise Server.
    pub url: String,
    pub web: String,
    world: Shared,
    _stop: oneshot::Sender<()>,
}

impl Default for FakeGitHub {
    fn default() -> Self {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let web = format!("http://{}", listener.local_addr().unwrap());
        let world = Arc::new(Mutex::new(World::new(&web)));
        let routes =
            Router::new().route("/api/v3/{*path}", any(api::serve)).fallback(web::serve).with_state(world.clone());
        let (_stop, stopped) = oneshot::channel();
        // The server has a thread of its own, since a test blocks its runtime while it waits for a command.
        std::thread::spawn(move || {
            tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
                tokio::spawn(axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), routes).into_future());
                stopped.await
            })
        });
        Self { url: format!("{web}/api/v3"), web, world, _stop }
    }
}

impl FakeGitHub {
    pub fn world(&self) -> MutexGuard<'_, World> {
        self.world.lock().unwrap()
    }

    /// Refuses the next requests to post a commit status, one for each of these HTTP codes.
    pub fn fail_next(&self, codes: &[u16]) {
        self.world().faults.extend(codes.iter().map(|code| ("POST /statuses", Fault::Refuse(*code))));
    }

    pub fn statuses(&self, sha: &str) -> Vec<PostedStatus> {
        self.world().statuses.iter().filter(|status| status.sha == sha).cloned().collect()
    }

    pub fn states(&self, sha: &str) -> Vec<String> {
        self.statuses(sha).into_iter().map(|status| status.state).collect()
    }

    pub async fn pending(&self, sha: &str) -> PostedStatus {
        eventually("a pending status", async || self.statuses(sha).pop().filter(|status| status.state == "pending"))
            .await
    }

    pub async fn verdict(&self, sha: &str) -> PostedStatus {
        eventually("a final status", async || self.statuses(sha).pop().filter(|status| status.state != "pending")).await
    }

    /// The commit's check runs, oldest first.
    pub fn checks(&self, sha: &str) -> Vec<Value> {
        self.world().checks.iter().filter(|check| check["head_sha"] == sha).cloned().collect()
    }

    /// Waits until the commit's newest check has this status or conclusion, and `words` in its title.
    pub async fn check(&self, sha: &str, state: &str, words: &str) -> Value {
        let fits = |check: &Value| {
            (check["status"] == state || check["conclusion"] == state)
                && check["output"]["title"].as_str().unwrap().contains(words)
        };
        eventually(&format!("a check that is {state}, with {words:?}"), async || self.checks(sha).pop().filter(fits))
            .await
    }

    /// The pull request's comments that were posted through the API, which are the service's.
    pub fn our_comments(&self, number: u32) -> Vec<String> {
        let world = self.world();
        let ours = world.comments.iter().filter(|comment| comment["number"] == number && comment["by_api"] == true);
        ours.map(|comment| comment["body"].as_str().unwrap().to_owned()).collect()
    }

    /// Waits until our comment has `words`. There must never be a second.
    pub async fn comment(&self, number: u32, words: &str) -> String {
        eventually(&format!("a comment with {words:?}"), async || {
            let mut comments = self.our_comments(number);
            assert!(comments.len() <= 1, "there is more than one comment: {comments:#?}");
            comments.pop().filter(|body| body.contains(words))
        })
        .await
    }

    /// A token as Actions would give it to a job, with `claims` over the usual ones.
    pub fn oidc_token(&self, audience: &str, claims: &Value) -> String {
        self.world().oidc_token(audience, claims)
    }
}
