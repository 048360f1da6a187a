//! Finds the base of each suite that a comparison's head has uploaded, and judges it.

use std::sync::Arc;
use std::time::Duration;

use photofinish_core::comparison::{Gap, Row, SuiteSummary};
use photofinish_core::config::{Config, TimeLimit};
use photofinish_core::judge::reruns;
use photofinish_core::model::{Commit, Problem, Sha};
use photofinish_core::planning::SideConfig;
use photofinish_core::{judge, text};
use photofinish_git::{GitError, Mirror};
use photofinish_store::{BATCH, ComparisonId, JudgedUploads, PlanInput, RowSorter, Source, StoreError, Stream};

use super::unpaired::SuiteJudge;
use crate::comparisons::planner::{self, MOST_ANCESTORS_SEARCHED, MOST_COMMITS_LISTED};
use crate::tasks::error::{Next, TaskError};
use crate::{App, git};

/// After this many failures of git, the uploads are judged without it.
const MOST_ATTEMPTS: i32 = 3;
/// Git is still retried up to this many attempts, about an hour, and the verdict is renewed if it answers.
const MOST_LATER_ATTEMPTS: i32 = 14;
const MOST_AWAITED: usize = 200;
const CHECK_PERIOD: Duration = Duration::from_millis(500);

/// What git knows of the head.
#[derive(Default)]
struct GitContext {
    /// The commit that head should be compared with, and then that commit's ancestors.
    bases: Vec<Sha>,
    commits: Vec<Commit>,
    /// The config that sets the gate: the base branch's present one for a pull request, else base's.
    config: Option<Config>,
    config_of_head: Option<Config>,
    /// The config at the base branch's tip.
    config_of_tip: SideConfig,
    wants_runner: bool,
    /// The remark to show if git could not be read.
    caveat: Option<String>,
}

pub(crate) async fn judge(app: &App, id: ComparisonId, attempts: i32) -> Result<Next, TaskError> {
    let input = Arc::new(app.store.plan_input(id).await?);
    let last_upload = app.store.last_upload(input.repository).await?;
    let source = input.origin.pull_request().map_or(Source::Branches, Source::PullRequest);
    let streams = app.store.uploaded_streams(input.repository, &input.head, source).await?;
    if streams.is_empty() {
        return Ok(Next::Done);
    }
    let asked = Arc::clone(&input);
    let traced = git::with_mirror(app, input.repository, move |mirror| trace(mirror, &asked));
    let mut failure = None;
    let context = match traced.await {
        Ok(context) => context,
        Err(TaskError::Git(error)) if attempts < MOST_ATTEMPTS && !matches!(error, GitError::MissingCommit { .. }) => {
            return Ok(Next::back_off(app, attempts, Duration::from_secs(4), error));
        }
        Err(TaskError::Git(error)) => {
            tracing::warn!(%error, head = %input.head, "uploads are judged without git");
            let may_pass = !matches!(error, GitError::MissingCommit { .. }) && attempts < MOST_LATER_ATTEMPTS;
            failure = may_pass.then(|| error.to_string());
            let config = input.fallback_config.clone().and_then(Result::ok);
            GitContext {
                bases: input.base_hint.iter().chain(&input.previous).take(1).cloned().collect(),
                // Without git this is unknown. `true` keeps a fork's uploads from ending the wait for approval.
                wants_runner: true,
                config,
                caveat: Some("The server could not find this commit in git, so it read no config there.".to_owned()),
                ..GitContext::default()
            }
        }
        Err(error) => return Err(error),
    };

    // Judging a large upload takes long, and is wasted once the next part has come.
    let outdated = async {
        loop {
            tokio::time::sleep(CHECK_PERIOD).await;
            if app.store.has_upload_after(input.repository, &input.head, source, last_upload).await? {
                return Ok::<_, StoreError>(());
            }
        }
    };
    let judged = tokio::select! {
        judged = judge_streams(app, id, &input, &context, (&streams, source), last_upload) => judged?,
        outdated = outdated => return Ok(outdated.map(|()| Next::After(Duration::ZERO))?),
    };
    app.store.save_upload_verdicts(input.repository, id, judged).await?;
    Ok(failure.map_or(Next::Done, |error| Next::back_off(app, attempts, Duration::from_secs(600), error)))
}

async fn judge_streams(
    app: &App,
    id: ComparisonId,
    input: &PlanInput,
    context: &GitContext,
    (streams, source): (&[Stream], Source),
    last_upload: i64,
) -> Result<JudgedUploads, StoreError> {
    let config = context.config.as_ref();
    let mut judged = JudgedUploads {
        base: context.bases.first().unwrap_or(&input.head).clone(),
        threshold: config.map(|config| config.threshold).unwrap_or_default(),
        github: planner::github_rules(context.config_of_tip.clone(), config.map(|config| &config.github)),
        required_uploads: (config.is_some() || context.caveat.is_none()).then(|| {
            config.filter(|_| input.origin.pull_request().is_some()).map(Config::required_uploads).unwrap_or_default()
        }),
        commits: context.commits.clone(),
        awaited: Vec::new(),
        wants_runner: context.wants_runner,
        suites: Vec::new(),
        rows: RowSorter::holding(BATCH),
        last_upload,
    };
    let (mut bases, mut earlier) = (Vec::new(), app.store.regressions_of_uploads(id).await?);
    for stream in streams {
        let place = app.store.first_uploaded(stream, &context.bases).await?;
        let awaited = place.map_or(MOST_AWAITED, |place| place + 1).min(MOST_AWAITED).max(judged.awaited.len());
        judged.awaited = context.bases.iter().take(awaited).cloned().collect();
        // A regression stands until a later verdict decides it, even if its row is gone.
        let index = judged.suites.len();
        let take = |mut rows: Vec<Row>| {
            reruns::keep_regressions(&stream.suite, &earlier.take_for(stream, &rows)?, &mut rows);
            judged.rows.push(index, rows)
        };
        if let Some((summary, base)) = judge_stream(app, input, context, (stream, source), place, take).await? {
            while let lost @ [_, ..] = &earlier.take_more(stream)?[..] {
                let mut rows = Vec::new();
                reruns::keep_regressions(&stream.suite, lost, &mut rows);
                judged.rows.push(index, rows)?;
            }
            judged.suites.push(summary);
            bases.extend(base.map(|base| (stream.suite.clone(), base)));
        }
    }
    if input.origin.pull_request().is_some() {
        let is_first_upload = !app.store.has_uploads_of_branches(input.repository).await?;
        let has_base = |suite: &str| bases.iter().any(|(name, _)| name == suite);
        for summary in &mut judged.suites {
            // A misnamed testbed, or a base branch that uploads nothing, must not pass every pull request.
            let is_required = wait_for(&context.config, &summary.name).is_some();
            let is_first =
                is_first_upload && !is_required && wait_for(&context.config_of_head, &summary.name).is_some();
            if !has_base(&summary.name) && !is_first && (is_required || bases.is_empty()) {
                summary.set_gaps(vec![Gap::NoUploadedBase]);
            }
        }
    }
    judged.base = bases.into_iter().next().map_or(judged.base, |(_, base)| base);
    judged.awaited.push(judged.base.clone());
    if input.origin.pull_request().is_some() {
        judged.suites.extend(missing_suites(app, id, input, context, streams, &judged.base).await?);
    }
    Ok(judged)
}

fn wait_for(config: &Option<Config>, suite: &str) -> Option<TimeLimit> {
    config.as_ref()?.wait_for_upload(suite)
}

/// The suites that head lacks: those that base has uploaded, and those that a runner should measure.
async fn missing_suites(
    app: &App,
    id: ComparisonId,
    input: &PlanInput,
    context: &GitContext,
    streams: &[Stream],
    base: &Sha,
) -> Result<Vec<SuiteSummary>, StoreError> {
    let of_base = app.store.uploaded_streams(input.repository, base, Source::Branches).await?;
    let lacking = of_base.iter().filter(|stream| !streams.contains(stream));
    let not_uploaded = lacking.map(|Stream { suite, testbed, .. }| match wait_for(&context.config, suite) {
        Some(wait) => judge::awaited(suite, Some(testbed.to_string()), wait, input.created_at),
        // A suite that is not required, such as a nightly one, is listed but does not hold up the gate.
        None => {
            let problem = Problem::new(format!("base has an upload from {testbed}, and head none so far"));
            judge::missing(suite, true, problem)
        }
    });
    let paired = app.store.suites_with_jobs(id).await?;
    let for_runners = (context.config.iter().flat_map(|config| &config.suites))
        .filter(|suite| input.origin.is_upload() && paired.iter().all(|name| name != suite.name()));
    let cause = "it needs a runner, and no webhook has asked for one";
    let not_run = for_runners.map(|suite| judge::missing(suite.name(), suite.optional, Problem::new(cause)));
    Ok(not_uploaded.chain(not_run).map(|verdict| verdict.summary).collect())
}

/// Judges one stream's uploads. Also returns the commit that they were compared with.
async fn judge_stream(
    app: &App,
    input: &PlanInput,
    context: &GitContext,
    (stream, source): (&Stream, Source),
    place: Option<usize>,
    take: impl FnMut(Vec<Row>) -> Result<(), StoreError> + Send,
) -> Result<Option<(SuiteSummary, Option<Sha>)>, StoreError> {
    let Some(head) = app.store.uploaded(stream, &input.head, source).await? else { return Ok(None) };
    let wanted = if input.origin.pull_request().is_some() { "merge base" } else { "parent" };
    let (commit, why) = match (place, &context.caveat) {
        (Some(0), None) => (context.bases.first().cloned(), format!("the {wanted}")),
        (Some(0), Some(_)) => (context.bases.first().cloned(), "which was given as its base".to_owned()),
        (Some(place), _) => {
            let (exact, distance) = (context.bases[0].short(), text::count(place, "commit"));
            let why = format!("the nearest measured ancestor, {distance} before the {wanted} {exact}");
            (Some(context.bases[place].clone()), why)
        }
        (None, Some(_)) => {
            let before = app.store.uploaded_before(stream, &head, input.base_branch.as_deref()).await?;
            (before, "the last upload before it".to_owned())
        }
        (None, None) => (None, String::new()),
    };
    let base = match &commit {
        Some(commit) => app.store.uploaded(stream, commit, Source::Branches).await?,
        None => None,
    };
    let threshold = context.config.as_ref().map(|config| config.threshold).unwrap_or_default();
    let policy_of = |config: &Option<Config>| config.as_ref().map(|config| config.policy_of_upload(&stream.suite));
    let mut policy = policy_of(&context.config).unwrap_or_default();
    // Renames come from head's config too, since the pull request that renames a benchmark declares it.
    policy.renamed.extend(policy_of(&context.config_of_head).unwrap_or_default().renamed);
    let (store, testbed) = (&app.store, stream.testbed.to_string());
    let judge = SuiteJudge { store, stream, testbed, base: base.as_ref(), head: &head, threshold, policy: &policy };
    let mut summary = judge.judge(take).await?;
    let first = match &base {
        Some(base) => format!("Uploaded from {}, and compared with {}, {why}.", stream.testbed, base.commit.short()),
        None => format!("Uploaded from {}. No earlier commit has this suite on that testbed.", stream.testbed),
    };
    summary.remarks.insert(0, first);
    summary.remarks.extend(context.caveat.clone());
    Ok(Some((summary, base.map(|base| base.commit))))
}

fn trace(mirror: &Mirror, input: &PlanInput) -> Result<GitContext, GitError> {
    mirror.update()?;
    mirror.ensure(&input.head, input.origin.pull_request())?;
    let base = match input.origin.pull_request() {
        Some(_) => planner::merge_base(mirror, input)?,
        None => mirror.ancestors(&input.head, 1)?.pop(),
    };
    let config_at = |commit| Ok::<_, GitError>(mirror.config_at(commit)?.or_else(|| input.fallback_config.clone()));
    let of_head = config_at(&input.head)?;
    let config_of_tip = planner::config_at_tip(mirror, input, &input.fallback_config)?;
    let config_of_head = of_head.clone().and_then(Result::ok);
    let of_tip = config_of_tip.clone().and_then(Result::ok).filter(|_| input.origin.pull_request().is_some());
    let Some(base) = base else {
        let config = of_tip.or(config_of_head);
        return Ok(GitContext {
            wants_runner: config.as_ref().is_some_and(|config| !config.suites.is_empty()),
            config,
            config_of_tip,
            ..GitContext::default()
        });
    };
    let configs = [config_at(&base)?, of_head];
    Ok(GitContext {
        commits: mirror.commits_between(&base, &input.head, MOST_COMMITS_LISTED)?,
        wants_runner: configs
            .iter()
            .flatten()
            .any(|config| !config.as_ref().is_ok_and(|config| config.suites.is_empty())),
        // Never head's config, so that a pull request cannot loosen its own gate.
        config: of_tip.or(configs.into_iter().next().flatten().and_then(Result::ok)),
        config_of_head,
        bases: [vec![base.clone()], mirror.ancestors(&base, MOST_ANCESTORS_SEARCHED)?].concat(),
        config_of_tip,
        caveat: None,
    })
}
