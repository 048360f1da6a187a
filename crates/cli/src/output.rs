//! Prints results on standard output, and words errors for the terminal.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use photofinish_core::comparison::Comparison;
use photofinish_core::report;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ComparisonFormat {
    Table,
    Json,
    Markdown,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PlainFormat {
    Table,
    Json,
}

/// Prints the comparison, and returns the gate's exit code.
pub fn print_comparison(comparison: &Comparison, format: ComparisonFormat) -> anyhow::Result<ExitCode> {
    match format {
        ComparisonFormat::Table => print(&report::terminal(comparison))?,
        ComparisonFormat::Markdown => print(&report::markdown(comparison))?,
        ComparisonFormat::Json => {
            print_json(comparison)?;
            let _ = writeln!(io::stderr(), "{}: {}", comparison.gate.title(), comparison.headline);
        }
    }
    Ok(comparison.gate.exit_code().into())
}

pub fn print(text: &str) -> anyhow::Result<()> {
    ignore_broken_pipe(writeln!(io::stdout(), "{}", text.trim_end()))
}

/// Streams the JSON, since it can be hundreds of megabytes.
pub fn print_json(value: &impl serde::Serialize) -> anyhow::Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let written = serde_json::to_writer_pretty(&mut out, value).map_err(io::Error::from);
    ignore_broken_pipe(written.and_then(|()| writeln!(out)).and_then(|()| out.flush()))
}

/// Ignores a broken pipe, so that piping the output into `head` is not an error.
pub fn ignore_broken_pipe(written: io::Result<()>) -> anyhow::Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => anyhow::bail!("cannot write the output: {error}"),
        _ => Ok(()),
    }
}

/// The error and its causes on one line, without any cause that an earlier message already quotes.
pub(crate) fn describe(error: &anyhow::Error) -> String {
    let mut message = error.to_string();
    for cause in error.chain().skip(1).map(ToString::to_string) {
        if !message.contains(&cause) {
            message = format!("{message}: {cause}");
        }
    }
    message
}
