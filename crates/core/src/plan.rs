//! Turns the two commits' config files into the suites to measure.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::{
    self, Config, ExtraInfo, FileError, Filter, GitHubConfig, Harness, InnerPath, Label, ShellCommand, Suite,
    Threshold, TimeLimit, When,
};
use crate::policy::Policy;

/// A commit's config: `None` where it has no file.
pub type SideConfig = Option<Result<Config, FileError>>;

#[derive(Clone, Debug)]
pub struct Plan {
    pub threshold: Threshold,
    pub suites: Vec<SuitePlan>,
    /// Anything surprising about where the settings came from.
    pub note: Option<String>,
    pub github: GitHubConfig,
    pub awaits_uploads: bool,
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
}

impl SuitePlan {
    pub fn threshold_of(&self, benchmark: &str) -> Threshold {
        self.policy.threshold(benchmark).unwrap_or(self.threshold)
    }
}

/// How one side builds and runs a suite.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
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
    /// Commands come from each side's own file, because builds change over history. All else comes
    /// from the base, so that a pull request cannot loosen its own gate.
    pub fn new(base: SideConfig, head: SideConfig) -> Result<Self, PlanError> {
        let head = head.transpose().map_err(PlanError::Invalid)?;
        let mut note = None;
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
        let head_suites = head.map(|head| head.suites).unwrap_or_default();
        let commands = |suites: &[Suite], name: &str| {
            suites.iter().find(|suite| suite.name() == name).map(|suite| Commands {
                harness: suite.harness,
                setup: suite.setup.iter().cloned().collect(),
                run: suite.run.clone(),
                output: suite.output.clone(),
                format: suite.format.clone(),
            })
        };
        let added = head_suites.iter().filter(|suite| commands(&base.suites, suite.name()).is_none());
        let all: Vec<&Suite> = base.suites.iter().chain(added).collect();
        let conditions = (all.iter())
            .map(|suite| (suite.name().to_owned(), (suite.when.clone(), suite.drafts.unwrap_or(true))))
            .collect();
        let suites = (all.into_iter())
            .map(|suite| SuitePlan {
                name: suite.name().to_owned(),
                base: commands(&base.suites, suite.name()),
                head: commands(&head_suites, suite.name()),
                needs: suite.needs.clone(),
                filter: suite.filter.clone(),
                optional: suite.optional,
                threshold: base.threshold,
                budget: base.budget,
                timeout: suite.timeout,
                setup_timeout: suite.setup_timeout,
                runner_wait: suite.runner_wait,
                variants: suite.variants.clone(),
                extra_info: suite.extra_info.clone(),
                policy: Policy {
                    memory_threshold: suite.memory_threshold,
                    rules: suite.rules(),
                    // The pull request that renames a benchmark is the one that can say so.
                    renamed: ([suite].into_iter().chain(head_suites.iter().filter(|head| head.name() == suite.name())))
                        .flat_map(|suite| suite.renamed.clone())
                        .collect(),
                },
            })
            .collect();
        let awaits_uploads = base.uploaded_suites().next().is_some();
        Ok(Self { threshold: base.threshold, suites, note, github: base.github, awaits_uploads, conditions })
    }
}
