//! `photofinish repo`: adds and removes a server's repositories.

use std::path::{Path, PathBuf};

use anyhow::Context;
use photofinish_core::api::AddRepository;
use photofinish_core::config::{Config, TomlFile};
use photofinish_core::model::RepoName;

use super::connection::{CONNECTION_HELP, connect_as_admin};
use crate::output::print;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Register a repository, or replace its settings
    #[command(after_help = CONNECTION_HELP)]
    Add {
        #[arg(value_name = "OWNER/NAME")]
        name: RepoName,
        /// Where the server and the runners fetch it from; may be a local path
        #[arg(long, value_name = "URL")]
        clone_url: String,
        /// Let anyone read its pages, with no token
        #[arg(long)]
        public: bool,
        /// A config for commits that have no photofinish.toml
        #[arg(long, value_name = "FILE")]
        config: Option<PathBuf>,
    },
    /// Delete a repository, with all its results, decisions and upload tokens
    #[command(after_help = CONNECTION_HELP)]
    Remove {
        #[arg(value_name = "OWNER/NAME")]
        name: RepoName,
        /// Do not ask first
        #[arg(long)]
        yes: bool,
    },
}

pub async fn run(command: Command) -> anyhow::Result<()> {
    match command {
        Command::Add { name, clone_url, public, config } => add(name, clone_url, public, config).await,
        Command::Remove { name, yes } => remove(&name, yes).await,
    }
}

async fn remove(name: &RepoName, is_confirmed: bool) -> anyhow::Result<()> {
    let client = connect_as_admin()?;
    let repository = client.repository(name).await?;
    if !is_confirmed {
        eprint!(
            "This deletes all results, decisions and upload tokens of {name} from {}, and cannot be undone.\n\
             `photofinish export --repo {name}` saves the results. Type {name} to go on: ",
            client.url()
        );
        let mut answer = String::new();
        std::io::stdin().read_line(&mut answer).context("cannot read the answer")?;
        let is_its_name = answer.trim().eq_ignore_ascii_case(name.as_str());
        anyhow::ensure!(is_its_name, "the name was not typed, so nothing was removed; in a script, pass --yes");
    }
    client.remove_repository(name).await?;
    if repository.is_installed {
        eprintln!("warning: the GitHub App is still installed on it, so it will come back, empty");
    }
    print(&format!("Removed {name}"))
}

async fn add(name: RepoName, clone_url: String, public: bool, config: Option<PathBuf>) -> anyhow::Result<()> {
    let file = config.as_deref().map(TomlFile::read).transpose()?;
    if let Some(file) = &file {
        Config::of_file(file)?;
    }
    let config = file.map(|file| file.text().to_owned());
    let repository = AddRepository { name, clone_url: absolute_if_local(clone_url)?, public, config };
    let added = connect_as_admin()?.add_repository(&repository).await?;
    if let Some(warning) = &added.warning {
        eprintln!("warning: {warning}");
    }
    print(&format!(
        "{} {}, which is {}: {}\nSend its pull_request and push events to {}",
        if added.created { "Added" } else { "Updated" },
        repository.name,
        if public { "public" } else { "private" },
        added.url,
        added.webhook_url,
    ))
}

/// Makes a local path absolute, since the server has another working directory.
fn absolute_if_local(clone_url: String) -> anyhow::Result<String> {
    match Path::new(&clone_url).canonicalize() {
        Ok(path) => Ok(path.into_os_string().into_string().unwrap_or(clone_url)),
        // An address, or a path that only the server's machine has.
        Err(_) if clone_url.contains(':') || clone_url.starts_with('/') => Ok(clone_url),
        Err(error) => anyhow::bail!("{clone_url} is neither an address nor a directory here: {error}"),
    }
}
