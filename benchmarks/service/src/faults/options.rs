//! The size and the pace of a trial.

use std::num::NonZeroUsize;
use std::time::Duration;

#[derive(clap::Args)]
pub struct Options {
    #[arg(long, default_value_t = 100)]
    pub count: usize,
    /// It fixes the faults. Where each one finds the programs is left to chance
    #[arg(long, default_value_t = 0)]
    pub seed: u64,
    /// The mean time between two faults
    #[arg(long, default_value = "1700ms", value_parser = humantime::parse_duration)]
    pub pause: Duration,
    #[arg(long, default_value = "2")]
    pub runners: NonZeroUsize,
    /// How long the jobs and tasks of a killed process stay its own
    #[arg(long, default_value = "30s", value_parser = humantime::parse_duration)]
    pub lease: Duration,
}
