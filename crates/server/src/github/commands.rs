//! Runs the queued bot commands in order, for senders with write access.

use photofinish_store::{RepositoryId, Target};

use super::commenter;
use crate::tasks::error::TaskError;
use crate::{App, github};

pub(crate) async fn run_commands(app: &App, repository: RepositoryId) -> Result<(), TaskError> {
    let link = app.store.link(repository).await?;
    while let Some((id, command)) = app.store.next_command(repository).await? {
        let Some(api) = github::api(app, &link).await? else {
            app.store.drop_command(id).await?;
            continue;
        };
        match api.can_write(&command.login, command.user_id).await {
            Ok(true) => {}
            Err(error) if error.leaves_question_open() => return Err(error.into()),
            // The sender gets no reply, so that a stranger cannot make us write to GitHub.
            refused => {
                tracing::info!(
                    login = command.login,
                    repository = link.name,
                    ?refused,
                    "ignored a command: no write access was shown"
                );
                app.store.drop_command(id).await?;
                continue;
            }
        }
        if let Target::PullRequest { number, .. } = command.target {
            super::inbox::catch_up(app, repository, number).await?;
            commenter::read_again(app, &api, (repository, &link), number).await?;
        }
        let outcome = app.store.run_command(repository, &command, Some(id)).await?;
        app.new_tasks.notify_waiters();
        if let Some(comment) = command.comment_id
            && let Err(error) = api.react(comment, outcome.is_ok()).await
        {
            tracing::debug!(%error, "cannot react to a command");
        }
    }
    Ok(())
}
