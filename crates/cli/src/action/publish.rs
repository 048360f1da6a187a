//! The Action's last step: tells GitHub and the server of the result, and fails by the gate.

use std::path::PathBuf;
use std::process::ExitCode;

use photofinish_core::comparison::{Comparison, Gate};
use photofinish_core::config::{Commenting, Label};
use photofinish_core::report::{self, escape_markdown};
use photofinish_core::saved::{MeasuredSuite, SavedComparison};
use photofinish_core::text;
use photofinish_github::{ApiError, MAX_TEXT_BYTES};
use url::Url;

use super::comment::OwnComment;
use super::results::{self, REPORT_FILE, SAVED_FILE};
use super::workflow;
use crate::output::{describe, print};
use crate::remote::upload::event::{self, Event};
use crate::remote::upload::{origin, paired, sending};
use crate::settings::environment::variable;

/// GitHub drops a step's summary if it is larger than 1 MiB.
const MAX_SUMMARY_BYTES: usize = 1_000_000;
/// Room for the comment's title, and for its marker, which holds the title too.
const TITLE_BYTES: usize = 4000;

#[derive(clap::Args)]
pub struct Args {
    /// The directory that `measure` or `merge` has filled
    results: PathBuf,
    /// What tells this use of the Action from the repository's others
    #[arg(long)]
    name: Option<Label>,
    /// The one suite that was measured
    #[arg(long, value_name = "S")]
    suite: Option<Label>,
    /// Where the HTML report can be had
    #[arg(long, value_name = "URL")]
    report_url: Option<Url>,
    /// The name under which a server keeps the results [default: the runner's OS and architecture]
    #[arg(long, value_name = "T")]
    testbed: Option<Label>,
}

pub async fn run(args: Args) -> anyhow::Result<ExitCode> {
    let event = event::read().ok().flatten();
    match results::read(&args.results) {
        Ok(saved) => publish(&args, event.as_ref(), saved).await,
        Err(cause) => {
            let text =
                format!("### {}\n\n{}\n", Gate::NotMeasured.title(), escape_markdown(&text::shorten(&cause, 2000)));
            workflow::add_to_summary(&args.with_title(&text))?;
            workflow::set_output("gate", Gate::NotMeasured.name())?;
            workflow::say("error", &cause)?;
            // An earlier push's verdict must not stand as if it were this one's.
            comment(&args, event.as_ref(), &text, false).await?;
            Ok(Gate::NotMeasured.exit_code().into())
        }
    }
}

async fn publish(args: &Args, event: Option<&Event>, saved: SavedComparison) -> anyhow::Result<ExitCode> {
    let (comparison, code) = (&saved.comparison, saved.exit_code());
    let paused = workflow::pause_commands()?;
    eprintln!("{}", report::terminal(comparison));
    drop(paused);
    workflow::set_output("gate", comparison.gate.name())?;
    workflow::set_output("headline", &comparison.headline)?;
    for (output, file) in [("json", SAVED_FILE), ("html", REPORT_FILE)] {
        workflow::set_output(output, &args.results.join(file).to_string_lossy())?;
    }
    let is_waived = code != 0 && saved.github.advisory;
    if code != 0 {
        workflow::say(
            if is_waived { "warning" } else { "error" },
            &format!("{}: {}", comparison.title(), comparison.headline),
        )?;
    }
    // The job that merges the shards says it all, once.
    if saved.shard().is_none() {
        let server_page = upload(args, comparison, saved.measured).await?;
        let footer = footer(
            comparison,
            event,
            is_waived,
            [("HTML report", &args.report_url), ("Details and trends", &server_page)],
        );
        let markdown = |limit: usize| report::markdown_within(comparison, limit.saturating_sub(footer.len())) + &footer;
        workflow::add_to_summary(&args.with_title(&markdown(MAX_SUMMARY_BYTES)))?;
        report::annotations(comparison).iter().try_for_each(workflow::annotate)?;
        if saved.github.comment != Commenting::Never {
            let may_post = saved.github.comment.posts(comparison.is_news());
            comment(args, event, &markdown(MAX_TEXT_BYTES - TITLE_BYTES), may_post).await?;
        }
    }
    Ok(if is_waived { ExitCode::SUCCESS } else { code.into() })
}

impl Args {
    /// What tells this step's comment from those of the repository's other jobs. It may be empty.
    fn title(&self) -> String {
        [&self.name, &self.suite].into_iter().flatten().map(Label::as_str).collect::<Vec<_>>().join(", ")
    }

    fn with_title(&self, markdown: &str) -> String {
        match self.title().as_str() {
            "" => markdown.to_owned(),
            title => format!("Benchmarks: {}\n\n{markdown}", escape_markdown(title)),
        }
    }
}

fn footer(comparison: &Comparison, event: Option<&Event>, is_waived: bool, links: [(&str, &Option<Url>); 2]) -> String {
    let links: Vec<String> =
        links.iter().filter_map(|(text, url)| Some(format!("[{text}](<{}>)", url.as_ref()?))).collect();
    let parts = [
        is_waived.then(|| report::ADVISORY_REMARK.to_owned()),
        (!links.is_empty()).then(|| links.join(" · ")),
        Some(report::recipe(comparison, event.is_some_and(|event| event.is_from_a_fork))),
    ];
    parts.into_iter().flatten().map(|part| format!("\n{part}\n")).collect()
}

/// A comment that cannot be written changes nothing about the verdict, so it never fails the step.
async fn comment(args: &Args, event: Option<&Event>, text: &str, may_post: bool) -> anyhow::Result<()> {
    let Some(event) = event else { return Ok(()) };
    let Some(pull) = &event.pull_request else { return Ok(()) };
    let own = OwnComment {
        repository: &origin::repository(None)?,
        pull_request: pull.number,
        head: &event.commit,
        name: &args.title(),
    };
    match own.update(&args.with_title(text), may_post).await {
        Ok(()) => Ok(()),
        Err(ApiError::Forbidden(_) | ApiError::Missing) if event.is_from_a_fork => {
            print("A fork's token cannot comment, so the result is in the job's summary alone.")
        }
        Err(ApiError::Forbidden(_) | ApiError::Missing) => {
            workflow::say("notice", "There is no comment, since the job lacks the permission `pull-requests: write`.")
        }
        Err(error) => workflow::say("warning", &format!("The comment is not up to date: {error}")),
    }
}

/// Returns the comparison's page on the server, if one is named. A server that is down must not block a merge.
async fn upload(args: &Args, comparison: &Comparison, mut measured: Vec<MeasuredSuite>) -> anyhow::Result<Option<Url>> {
    if variable("PHOTOFINISH_URL").is_none() {
        return Ok(None);
    }
    if !sending::has_credentials() {
        let cause = "The results are not sent to the server, since the job has neither a `token` nor the permission \
                     `id-token: write`. A fork's pull request gets neither.";
        return workflow::say("notice", cause).map(|()| None);
    }
    if let Some(name) = &args.name {
        for suite in &mut measured {
            suite.plan.name = text::shorten(&format!("{name}/{}", suite.plan.name), 100);
        }
    }
    let repository = origin::repository(None)?;
    match paired::send(comparison, measured, &repository, origin::Flags::default(), args.testbed.clone()).await {
        Ok(uploaded) => Ok(uploaded.url.parse().ok()),
        Err(error) => workflow::say("warning", &format!("The server has not stored the results: {}", describe(&error)))
            .map(|()| None),
    }
}
