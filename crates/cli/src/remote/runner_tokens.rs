//! `photofinish runner-token`: the tokens with which runners take jobs.

use photofinish_core::api::NewRunnerToken;
use photofinish_core::config::Label;
use photofinish_core::model::RepoName;
use photofinish_core::report::{Align, Table};

use super::connection::connect_as_admin;
use crate::output::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token, and print it. It is never shown again
    Create {
        /// Which machines it is for
        name: Label,
        /// Let it take the jobs of this repository alone; may be repeated [default: all]
        #[arg(long = "repo", value_name = "OWNER/NAME")]
        repositories: Vec<RepoName>,
    },
    /// List the tokens that work
    List,
    /// Stop a token from working. Its runners' jobs go back to the queue
    Revoke {
        /// As `runner-token list` shows it
        id: i64,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    let client = connect_as_admin()?;
    let scope = |names: Option<Vec<String>>| names.map_or("all repositories".to_owned(), |names| names.join(", "));
    match command {
        Command::Create { name, repositories } => {
            let added = client.add_runner_token(&NewRunnerToken { name, repositories }).await?;
            eprintln!(
                "Token {} takes the jobs of {}. Give it to runners as PHOTOFINISH_TOKEN:",
                added.id,
                scope(added.repositories)
            );
            print(&added.token.unwrap_or_default())
        }
        Command::List => {
            let mut table = Table::new(&[
                ("Id", Align::Right),
                ("Name", Align::Left),
                ("Last used", Align::Left),
                ("For", Align::Left),
            ]);
            for token in client.runner_tokens().await?.tokens {
                let used =
                    token.last_used_at.map_or("not this week".to_owned(), |time| time.format("%F %R UTC").to_string());
                table.push(vec![token.id.to_string(), token.name, used, scope(token.repositories)]);
            }
            print(&table.to_terminal())
        }
        Command::Revoke { id } => {
            client.revoke_runner_token(id).await?;
            print(&format!("Runner token {id} is revoked."))
        }
    }
}
