//! Keeps the Action's one comment on a pull request up to date.

use photofinish_core::model::{RepoName, Sha};
use photofinish_github::models::{Comment, User, login};
use photofinish_github::{ApiError, COMMENT_MARKER, RepositoryApi, Transport};

use super::workflow;

pub struct OwnComment<'a> {
    pub repository: &'a RepoName,
    pub pull_request: i32,
    pub head: &'a Sha,
    /// It tells apart the comments of several uses of the Action.
    pub name: &'a str,
}

impl OwnComment<'_> {
    /// Edits the comment if there is one. Otherwise it posts one only if `may_post`, since that notifies people.
    pub async fn update(&self, text: &str, may_post: bool) -> Result<(), ApiError> {
        let caller = Transport::new(workflow::addresses())?.caller("action", workflow::token());
        let api = RepositoryApi { caller, name: self.repository.to_string(), app_id: None };
        // A slow run of an old head must not replace the newest result.
        if api.pull_request(self.pull_request).await?.head.sha.as_deref() != Some(self.head.as_str()) {
            return Ok(());
        }
        let marker = format!("{COMMENT_MARKER}action {} -->", hex::encode(self.name));
        let mut marked = api.comments_on(self.pull_request).await?;
        marked.retain(|comment| comment.body.as_ref().is_some_and(|body| body.starts_with(&marker)));
        // Anyone can write the marker, so a person's comment is ours only if the token is that person's.
        let is_a_bots = |comment: &Comment| comment.user.as_ref().is_some_and(User::is_bot);
        let own_login = if marked.iter().all(is_a_bots) { None } else { api.own_login().await? };
        let is_own = |comment: &&Comment| match &own_login {
            Some(own) => login(comment.user.as_ref()) == Some(own),
            None => is_a_bots(comment),
        };
        let text = format!("{marker}\n{text}");
        match marked.iter().find(is_own) {
            Some(comment) => api.edit_comment(comment.id, &text).await,
            None if may_post => api.add_comment(self.pull_request, &text).await.map(drop),
            None => Ok(()),
        }
    }
}
