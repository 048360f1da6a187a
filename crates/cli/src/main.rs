//! The `photofinish` program: arguments and terminal output.

mod action;
mod local;
mod output;
mod remote;
mod service;
mod settings;
mod signals;

use std::io::Write;
use std::process::ExitCode;

use clap::{CommandFactory, Parser};
use local::{bisect, cache, calibrate, changes, compare, init, report, results};
use output::{describe, print};
use remote::{approve, backfill, connection, history, repositories, runner, runner_tokens, tokens, upload};
use service::{backup, demo, doctor, serve};
use settings::logging;

/// Continuous benchmarking, with verdicts you can trust on ordinary machines.
#[derive(Parser)]
#[command(version, after_help = "Exit codes: 0 no regression, 1 a regression, 2 an error or something not measured.")]
enum Command {
    /// Run the service with a sample repository, and measure its pull request
    Demo(demo::Args),
    /// Run the service
    Serve(serve::Args),
    /// Take jobs from a server, and measure them on this machine
    Runner(runner::RunnerArgs),
    /// Manage a server's repositories
    #[command(subcommand)]
    Repo(repositories::Command),
    /// Manage a repository's upload tokens
    #[command(subcommand, after_help = connection::CONNECTION_HELP)]
    Token(tokens::Command),
    /// Manage the tokens with which runners take jobs
    #[command(subcommand, after_help = connection::CONNECTION_HELP)]
    RunnerToken(runner_tokens::Command),
    /// Let the head of a fork's pull request run
    Approve(approve::ApproveArgs),
    /// Write a photofinish.toml for the benchmarks that a checkout has
    Init(init::Args),
    /// Measure two git revisions here, with no server
    Compare(compare::Args),
    /// Find the commits that made benchmarks slower between two revisions, here, with no server
    Bisect(bisect::Args),
    /// Show a saved comparison in any format, or merge its shards
    Report(report::Args),
    /// Show or clear the checkouts and set-ups that `compare` keeps
    #[command(subcommand)]
    Cache(cache::Command),
    /// Compare a commit with itself, to find the smallest threshold that this machine can hold
    Calibrate(calibrate::Args),
    /// Show what is read from a harness's output
    Parse(results::ParseArgs),
    /// Compare two result files
    Diff(results::DiffArgs),
    /// Send results that were measured elsewhere
    Upload(upload::Args),
    /// Bring a whole history into a server
    Import(history::ImportArgs),
    /// Write all of a repository's results
    Export(history::ExportArgs),
    /// Queue past commits of the default branch
    Backfill(backfill::Args),
    /// Find the steps in a series of values
    Changes(changes::Args),
    /// Check this machine and its settings
    Doctor(doctor::Args),
    /// Write the database and the secrets to a file, while the service runs or not
    Backup(backup::Args),
    /// Fill a new data directory, or an empty database, from a backup
    Restore(backup::Args),
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
    /// The steps of the GitHub Action
    #[command(subcommand, hide = true)]
    Action(action::Command),
    #[command(name = photofinish_engine::calibration::WORKER_COMMAND, hide = true)]
    CalibrationWorker,
    #[command(name = photofinish_sandbox::init::COMMAND, hide = true)]
    SandboxInit { program: std::os::fd::RawFd },
}

fn main() -> ExitCode {
    let command = Command::parse();
    // These helper processes run before tokio starts, since they must not have its threads.
    match command {
        Command::CalibrationWorker => return photofinish_engine::calibration_workload::serve(),
        Command::SandboxInit { program } => return photofinish_sandbox::init::serve(program),
        _ => {}
    }
    let result = logging::start().and_then(|()| tokio::runtime::Runtime::new()?.block_on(run(command)));
    result.unwrap_or_else(|error| {
        let _ = writeln!(std::io::stderr(), "error: {}", describe(&error));
        ExitCode::from(2)
    })
}

async fn run(command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::Compare(args) => return compare::run(args).await,
        Command::Bisect(args) => return bisect::run(args).await,
        Command::Report(args) => return report::run(&args),
        Command::Action(command) => return action::run(command).await,
        Command::Diff(args) => return results::diff(&args),
        Command::Doctor(args) => return doctor::run(args).await,
        Command::Backup(args) => backup::backup(args).await?,
        Command::Restore(args) => backup::restore(args).await?,
        Command::Completions { shell } => print_completions(shell)?,
        Command::RunnerToken(command) => runner_tokens::run(command).await?,
        Command::Cache(command) => cache::command(&command)?,
        Command::Parse(args) => results::parse(&args)?,
        Command::Init(args) => init::run(args).await?,
        Command::Upload(args) => upload::run(args).await?,
        Command::Import(args) => history::import(args).await?,
        Command::Export(args) => history::export(args).await?,
        Command::Backfill(args) => backfill::run(args).await?,
        Command::Changes(args) => changes::run(&args)?,
        Command::Token(command) => tokens::run(command).await?,
        Command::Calibrate(args) => calibrate::run(args).await?,
        Command::CalibrationWorker | Command::SandboxInit { .. } => {}
        Command::Demo(args) => demo::run(args).await?,
        Command::Serve(args) => serve::run(args).await?,
        Command::Runner(args) => runner::runner(args).await?,
        Command::Approve(args) => approve::approve(args).await?,
        Command::Repo(command) => repositories::run(command).await?,
    }
    Ok(ExitCode::SUCCESS)
}

fn print_completions(shell: clap_complete::Shell) -> anyhow::Result<()> {
    let all = Command::command();
    // clap_complete would offer the hidden subcommands too.
    let shown = all.get_subcommands().filter(|command| !command.is_hide_set()).cloned();
    let mut program = clap::Command::new("photofinish").version(env!("CARGO_PKG_VERSION")).subcommands(shown);
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut program, "photofinish", &mut script);
    print(&String::from_utf8_lossy(&script))
}
