//! Finds the base of each suite that a comparison's head has uploaded, and judges it.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::comparison::SuiteVerdict;
use photofinish_core::config::{Config, TimeLimit};
use photofinish_core::gate::Gap;
use photofinish_core::ids::{Commit, Sha};
use photofinish_core::measurement::Problem;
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
    /// It has the gate's settings: the base branch's present one for a pull request, else base's.
    config: Option<Config>,
    config_of_head: Option<Config>,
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
        required_uploads: (lineage.config.is_some() || lineage.doubt.is_none()).then(|| {
            let config = lineage.config.as_ref().filter(|_| subject.pull_request.is_some());
            config.map(Config::required_uploads).unwrap_or_default()
        }),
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
            bases.extend(base.map(|base| (stream.suite.clone(), base)));
        }
    }
    if subject.pull_request.is_some() {
        let is_first_upload = !app.store.has_uploads_of_branches(subject.repository).await?;
        let has_base = |suite: &str| bases.iter().any(|(name, _)| name == suite);
        for summary in judged.suites.iter_mut().map(|verdict| &mut verdict.summary) {
            // A misnamed testbed, or a base branch that uploads nothing, must not pass every pull request.
            let is_required = wait_for(&lineage.config, &summary.name).is_some();
            let is_first =
                is_first_upload && !is_required && wait_for(&lineage.config_of_head, &summary.name).is_some();
            if !has_base(&summary.name) && !is_first && (is_required || bases.is_empty()) {
                summary.set_gaps(vec![Gap::NoUploadedBase]);
            }
        }
    }
    judged.base = bases.into_iter().next().map_or(judged.base, |(_, base)| base);
    judged.awaited.push(judged.base.clone());
    if subject.pull_request.is_some() {
        judged.suites.extend(missing_suites(app, &subject, &lineage, &streams, &judged.base).await?);
    }
    app.store.save_upload_verdicts(subject.repository, task.comparison(), judged).await?;
    Ok(trouble.map_or(Next::Done, |error| Next::Retry { delay: back_off(task, Duration::from_secs(600)), error }))
}

fn wait_for(config: &Option<Config>, suite: &str) -> Option<TimeLimit> {
    config.as_ref()?.wait_for_upload(suite)
}

/// What base has uploaded, or a runner should measure, and head lacks.
async fn missing_suites(
    app: &App,
    subject: &Subject,
    lineage: &Lineage,
    streams: &[Stream],
    base: &Sha,
) -> Result<Vec<SuiteVerdict>, StoreError> {
    let of_base = app.store.uploaded_streams(subject.repository, base, Source::Branches).await?;
    let not_uploaded =
        of_base.iter().filter(|stream| !streams.contains(stream)).map(|Stream { suite, testbed, .. }| {
            match wait_for(&lineage.config, suite) {
                Some(wait) => judge::awaited(suite, Some(testbed.to_string()), wait, subject.created_at),
                // Such as a nightly suite. It is named, and only the config can make the gate wait for it.
                None => judge::missing(
                    suite,
                    true,
                    Problem::new(format!("base has an upload from {testbed}, and head none so far")),
                ),
            }
        });
    let for_runners = lineage.config.iter().flat_map(|config| &config.suites).filter(|_| subject.from_upload);
    let not_run = for_runners.map(|suite| {
        judge::missing(
            suite.name(),
            suite.optional,
            Problem::new("it needs a runner, and no webhook has asked for one"),
        )
    });
    Ok(not_uploaded.chain(not_run).collect())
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
    let policy_of = |config: &Option<Config>| config.as_ref().map(|config| config.policy_of_upload(&stream.suite));
    let mut policy = policy_of(&lineage.config).unwrap_or_default();
    // The pull request that renames a benchmark is the one that can say so.
    policy.renamed.extend(policy_of(&lineage.config_of_head).unwrap_or_default().renamed);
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
    let config_of_head = of_head.clone().and_then(Result::ok);
    let of_tip = config_of_tip.clone().and_then(Result::ok).filter(|_| subject.pull_request.is_some());
    let Some(base) = base else {
        let config = of_tip.or(config_of_head);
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
        // Never head's, so that a pull request cannot loosen its own gate.
        config: of_tip.or(configs.into_iter().next().flatten().and_then(Result::ok)),
        config_of_head,
        bases: [vec![base.clone()], mirror.ancestors(&base, MOST_ANCESTORS_SEARCHED)?].concat(),
        config_of_tip,
        doubt: None,
    })
}
