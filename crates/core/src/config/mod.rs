//! Reads and validates `photofinish.toml`.

mod github;
mod harness;
mod policy;
mod toml_file;
mod values;
mod when;

use std::collections::{BTreeMap, HashSet};

pub use github::{Commenting, GitHubConfig, Telling};
pub use harness::Harness;
pub use policy::{Policy, Rule};
use serde::{Deserialize, Serialize};
use toml::Spanned;
pub use toml_file::{FileError, MAX_FILE_BYTES, TomlFile};
pub use values::{Filter, InnerPath, Label, ShellCommand, Threshold, TimeLimit};
pub use when::{Schedule, When};

pub const FILE_NAME: &str = "photofinish.toml";
const MAX_SUITES: usize = 100;
const MAX_RULES: usize = 200;
const MAX_SHARDS: i64 = 32;
const MEMORY_NEEDS_LOCKSTEP: &str = "`memory_threshold` is for the pytest, asv and native harnesses";

/// Read it with [`Config::parse`] or [`Config::of_file`], which also check it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Config {
    #[serde(default)]
    pub threshold: Threshold,
    #[serde(default = "TimeLimit::minutes::<30>")]
    pub budget: TimeLimit,
    #[serde(default, rename = "suite")]
    pub suites: Vec<Suite>,
    #[serde(default, rename = "upload")]
    uploads: Vec<UploadedSuite>,
    #[serde(default)]
    pub github: GitHubConfig,
}

/// An `[[upload]]`: how a suite that is measured elsewhere is judged.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct UploadedSuite {
    suite: Spanned<Label>,
    #[serde(default = "TimeLimit::minutes::<60>")]
    wait: TimeLimit,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
    #[serde(default)]
    renamed: BTreeMap<String, String>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    name: Spanned<Label>,
    pub harness: Harness,
    #[serde(default, deserialize_with = "values::optional_command")]
    pub setup: Option<ShellCommand>,
    pub run: ShellCommand,
    pub output: Option<InnerPath>,
    pub format: Option<Label>,
    #[serde(default)]
    pub needs: Vec<Label>,
    pub filter: Option<Filter>,
    #[serde(default)]
    pub optional: bool,
    #[serde(default)]
    pub when: When,
    /// Whether the suite runs on draft pull requests; by default it does.
    pub drafts: Option<bool>,
    #[serde(default = "TimeLimit::minutes::<1>")]
    pub timeout: TimeLimit,
    #[serde(default = "TimeLimit::minutes::<30>")]
    pub setup_timeout: TimeLimit,
    #[serde(default = "TimeLimit::minutes::<60>")]
    pub runner_wait: TimeLimit,
    pub variants: Option<Label>,
    #[serde(default)]
    pub extra_info: BTreeMap<String, ExtraInfo>,
    pub memory_threshold: Option<Threshold>,
    #[serde(default)]
    pub measure_unreached: bool,
    pub(crate) shards: Option<Spanned<i64>>,
    #[serde(default)]
    rule: Vec<Spanned<Rule>>,
    #[serde(default)]
    pub renamed: BTreeMap<String, String>,
}

/// What a key of a pytest benchmark's `extra_info` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExtraInfo {
    /// The bytes that one call processes.
    Bytes,
    HigherIsBetter,
    LowerIsBetter,
}

impl Suite {
    pub fn name(&self) -> &str {
        self.name.get_ref().as_str()
    }

    pub fn schedule(&self) -> Option<&Schedule> {
        let When::On(triggers) = &self.when else { return None };
        triggers.schedule.as_ref()
    }

    pub fn rules(&self) -> Vec<Rule> {
        self.rule.iter().map(|rule| rule.get_ref().clone()).collect()
    }
}

impl Config {
    /// `file_name` only labels errors.
    pub fn parse(file_name: &str, bytes: &[u8]) -> Result<Self, FileError> {
        Self::of_file(&TomlFile::decode(file_name, bytes)?)
    }

    pub fn of_file(file: &TomlFile) -> Result<Self, FileError> {
        let config: Self = file.parse()?;
        if config.suites.is_empty() && config.uploads.is_empty() {
            let advice = "no suite is defined: add a [[suite]] with a name, a harness and a run command";
            return Err(file.error_at(0, "suite", advice));
        }
        let mut names = HashSet::new();
        for (index, suite) in config.suites.iter().enumerate() {
            let offset = suite.name.span().start;
            if index == MAX_SUITES {
                return Err(file.error_at(offset, "suite", &format!("the limit is {MAX_SUITES} suites")));
            }
            if suite.harness != Harness::Pytest && (suite.variants.is_some() || !suite.extra_info.is_empty()) {
                let message = "`variants` and `extra_info` are for pytest; a native benchmark declares its own";
                return Err(file.error_at(offset, "suite", message));
            }
            if suite.harness != Harness::File && (suite.output.is_some() || suite.format.is_some()) {
                return Err(file.error_at(offset, "suite", "`output` and `format` are for the `file` harness"));
            }
            let gates_memory = suite.rule.iter().any(|rule| rule.get_ref().gates_memory());
            if suite.harness.round().is_some() && (suite.memory_threshold.is_some() || gates_memory) {
                return Err(file.error_at(offset, "suite", MEMORY_NEEDS_LOCKSTEP));
            }
            if let Some(shards) = &suite.shards {
                let refuse = |message: &str| Err(file.error_at(shards.span().start, "suite.shards", message));
                if !(1..=MAX_SHARDS).contains(shards.get_ref()) {
                    return refuse(&format!("it takes a number from 1 to {MAX_SHARDS}"));
                }
                if *shards.get_ref() > 1 && matches!(suite.harness, Harness::Command | Harness::File) {
                    return refuse("this harness measures everything in one run, so there is nothing to split");
                }
            }
            check_policy(file, "suite", offset, &suite.rule, &suite.renamed)?;
            if !names.insert(suite.name()) {
                let message = format!("another suite is already named {:?}", suite.name());
                return Err(file.error_at(offset, "suite.name", &message));
            }
        }
        let mut names = HashSet::new();
        for upload in &config.uploads {
            let offset = upload.suite.span().start;
            check_policy(file, "upload", offset, &upload.rule, &upload.renamed)?;
            if upload.rule.iter().any(|rule| rule.get_ref().gates_memory()) {
                return Err(file.error_at(offset, "upload", MEMORY_NEEDS_LOCKSTEP));
            }
            if !names.insert(upload.suite.get_ref().as_str()) {
                return Err(file.error_at(offset, "upload.suite", "another [[upload]] already has this suite"));
            }
        }
        Ok(config)
    }

    pub fn suite(&self, name: &str) -> Option<&Suite> {
        self.suites.iter().find(|suite| suite.name() == name)
    }

    /// The suites that a pull request must upload, each with how long the gate waits for it.
    pub fn required_uploads(&self) -> Vec<(String, TimeLimit)> {
        self.uploads.iter().map(|upload| (upload.suite.get_ref().as_str().to_owned(), upload.wait)).collect()
    }

    /// How long the gate waits for the suite's upload. `None` if the upload is not required.
    pub fn wait_for_upload(&self, suite: &str) -> Option<TimeLimit> {
        self.uploads.iter().find(|upload| upload.suite.get_ref().as_str() == suite).map(|upload| upload.wait)
    }

    pub fn policy_of_upload(&self, suite: &str) -> Policy {
        let upload = self.uploads.iter().find(|upload| upload.suite.get_ref().as_str() == suite);
        let policy = |upload: &UploadedSuite| Policy {
            memory_threshold: None,
            rules: upload.rule.iter().map(|rule| rule.get_ref().clone()).collect(),
            renamed: upload.renamed.clone(),
        };
        upload.map(policy).unwrap_or_default()
    }
}

fn check_policy(
    file: &TomlFile,
    table: &str,
    offset: usize,
    rules: &[Spanned<Rule>],
    renamed: &BTreeMap<String, String>,
) -> Result<(), FileError> {
    let at_rule =
        |rule: &Spanned<Rule>, message: &str| file.error_at(rule.span().start, &format!("{table}.rule"), message);
    if let Some(rule) = rules.get(MAX_RULES) {
        return Err(at_rule(rule, &format!("the limit is {MAX_RULES} rules")));
    }
    if let Some(rule) = rules.iter().find(|rule| rule.get_ref().sets_nothing()) {
        return Err(at_rule(rule, "a rule needs `threshold`, `memory_threshold` or `ignore`"));
    }
    if renamed.iter().flat_map(|(old, new)| [old, new]).any(|name| name.is_empty() || name.contains('\0')) {
        let message = "a name cannot be empty, or hold a NUL character";
        return Err(file.error_at(offset, &format!("{table}.renamed"), message));
    }
    Ok(())
}
