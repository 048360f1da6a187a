//! Commands from GitHub that wait for their sender's rights to be looked up.

use chrono::{DateTime, Utc};
use photofinish_core::model::Sha;
use photofinish_core::planning::BotCommand;
use serde::{Deserialize, Serialize};
use sqlx::PgConnection;

use crate::db::columns::{from_json, to_json};
use crate::{RepositoryId, Result, Store, Task, tasks};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Command {
    pub login: String,
    pub user_id: Option<i64>,
    pub comment_id: Option<i64>,
    pub given_at: DateTime<Utc>,
    pub target: Target,
    /// The headline that the sender saw, so that an acknowledgement cannot accept a different verdict.
    pub headline: Option<String>,
    /// The command, or why the text is not a valid one.
    #[serde(rename = "order")]
    pub action: std::result::Result<BotCommand, String>,
}

impl Command {
    pub fn given_now(login: String, target: Target, action: std::result::Result<BotCommand, String>) -> Self {
        Self { login, user_id: None, comment_id: None, given_at: Utc::now(), target, headline: None, action }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Target {
    /// The pull request's newest comparison, which must be `comparison` if that is set.
    PullRequest { number: i32, comparison: Option<i64> },
    /// A check, with its comparison if the event names one.
    Check { head: Sha, comparison: Option<i64> },
}

#[derive(Clone, Copy, Debug)]
pub struct CommandId(i64);

/// Queues the command. A comment is queued only once, even if it is both delivered and polled.
pub(crate) async fn add(tx: &mut PgConnection, repository: i64, command: &Command) -> Result<()> {
    let added = sqlx::query!(
        "insert into commands (repository_id, comment_id, command) values ($1, $2, $3) on conflict do nothing",
        repository,
        command.comment_id,
        to_json(command)?,
    );
    if added.execute(&mut *tx).await?.rows_affected() > 0 {
        tasks::enqueue(tx, Task::RunCommands(RepositoryId(repository))).await?;
    }
    Ok(())
}

/// Marks the command as done. False if it already was.
pub(crate) async fn finish(tx: &mut PgConnection, id: CommandId) -> Result<bool> {
    let finished = sqlx::query!("update commands set is_done = true where id = $1 and not is_done", id.0);
    Ok(finished.execute(tx).await?.rows_affected() > 0)
}

impl Store {
    pub async fn next_command(&self, repository: RepositoryId) -> Result<Option<(CommandId, Command)>> {
        let found = sqlx::query!(
            "select id, command from commands where repository_id = $1 and not is_done order by id limit 1",
            repository.0,
        );
        (found.fetch_optional(&self.pool).await?)
            .map(|row| Ok((CommandId(row.id), from_json(row.command)?)))
            .transpose()
    }

    pub async fn drop_command(&self, id: CommandId) -> Result<()> {
        finish(&mut *self.pool.acquire().await?, id).await.map(drop)
    }
}
