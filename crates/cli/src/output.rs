//! Prints results on standard output, and words errors for the terminal.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use photofinish_core::report::{self, Annotation};
use photofinish_core::saved::SavedComparison;
use photofinish_core::text;
use serde_json::json;
use sha2::{Digest, Sha256};

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum ComparisonFormat {
    Table,
    Json,
    Markdown,
    Html,
    CodeQuality,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum PlainFormat {
    Table,
    Json,
}

/// Prints the comparison, and returns the gate's exit code.
pub fn print_comparison(saved: &SavedComparison, format: ComparisonFormat) -> anyhow::Result<ExitCode> {
    let comparison = &saved.comparison;
    match format {
        ComparisonFormat::Table => print(&report::terminal(comparison))?,
        ComparisonFormat::Markdown => print(&report::markdown(comparison))?,
        ComparisonFormat::Json => print_json(comparison)?,
        ComparisonFormat::Html => print(&photofinish_server::html_report(saved)?)?,
        ComparisonFormat::CodeQuality => {
            print_json(&report::annotations(comparison).iter().map(code_quality_finding).collect::<Vec<_>>())?;
        }
    }
    // The other formats are for a file, so the person at the terminal is told the verdict.
    if !matches!(format, ComparisonFormat::Table | ComparisonFormat::Markdown) {
        let _ = writeln!(io::stderr(), "{}: {}", comparison.gate.title(), text::single_line(&comparison.headline));
    }
    Ok(saved.exit_code().into())
}

/// An entry of a Code Quality report, which GitLab shows in a merge request.
fn code_quality_finding(Annotation { path, line, title, message }: &Annotation) -> serde_json::Value {
    json!({
        "check_name": "photofinish",
        "description": format!("{title}. {message}"),
        "fingerprint": hex::encode(Sha256::digest(format!("{path}:{line}:{title}"))),
        "severity": "major",
        "location": {"path": path, "lines": {"begin": line}},
    })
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
