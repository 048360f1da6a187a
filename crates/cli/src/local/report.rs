//! `photofinish report`: shows a saved comparison again, or judges its shards as a whole.

use std::fs::File;
use std::io::{BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use photofinish_core::api::MAX_UPLOAD_BYTES;
use photofinish_core::saved::SavedComparison;
use photofinish_core::text;

use crate::output::{ComparisonFormat, print_comparison};

const MAX_FILE_BYTES: usize = 4 * MAX_UPLOAD_BYTES;

#[derive(clap::Args)]
pub struct Args {
    /// What `compare --save` wrote, or `compare --format json` printed. Several files are the shards of one comparison
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[arg(long, value_enum, default_value_t = ComparisonFormat::Table)]
    format: ComparisonFormat,
    /// Write the merged comparison to this file
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
}

pub fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let saved = read_and_merge(&args.files)?;
    args.save.iter().try_for_each(|path| save(&saved, path))?;
    print_comparison(&saved, args.format)
}

pub fn read_and_merge(paths: &[PathBuf]) -> anyhow::Result<SavedComparison> {
    Ok(SavedComparison::merge(paths.iter().map(|path| read(path)).collect::<anyhow::Result<_>>()?)?)
}

pub fn read(path: &Path) -> anyhow::Result<SavedComparison> {
    let read = || {
        let mut bytes = Vec::new();
        File::open(path)?.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() <= MAX_FILE_BYTES, "the limit is {} MiB", MAX_FILE_BYTES >> 20);
        let json = text::decode(&bytes).map_err(|line| anyhow!("line {line} is not UTF-8"))?;
        let saved: SavedComparison = serde_json::from_str(&json).context("it is not the JSON of a comparison")?;
        saved.measured.iter().try_for_each(|suite| suite.check()).map_err(anyhow::Error::msg)?;
        Ok(saved)
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// Refuses a wrong path now, and not after minutes of measuring.
pub fn check_destination(path: &Path) -> anyhow::Result<()> {
    let has_a_place = std::path::absolute(path)?.parent().is_some_and(|directory| directory.is_dir());
    ensure!(has_a_place && !path.is_dir(), "--save: {} is not a file in a directory that exists", path.display());
    Ok(())
}

pub fn save(saved: &SavedComparison, path: &Path) -> anyhow::Result<()> {
    let write = || {
        let mut file = BufWriter::new(File::create(path)?);
        serde_json::to_writer(&mut file, saved)?;
        writeln!(file).and_then(|()| file.flush())
    };
    write().with_context(|| format!("cannot write {}", path.display()))
}
