//! `photofinish-suite`: the built-in workloads, stand-alone or as a `native` harness.

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{anyhow, bail};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use photofinish_bench::cuda::Gpu;
use photofinish_bench::{Benchmark, Sampling, Stop, Suite};
use photofinish_suite::case::{Device, Family};
use photofinish_suite::compressors::nvcomp;
use photofinish_suite::options::Options;
use photofinish_suite::output::{self, CaseResult};
use photofinish_suite::{catalog, memory};

const OPERATOR_SAMPLING: Sampling = Sampling { warm_up: 25, runs: 100, time_limit: None };

/// Benchmarks of compressors, chunked arrays, batch samplers and array operators, on the CPU and on
/// NVIDIA GPUs. Photofinish can also run it, as a native harness.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// Print the cases' names, and run nothing
    #[arg(long)]
    list: bool,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
    /// Samples of each case [default: 100 for operators; otherwise 3 to 50, as half a second allows]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    runs: Option<u32>,
    /// Samples that are thrown away first [default: 25 for operators, otherwise 1]
    #[arg(long, visible_alias = "warm-up", value_name = "N", value_parser = clap::value_parser!(u32).range(..=1_000_000))]
    warmup: Option<u32>,
    #[command(flatten)]
    options: Options,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Table,
    Json,
    Markdown,
}

fn main() -> ExitCode {
    run(&Args::parse()).unwrap_or_else(|error| {
        eprintln!("error: {error:#}");
        ExitCode::from(2)
    })
}

fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let cases = catalog::select(&args.options)?;
    if args.list {
        print(&cases.iter().map(|case| format!("{}\n", case.name)).collect::<String>())?;
        return Ok(ExitCode::SUCCESS);
    }
    let must_use_gpu = args.options.device == Some(Device::Gpu);
    let gpu = match cases.iter().any(|case| case.device == Device::Gpu).then(|| Gpu::open()?.name()) {
        Some(Err(Stop::Skipped(reason) | Stop::Failed(reason))) if must_use_gpu => bail!("{reason}"),
        name => name.and_then(Result::ok),
    };
    let needs_nvcomp = cases.iter().any(|case| case.device == Device::Gpu && case.family == Family::Compressors);
    if let Some(Err(Stop::Skipped(reason) | Stop::Failed(reason))) =
        (must_use_gpu && needs_nvcomp).then(nvcomp::ensure_installed)
    {
        bail!("{reason}");
    }
    let (mut suite, mut families) = (Suite::new(), Vec::new());
    for case in cases {
        if case.device == Device::Cpu || gpu.is_some() {
            memory::ensure_available(case.memory).map_err(|reason| anyhow!("{}: {reason}", case.name))?;
        }
        families.push(case.family);
        suite.add(case.name, case.body).defined_in(case.file).variant_of(case.variant);
    }
    if photofinish_bench::is_worker() {
        suite.serve()?;
        return Ok(ExitCode::SUCCESS);
    }

    let results = measure(args, &suite, &families);
    print(&match args.format {
        Format::Json => format!("{}\n", output::to_json(&results, gpu.as_deref())),
        format => output::to_text(&results, gpu.as_deref(), format == Format::Markdown),
    })?;
    let is_error = |result: &&CaseResult| match result.outcome {
        Ok(_) => false,
        Err(Stop::Skipped(_)) => must_use_gpu,
        Err(Stop::Failed(_)) => true,
    };
    match results.iter().filter(is_error).count() {
        0 => Ok(ExitCode::SUCCESS),
        count => bail!("{count} of {} cases gave no result", results.len()),
    }
}

/// `families` has an entry for each benchmark.
fn measure(args: &Args, suite: &Suite, families: &[Family]) -> Vec<CaseResult> {
    // The progress bar is drawn only between cases, and only on a terminal.
    let style = ProgressStyle::with_template("{elapsed:>3} [{bar:24}] {pos}/{len} {wide_msg}")
        .unwrap_or_else(|_| ProgressStyle::default_bar());
    let bar = ProgressBar::new(families.len() as u64)
        .with_style(style.progress_chars("=> "))
        .with_finish(ProgressFinish::AndClear);
    let mut results = Vec::new();
    for group in suite.groups() {
        let family = families[results.len()];
        bar.set_position(results.len() as u64);
        bar.set_message(group[0].name().to_owned());
        let default = if family == Family::Operators { OPERATOR_SAMPLING } else { Sampling::default() };
        let sampling = Sampling {
            warm_up: args.warmup.unwrap_or(default.warm_up),
            runs: args.runs.unwrap_or(default.runs),
            time_limit: default.time_limit.filter(|_| args.runs.is_none()),
        };
        let outcomes = group.iter().zip(Benchmark::measure_together(group, sampling));
        results.extend(outcomes.map(|(benchmark, outcome)| CaseResult {
            name: benchmark.name().to_owned(),
            family,
            outcome,
        }));
    }
    results
}

/// Ignores a broken pipe, so that piping the output into `head` is not an error.
fn print(text: &str) -> std::io::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
