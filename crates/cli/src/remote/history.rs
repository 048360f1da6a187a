//! `photofinish import` and `photofinish export`: a repository's whole history, in and out.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use anyhow::Context;
use photofinish_client::Client;
use photofinish_core::api::{Imported, MAX_UPLOAD_BYTES, Runs};
use photofinish_core::config::Label;
use photofinish_core::model::archive::StoredRun;
use photofinish_core::model::{Better, RepoName, Testbed};
use photofinish_core::text;
use photofinish_formats::history::{self, CsvWriter, Defaults, JsonLinesWriter};

use super::connection::{CONNECTION_HELP, connect_as_admin};
use super::upload::origin;
use crate::output::{ignore_broken_pipe, print};

/// An import is split into requests of about this size, since the server stores each in one transaction.
const BYTES_A_REQUEST: usize = 4 << 20;

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct ImportArgs {
    /// github-action-benchmark's data.js, asv's results directory, or an export
    source: PathBuf,
    /// [default: the checkout's, on GitHub]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<RepoName>,
    /// Put every run on this testbed, which may be a runner's, as the pages name it [default: the source's own, else Linux-X64, as on GitHub's runners]
    #[arg(long, value_name = "T")]
    testbed: Option<Label>,
    /// Put every run in this suite [default: the source's own]
    #[arg(long, value_name = "S")]
    suite: Option<Label>,
    /// Which way is better, for metrics whose unit does not tell [default: lower]
    #[arg(long, value_name = "lower|higher")]
    better: Option<Better>,
}

#[derive(clap::Args)]
#[command(after_help = CONNECTION_HELP)]
pub struct ExportArgs {
    /// [default: the checkout's, on GitHub]
    #[arg(long, value_name = "OWNER/NAME")]
    repo: Option<RepoName>,
    #[arg(long, value_enum, default_value_t = Format::Jsonl)]
    format: Format,
    /// Write here, once all has arrived [default: standard output]
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// Everything; `import` reads it back
    Jsonl,
    /// A line for each value, with no samples
    Csv,
}

pub async fn import(args: ImportArgs) -> anyhow::Result<()> {
    let (repository, client) = (origin::repository(args.repo)?, connect_as_admin()?);
    let mut history = history::read(&args.source, &Defaults { testbed: "Linux-X64".to_owned(), better: args.better })?;
    history.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));

    // Every run is checked before any is sent, so that a bad file imports nothing.
    let (mut requests, mut size) = (Vec::<Vec<StoredRun>>::new(), 0);
    let mut streams = BTreeMap::<_, Vec<_>>::new();
    let mut keys = HashSet::new();
    for mut run in history.runs.drain(..) {
        run.testbed = args.testbed.as_ref().map_or(run.testbed, |name| Testbed::shown_as(name.as_str()));
        run.suite = args.suite.as_ref().map_or(run.suite, Label::to_string);
        let stream = (run.suite.clone(), run.testbed.to_string());
        // The server would replace a run by a later one with the same key, so repeated keys are numbered.
        let own_key = run.key.clone();
        for number in 2.. {
            if keys.insert((stream.clone(), run.commit.clone(), run.pull_request, run.key.clone())) {
                break;
            }
            run.key = format!("{own_key} #{number}");
        }
        let bytes = serde_json::to_vec(&run)?.len();
        let refuse = |cause: String| anyhow::anyhow!("{}, commit {}: {cause}", args.source.display(), run.commit);
        run.check().map_err(refuse)?;
        if bytes >= MAX_UPLOAD_BYTES - 100 {
            return Err(refuse(format!("the limit is {} MiB a run", MAX_UPLOAD_BYTES >> 20)));
        }
        streams.entry(stream).or_default().push(run.commit.clone());
        match requests.last_mut().filter(|_| size + bytes <= BYTES_A_REQUEST) {
            Some(request) => request.push(run),
            None => {
                requests.push(vec![run]);
                size = 0;
            }
        }
        size += bytes;
    }

    let mut all = Imported::default();
    for runs in requests {
        let stopped = || format!("stopped after {} runs; importing again is safe", all.added + all.known);
        let imported = client.import(&repository, &Runs { runs, next: None }).await.with_context(stopped)?;
        (all.added, all.known) = (all.added + imported.added, all.known + imported.known);
    }
    let mut report =
        format!("Imported {} into {repository}; {} were there already.\n", text::count(all.added, "run"), all.known);
    for ((suite, testbed), commits) in &streams {
        report += &format!("Suite {suite:?} on testbed {testbed:?}: {}", text::count(commits.len(), "run"));
        if let [first, .., last] = &commits[..] {
            report += &format!(", {}/repos/{repository}/compare/{}...{}", client.url(), first.short(), last.short());
        }
        report.push('\n');
    }
    print(&report)
}

pub async fn export(args: ExportArgs) -> anyhow::Result<()> {
    let (repository, client) = (origin::repository(args.repo)?, connect_as_admin()?);
    let Some(path) = args.output else {
        return ignore_broken_pipe(write(&client, &repository, args.format, BufWriter::new(io::stdout())).await?);
    };
    // The export goes to a temporary file first, so that a failure leaves an earlier export intact.
    let cannot = || format!("cannot write {}", path.display());
    let directory = std::path::absolute(&path).with_context(cannot)?.parent().map(PathBuf::from).unwrap_or_default();
    let unfinished = tempfile::NamedTempFile::new_in(directory).with_context(cannot)?;
    write(&client, &repository, args.format, BufWriter::new(unfinished.as_file())).await?.with_context(cannot)?;
    unfinished.persist(&path).map(drop).with_context(cannot)
}

/// The outer error is from the server, and the inner one from writing to `out`.
async fn write(
    client: &Client,
    repository: &RepoName,
    format: Format,
    out: impl Write,
) -> anyhow::Result<io::Result<()>> {
    enum Writer<W: Write> {
        Lines(JsonLinesWriter<W>),
        Csv(Box<CsvWriter<W>>),
    }
    let mut page = client.export(repository, 0).await?;
    let mut writer = match format {
        Format::Jsonl => Writer::Lines(JsonLinesWriter::new(out)?),
        Format::Csv => Writer::Csv(Box::new(CsvWriter::new(out)?)),
    };
    while let Some(after) = page.next {
        let written = page.runs.iter().try_for_each(|run| match &mut writer {
            Writer::Lines(writer) => writer.write(run),
            Writer::Csv(writer) => writer.write(run),
        });
        if written.is_err() {
            return Ok(written);
        }
        page = client.export(repository, after).await?;
    }
    Ok(match writer {
        Writer::Lines(writer) => writer.finish(),
        Writer::Csv(writer) => writer.finish(),
    })
}
