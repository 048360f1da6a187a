//! Turns the two commits' config files into the suites to measure.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shard::Shard;
use crate::config::{
    self, Config, ExtraInfo, FileError, Filter, GitHubConfig, Harness, InnerPath, Label, Policy, ShellCommand, Suite,
    Threshold, TimeLimit, When,
};

/// A commit's config: `None` where it has no file.
pub type SideConfig = Option<Result<Config, FileError>>;

#[derive(Clone, Debug)]
pub struct Plan {
    pub threshold: Threshold,
    pub suites: Vec<SuitePlan>,
    /// Anything surprising about where the settings came from.
    pub note: Option<String>,
    pub github: GitHubConfig,
    /// The suites that must be uploaded, each with how long the gate waits for it.
    pub required_uploads: Vec<(String, TimeLimit)>,
    /// For each suite: when it runs, and whether on drafts.
    pub(crate) conditions: BTreeMap<String, (When, bool)>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct SuitePlan {
    pub name: String,
    /// `None` where head adds the suite.
    pub base: Option<Commands>,
    /// `None` where head drops the suite.
    pub head: Option<Commands>,
    pub needs: Vec<Label>,
    pub filter: Option<Filter>,
    pub optional: bool,
    pub threshold: Threshold,
    pub budget: TimeLimit,
    pub timeout: TimeLimit,
    pub setup_timeout: TimeLimit,
    #[serde(default = "TimeLimit::minutes::<60>")]
    pub runner_wait: TimeLimit,
    /// The pytest parameter whose values are variants.
    #[serde(default)]
    pub variants: Option<Label>,
    #[serde(default)]
    pub extra_info: BTreeMap<String, ExtraInfo>,
    #[serde(default)]
    pub policy: Policy,
    /// Head brings the first config, so base's commands are head's and may find nothing to run.
    #[serde(default)]
    pub is_first_config: bool,
    /// Benchmarks are measured in full even where they could be proved to run nothing that differs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub measure_unreached: bool,
    /// How many runners may share the suite, where the config says so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shards: Option<u8>,
    /// Set for a job that measures one shard of the suite.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
}

impl SuitePlan {
    pub fn threshold_of(&self, benchmark: &str) -> Threshold {
        self.policy.threshold(benchmark).unwrap_or(self.threshold)
    }

    /// The plan for some of its benchmarks on two other commits, which have these configs.
    ///
    /// Each uses its own commands, since builds change over history. One that has none uses this plan's head's.
    pub fn for_bisection(&self, configs: [SideConfig; 2], names: &BTreeSet<String>) -> Self {
        let [base, head] = configs.map(|config| {
            let own = config.and_then(Result::ok).and_then(|config| config.suite(&self.name).map(Commands::of));
            own.or_else(|| self.head.clone())
        });
        let filter = Filter::exactly(names.iter().map(String::as_str)).or_else(|| self.filter.clone());
        Self { base, head, filter, optional: false, is_first_config: false, shards: None, shard: None, ..self.clone() }
    }
}

/// How one side builds and runs a suite.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Commands {
    pub harness: Harness,
    pub setup: Vec<ShellCommand>,
    pub run: ShellCommand,
    /// For the `file` harness: what `run` writes, and in which format.
    #[serde(default)]
    pub output: Option<InnerPath>,
    #[serde(default)]
    pub format: Option<Label>,
}

impl Commands {
    pub fn can_run_in_rounds(&self) -> bool {
        self.harness.round().is_some()
    }

    pub fn of(suite: &Suite) -> Self {
        Self {
            harness: suite.harness,
            setup: suite.setup.iter().cloned().collect(),
            run: suite.run.clone(),
            output: suite.output.clone(),
            format: suite.format.clone(),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PlanError {
    #[error("neither commit has a {}", config::FILE_NAME)]
    NoConfig,
    #[error(transparent)]
    Invalid(FileError),
    #[error("head has no {}, and base's is wrong: {}", config::FILE_NAME, .0)]
    OnlyBaseAndInvalid(FileError),
}

impl Plan {
    pub fn depends_on_paths(&self) -> bool {
        self.conditions.values().any(|(when, _)| matches!(when, When::On(triggers) if triggers.paths.is_some()))
    }

    /// Plans two commits outside a pull request. The gate's settings come from base.
    pub fn new(base: SideConfig, head: SideConfig) -> Result<Self, PlanError> {
        Self::with_tip(base, head, None)
    }

    /// Commands come from each side's own file, because builds change over history. The gate's settings come from
    /// `tip`, the base branch's config, so that neither an edit nor an old merge base can loosen them.
    pub fn with_tip(base: SideConfig, head: SideConfig, tip: Option<&Config>) -> Result<Self, PlanError> {
        let head = head.transpose().map_err(PlanError::Invalid)?;
        let (mut note, base_has_none) = (None, base.is_none());
        let base = match (base, &head) {
            (Some(Ok(base)), _) => base,
            (None, Some(head)) => head.clone(),
            // The pull request that repairs the file must be able to merge.
            (Some(Err(error)), Some(head)) => {
                note = Some(format!("Base's config is wrong, so head's serves both sides. {error}"));
                head.clone()
            }
            (Some(Err(error)), None) => return Err(PlanError::OnlyBaseAndInvalid(error)),
            (None, None) => return Err(PlanError::NoConfig),
        };
        let settings = tip.unwrap_or(&base);
        let added = head.iter().flat_map(|head| &head.suites).filter(|suite| base.suite(suite.name()).is_none());
        let (mut suites, mut conditions) = (Vec::new(), BTreeMap::new());
        for suite in base.suites.iter().chain(added) {
            let name = suite.name();
            let (on_head, on_tip) =
                (head.as_ref().and_then(|head| head.suite(name)), tip.and_then(|tip| tip.suite(name)));
            let gated = on_tip.unwrap_or(suite);
            conditions.insert(name.to_owned(), (gated.when.clone(), gated.drafts.unwrap_or(true)));
            suites.push(SuitePlan {
                name: name.to_owned(),
                base: base.suite(name).map(Commands::of),
                head: on_head.map(Commands::of),
                needs: suite.needs.clone(),
                filter: gated.filter.clone(),
                optional: gated.optional,
                threshold: settings.threshold,
                budget: settings.budget,
                timeout: suite.timeout,
                setup_timeout: suite.setup_timeout,
                runner_wait: suite.runner_wait,
                variants: suite.variants.clone(),
                extra_info: gated.extra_info.clone(),
                policy: Policy {
                    memory_threshold: gated.memory_threshold,
                    rules: gated.rules(),
                    // Head's renames count too, since only the pull request that renames a benchmark can declare it.
                    renamed: [suite].into_iter().chain(on_head).flat_map(|suite| suite.renamed.clone()).collect(),
                },
                is_first_config: base_has_none && on_tip.is_none(),
                measure_unreached: gated.measure_unreached,
                shards: gated
                    .shards
                    .as_ref()
                    .and_then(|shards| u8::try_from(*shards.get_ref()).ok())
                    .filter(|shards| *shards > 1),
                shard: None,
            });
        }
        let required_uploads = settings.required_uploads();
        let (threshold, github) = (settings.threshold, settings.github.clone());
        Ok(Self { threshold, suites, note, github, required_uploads, conditions })
    }
}
