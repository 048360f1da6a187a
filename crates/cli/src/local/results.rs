//! `photofinish parse` and `photofinish diff`: a harness's output, with no server and no git.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use photofinish_core::comparison::{Comparison, Revision};
use photofinish_core::config::{Policy, Threshold};
use photofinish_core::judge::Unpaired;
use photofinish_core::model::{Better, Run};
use photofinish_core::{report, text};
use photofinish_formats::{FormatName, Options, Parsed};
use sha2::{Digest, Sha256};

use crate::output::{ComparisonFormat, PlainFormat, print, print_comparison, print_json};

#[derive(clap::Args)]
pub struct Reading {
    /// The format, such as go or jmh [default: recognised from the content]
    #[arg(long, value_name = "FORMAT")]
    from: Option<FormatName>,
    /// Which way is better, for metrics whose unit does not tell [default: lower]
    #[arg(long, value_name = "lower|higher")]
    better: Option<Better>,
}

impl Reading {
    /// Reads a result file, and prints the reader's warnings on standard error.
    pub fn read(&self, path: &Path) -> anyhow::Result<Parsed> {
        let parsed =
            photofinish_formats::read_path(path, Options { format: self.from, better: self.better, go_procs: None })?;
        for warning in &parsed.warnings {
            eprintln!("warning: {}: {warning}", text::single_line(&path.display().to_string()));
        }
        Ok(parsed)
    }
}

#[derive(clap::Args)]
pub struct ParseArgs {
    /// A harness's output, criterion's directory, or - for standard input
    file: PathBuf,
    #[command(flatten)]
    reading: Reading,
    #[arg(long, value_enum, default_value_t = PlainFormat::Table)]
    format: PlainFormat,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    /// The results to compare against
    base_file: PathBuf,
    /// The results to judge
    head_file: PathBuf,
    /// The smallest change that counts
    #[arg(long, value_name = "PERCENT", default_value_t)]
    threshold: Threshold,
    #[command(flatten)]
    reading: Reading,
    #[arg(long, value_enum, default_value_t = ComparisonFormat::Table)]
    format: ComparisonFormat,
}

pub fn parse(args: &ParseArgs) -> anyhow::Result<()> {
    let Parsed { formats, results, .. } = args.reading.read(&args.file)?;
    match args.format {
        PlainFormat::Json => print_json(&results),
        PlainFormat::Table => {
            let count = text::count(results.benchmarks.len(), "benchmark");
            print(&format!("{}\n{count}, read as {}", report::results(&results), formats.join(" and ")))
        }
    }
}

pub fn diff(args: &DiffArgs) -> anyhow::Result<ExitCode> {
    // A file has no commit id, so a digest of its results stands in for one.
    let side = |path: &Path| -> anyhow::Result<(Revision, Run, &'static str)> {
        let Parsed { formats, results, .. } = args.reading.read(path)?;
        let mut digest = Sha256::new();
        serde_json::to_writer(&mut digest, &results)?;
        let revision = Revision::new(hex::encode(digest.finalize()).parse()?, Some(path.display().to_string()));
        Ok((revision, results.into_run(), formats.first().copied().unwrap_or_default()))
    };
    let ((base, base_run, _), (head, head_run, suite)) = (side(&args.base_file)?, side(&args.head_file)?);
    let judge = Unpaired { suite, testbed: None, threshold: args.threshold, policy: &Policy::default(), history: None };
    let verdict = judge.judge(Some(&base_run), &head_run);
    print_comparison(&Comparison::new(base, head, args.threshold, vec![verdict]).into(), args.format)
}
