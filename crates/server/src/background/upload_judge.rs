//! Finds the base of each suite that a comparison's head has uploaded, and judges it.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::comparison::SuiteVerdict;
use photofinish_core::config::Config;
use photofinish_core::ids::{Commit, Sha};
use photofinish_core::plan::SideConfig;
use photofinish_core::{judge, text};
use photofinish_git::{GitError, Mirror};
use photofinish_store::{JudgedUploads, Source, StoreError, Stream, Subject, Task};

use super::planner::{self, MOST_ANCESTORS_SEARCHED, MOST_COMMITS_LISTED};
use super::{Next, back_off};
use crate::{App, git, unpaired};

/// After these, the uploads are judged without git.
const MOST_ATTEMPTS: i32 = 3;
/// The verdict is renewed if git answers within these, which take about an hour.
const MOST_LATER_ATTEMPTS: i32 = 14;
const MOST_AWAITED: usize = 200;

/// What git knows of the head.
#[derive(Default)]
struct Lineage {
    /// The commit that it should be compared with, and then that one's ancestors.
    bases: Vec<Sha>,
    commits: Vec<Commit>,
    config: Option<Config>,
    /// The base branch's present one.
    config_of_tip: SideConfig,
    wants_runner: bool,
    /// Why git could not tell.
    doubt: Option<String>,
}

pub(super) async fn judge(app: &App, task: &Task) -> Result<Next, StoreError> {
    let subject = Arc::new(app.store.subject(task.comparison()).await?);
    let last_upload = app.store.last_upload(subject.repository).await?;
    let source = subject.pull_request.map_or(Source::Branches, Source::PullRequest);
    let streams = app.store.uploaded_streams(subject.repository, &subject.head, source).await?;
    if streams.is_empty() {
        return Ok(Next::Done);
    }
    let asked = Arc::clone(&subject);
    let traced = git::consult(app, subject.repository, move |mirror| trace(mirror, &asked));
    let mut trouble = None;
    let lineage = match traced.await {
        Ok(lineage) => lineage,
        Err(error) if task.attempts < MOST_ATTEMPTS && !matches!(error, GitError::MissingCommit { .. }) => {
            return Ok(Next::Retry { delay: back_off(task, Duration::from_secs(4)), error: error.to_string() });
        }
        Err(error) => {
            // The cause names the clone URL, so it goes to the log alone.
            tracing::warn!(%error, head = %subject.head, "uploads are judged without git");
            let may_pass = !matches!(error, GitError::MissingCommit { .. }) && task.attempts < MOST_LATER_ATTEMPTS;
            trouble = may_pass.then(|| error.to_string());
            let config = planner::fallback_config(&subject).and_then(Result::ok);
            Lineage {
                bases: subject.base_hint.iter().chain(&subject.previous).take(1).cloned().collect(),
                // Unknown, so a fork's uploads do not end the wait for approval.
                wants_runner: true,
                config,
                doubt: Some("The server could not find this commit in git, so it read no config there.".to_owned()),
                ..Lineage::default()
            }
        }
    };

    let mut judged = JudgedUploads {
        base: lineage.bases.first().unwrap_or(&subject.head).clone(),
        threshold: lineage.config.as_ref().map(|config| config.threshold).unwrap_or_default(),
        github: planner::github_rules(
            lineage.config_of_tip.clone(),
            lineage.config.as_ref().map(|config| &config.github),
        ),
        commits: lineage.commits.clone(),
        awaited: Vec::new(),
        wants_runner: lineage.wants_runner,
        suites: Vec::new(),
        last_upload,
    };
    let mut bases = Vec::new();
    for stream in &streams {
        let place = app.store.first_uploaded(stream, &lineage.bases).await?;
        let awaited = place.map_or(MOST_AWAITED, |place| place + 1).min(MOST_AWAITED).max(judged.awaited.len());
        judged.awaited = lineage.bases.iter().take(awaited).cloned().collect();
        if let Some((verdict, base)) = judge_stream(app, &subject, &lineage, stream, source, place).await? {
            judged.suites.push(verdict);
            bases.extend(base);
        }
    }
    // A misnamed testbed, or a base branch that uploads nothing, must not pass every pull request.
    if bases.is_empty() && subject.pull_request.is_some() {
        let reason = "there is no base to compare with; upload the base branch's results too";
        judged.suites.iter_mut().for_each(|suite| suite.leave_unmeasured(reason));
    }
    judged.base = bases.into_iter().next().unwrap_or(judged.base);
    judged.awaited.push(judged.base.clone());
    if subject.pull_request.is_some() {
        judged.suites.extend(missing_suites(app, &subject, &lineage, &streams, &judged.base).await?);
    }
    app.store.save_upload_verdicts(subject.repository, task.comparison(), &judged).await?;
    Ok(trouble.map_or(Next::Done, |error| Next::Retry { delay: back_off(task, Duration::from_secs(600)), error }))
}

/// What a pull request must bring before it can pass.
async fn missing_suites(
    app: &App,
    subject: &Subject,
    lineage: &Lineage,
    streams: &[Stream],
    base: &Sha,
) -> Result<Vec<SuiteVerdict>, StoreError> {
    let mut missing = Vec::new();
    let of_base = app.store.uploaded_streams(subject.repository, base, Source::Branches).await?;
    for stream in of_base.iter().filter(|stream| !streams.contains(stream)) {
        // Such as a nightly suite. It is named, and only the config can make the gate wait for it.
        missing.push(judge::missing(
            &stream.suite,
            true,
            &format!("base has an upload from {}, and head none so far", stream.testbed),
        ));
    }
    let Some(config) = &lineage.config else { return Ok(missing) };
    for suite in config.uploaded_suites() {
        missing.iter_mut().filter(|known| known.summary.name == suite).for_each(|known| known.summary.optional = false);
        if streams.iter().chain(&of_base).all(|stream| stream.suite != suite) {
            missing.push(judge::missing(suite, false, "it has not been uploaded so far"));
        }
    }
    for suite in config.suites.iter().filter(|_| subject.from_upload) {
        missing.push(judge::missing(
            suite.name(),
            suite.optional,
            "it needs a runner, and no webhook has asked for one",
        ));
    }
    Ok(missing)
}

/// Also returns the commit that it was compared with.
async fn judge_stream(
    app: &App,
    subject: &Subject,
    lineage: &Lineage,
    stream: &Stream,
    source: Source,
    place: Option<usize>,
) -> Result<Option<(SuiteVerdict, Option<Sha>)>, StoreError> {
    let Some(head) = app.store.uploaded(stream, &subject.head, source).await? else { return Ok(None) };
    let wanted = if subject.pull_request.is_some() { "merge base" } else { "parent" };
    let (commit, why) = match (place, &lineage.doubt) {
        (Some(0), None) => (lineage.bases.first().cloned(), format!("the {wanted}")),
        (Some(0), Some(_)) => (lineage.bases.first().cloned(), "which was given as its base".to_owned()),
        (Some(place), _) => {
            let (exact, distance) = (lineage.bases[0].short(), text::count(place, "commit"));
            (
                Some(lineage.bases[place].clone()),
                format!("the nearest measured ancestor, {distance} before the {wanted} {exact}"),
            )
        }
        (None, Some(_)) => {
            let before = app.store.uploaded_before(stream, &head, subject.base_branch.as_deref()).await?;
            (before, "the last upload before it".to_owned())
        }
        (None, None) => (None, String::new()),
    };
    let base = match &commit {
        Some(commit) => app.store.uploaded(stream, commit, Source::Branches).await?,
        None => None,
    };
    let threshold = lineage.config.as_ref().map(|config| config.threshold).unwrap_or_default();
    let policy = lineage.config.as_ref().map(|config| config.policy_of_upload(&stream.suite)).unwrap_or_default();
    let mut verdict = unpaired::judge(&app.store, stream, (base.as_ref(), &head), threshold, &policy).await?;
    let first = match &base {
        Some(base) => format!("Uploaded from {}, and compared with {}, {why}.", stream.testbed, base.commit.short()),
        None => format!("Uploaded from {}. No earlier commit has this suite on that testbed.", stream.testbed),
    };
    verdict.summary.remarks.insert(0, first);
    verdict.summary.remarks.extend(lineage.doubt.clone());
    Ok(Some((verdict, base.map(|base| base.commit))))
}

fn trace(mirror: &Mirror, subject: &Subject) -> Result<Lineage, GitError> {
    mirror.update()?;
    mirror.ensure(&subject.head, subject.pull_request)?;
    let base = match subject.pull_request {
        Some(_) => planner::merge_base(mirror, subject)?,
        None => mirror.ancestors(&subject.head, 1)?.pop(),
    };
    let config_at = |commit| Ok::<_, GitError>(mirror.config_at(commit)?.or_else(|| planner::fallback_config(subject)));
    let of_head = config_at(&subject.head)?;
    let config_of_tip = planner::config_at_tip(mirror, subject, &planner::fallback_config(subject))?;
    let Some(base) = base else {
        let config = of_head.and_then(Result::ok);
        return Ok(Lineage {
            wants_runner: config.as_ref().is_some_and(|config| !config.suites.is_empty()),
            config,
            config_of_tip,
            ..Lineage::default()
        });
    };
    let configs = [config_at(&base)?, of_head];
    Ok(Lineage {
        commits: mirror.commits_between(&base, &subject.head, MOST_COMMITS_LISTED)?,
        wants_runner: configs
            .iter()
            .flatten()
            .any(|config| !config.as_ref().is_ok_and(|config| config.suites.is_empty())),
        // Base's alone, so that a pull request cannot loosen its own gate.
        config: configs.into_iter().next().flatten().and_then(Result::ok),
        bases: [vec![base.clone()], mirror.ancestors(&base, MOST_ANCESTORS_SEARCHED)?].concat(),
        config_of_tip,
        doubt: None,
    })
}
