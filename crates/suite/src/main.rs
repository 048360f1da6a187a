//! `photofinish-suite`: the built-in workloads, stand-alone or as a `native` harness.

use std::io::{ErrorKind, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{anyhow, ensure};
use clap::Parser;
use photofinish_bench::{Sampling, Stop, Suite};
use photofinish_core::config::Filter;
use photofinish_suite::case::{Case, Family};
use photofinish_suite::results::{self, CaseResult};
use photofinish_suite::{cases_file, compressors, indexing, memory};

/// Benchmarks of compressors and chunked arrays. Photofinish can also run it, as a native harness.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The family to run [default: all]
    family: Option<Family>,
    /// Run only the cases whose names match
    #[arg(long, value_name = "REGEX")]
    filter: Option<Filter>,
    /// A TOML file that adds or changes cases
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
    /// Print the cases' names, and run nothing
    #[arg(long)]
    list: bool,
    #[arg(long, value_enum, default_value_t = Format::Table)]
    format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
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
    let cases = select(args)?;
    if args.list {
        print(&cases.iter().map(|case| format!("{}\n", case.name)).collect::<String>())?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut suite = Suite::new();
    for case in cases {
        memory::ensure_available(case.memory).map_err(|reason| anyhow!("{}: {reason}", case.name))?;
        suite.add(case.name, case.body).defined_in(case.file);
    }
    if photofinish_bench::is_worker() {
        suite.serve()?;
        return Ok(ExitCode::SUCCESS);
    }
    let results: Vec<CaseResult> = (suite.benchmarks().iter())
        .map(|benchmark| CaseResult {
            name: benchmark.name().to_owned(),
            outcome: benchmark.measure(Sampling::default()),
        })
        .collect();
    print(&match args.format {
        Format::Table => results::to_table(&results).to_terminal(),
        Format::Markdown => results::to_table(&results).to_markdown(),
        Format::Json => format!("{}\n", results::to_json(&results)),
    })?;
    let has_failure = results.iter().any(|result| matches!(result.outcome, Err(Stop::Failed(_))));
    Ok(if has_failure { ExitCode::from(2) } else { ExitCode::SUCCESS })
}

fn select(args: &Args) -> anyhow::Result<Vec<Case>> {
    let mut cases = Vec::new();
    for family in [compressors::built_in(), indexing::built_in()] {
        cases.extend(family.map_err(anyhow::Error::msg)?);
    }
    if let Some(path) = &args.cases {
        cases_file::apply(path, &mut cases)?;
    }
    cases.retain(|case| {
        args.family.is_none_or(|family| family == case.family)
            && args.filter.as_ref().is_none_or(|filter| filter.matches(&case.name))
    });
    ensure!(!cases.is_empty(), "no case is selected; `photofinish-suite --list` shows them all");
    Ok(cases)
}

/// A reader that has gone, as `head` does, is no error.
fn print(text: &str) -> std::io::Result<()> {
    match std::io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => written,
    }
}
