//! What `scripts/fault-trial` and `scripts/load-benchmark` run.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use photofinish_trials::{faults, full_disk, load};

#[derive(Parser)]
struct Args {
    /// The program to try
    #[arg(long)]
    photofinish: PathBuf,
    #[command(subcommand)]
    trial: Trial,
}

#[derive(clap::Subcommand)]
enum Trial {
    /// Kill servers, runners and Postgres, and cut connections, while deliveries arrive. Then fill the disk
    Faults(faults::Options),
    /// Two servers, many simulated runners, and a flood of deliveries. Exits 1 if a target is missed
    Load(load::Size),
}

#[tokio::main]
async fn main() -> ExitCode {
    let Args { photofinish, trial } = Args::parse();
    match trial {
        Trial::Faults(options) => {
            faults::run(&photofinish, &options).await;
            full_disk::run(&photofinish).await;
            ExitCode::SUCCESS
        }
        Trial::Load(size) => ExitCode::from(u8::from(!load::run(&photofinish, &size).await)),
    }
}
