//! `photofinish token`: the tokens with which a repository's CI uploads.

use photofinish_core::api::NewToken;
use photofinish_core::config::Label;
use photofinish_core::model::RepoName;
use photofinish_core::report::{Align, Table};

use super::connection::connect_as_admin;
use crate::output::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a token that can upload to one repository, and print it. It is never shown again
    Create {
        #[arg(value_name = "OWNER/NAME")]
        repository: RepoName,
        /// What it is for
        #[arg(long, default_value = "CI")]
        name: Label,
    },
    /// List a repository's tokens
    List {
        #[arg(value_name = "OWNER/NAME")]
        repository: RepoName,
    },
    /// Stop a token from working. What it has uploaded stays
    Revoke {
        #[arg(value_name = "OWNER/NAME")]
        repository: RepoName,
        /// As `token list` shows it
        id: i64,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    let client = connect_as_admin()?;
    match command {
        Command::Create { repository, name } => {
            let added = client.add_token(&repository, &NewToken { name }).await?;
            eprintln!(
                "Token {} can upload to {repository}. Keep it as PHOTOFINISH_TOKEN in your CI's secrets:",
                added.id
            );
            print(&added.token.unwrap_or_default())
        }
        Command::List { repository } => {
            let mut table = Table::new(&[
                ("Id", Align::Right),
                ("Made", Align::Left),
                ("Last used", Align::Left),
                ("Name", Align::Left),
            ]);
            for token in client.tokens(&repository).await?.tokens {
                let times = [Some(token.created_at), token.last_used_at];
                let [made, used] =
                    times.map(|time| time.map_or("never".to_owned(), |time| time.format("%F %R UTC").to_string()));
                table.push(vec![token.id.to_string(), made, used, token.name]);
            }
            print(&table.to_terminal())
        }
        Command::Revoke { repository, id } => {
            client.revoke_token(&repository, id).await?;
            print(&format!("Token {id} of {repository} is revoked."))
        }
    }
}
