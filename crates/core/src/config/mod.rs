//! `photofinish.toml`.

mod toml_file;
mod values;

use std::collections::{BTreeMap, HashSet};

use serde::{Deserialize, Serialize};
use toml::Spanned;

pub use toml_file::{FileError, MAX_FILE_BYTES, TomlFile};
pub use values::{Filter, Label, ShellCommand, Threshold, TimeLimit};

use crate::policy::Rule;

pub const FILE_NAME: &str = "photofinish.toml";
const MAX_SUITES: usize = 100;
const MAX_RULES: usize = 200;

#[derive(Clone, Debug)]
pub struct Config {
    pub threshold: Threshold,
    pub budget: TimeLimit,
    pub suites: Vec<Suite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Harness {
    Pytest,
    Native,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suite {
    name: Spanned<Label>,
    pub harness: Harness,
    #[serde(default, deserialize_with = "values::optional_command")]
    pub setup: Option<ShellCommand>,
    pub run: ShellCommand,
    #[serde(default)]
    pub needs: Vec<Label>,
    pub filter: Option<Filter>,
    #[serde(default)]
    pub optional: bool,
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
    rule: Vec<Spanned<Rule>>,
    #[serde(default)]
    pub renamed: BTreeMap<String, String>,
}

/// What a key of a pytest benchmark's `extra_info` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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

    pub fn rules(&self) -> Vec<Rule> {
        self.rule.iter().map(|rule| rule.get_ref().clone()).collect()
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    #[serde(default)]
    threshold: Threshold,
    #[serde(default = "TimeLimit::minutes::<30>")]
    budget: TimeLimit,
    #[serde(default)]
    suite: Vec<Suite>,
}

impl Config {
    /// `file_name` only labels errors.
    pub fn parse(file_name: &str, bytes: &[u8]) -> Result<Self, FileError> {
        let file = TomlFile::decode(file_name, bytes)?;
        let document: Document = file.parse()?;
        if document.suite.is_empty() {
            let advice = "no suite is defined: add a [[suite]] with a name, a harness and a run command";
            return Err(file.error_at(0, "suite", advice));
        }
        let mut names = HashSet::new();
        for (index, suite) in document.suite.iter().enumerate() {
            let offset = suite.name.span().start;
            if index == MAX_SUITES {
                return Err(file.error_at(offset, "suite", &format!("the limit is {MAX_SUITES} suites")));
            }
            if suite.harness != Harness::Pytest && (suite.variants.is_some() || !suite.extra_info.is_empty()) {
                let message = "`variants` and `extra_info` are for pytest; a native benchmark declares its own";
                return Err(file.error_at(offset, "suite", message));
            }
            if let Some(rule) = suite.rule.get(MAX_RULES) {
                return Err(file.error_at(rule.span().start, "suite.rule", &format!("the limit is {MAX_RULES} rules")));
            }
            if let Some(rule) = suite.rule.iter().find(|rule| rule.get_ref().sets_nothing()) {
                let message = "a rule needs `threshold`, `memory_threshold` or `ignore`";
                return Err(file.error_at(rule.span().start, "suite.rule", message));
            }
            if suite
                .renamed
                .iter()
                .any(|(old, new)| old.is_empty() || new.is_empty() || new.contains('\0') || old.contains('\0'))
            {
                return Err(file.error_at(offset, "suite.renamed", "a name cannot be empty, or hold a NUL character"));
            }
            if !names.insert(suite.name()) {
                let message = format!("another suite is already named {:?}", suite.name());
                return Err(file.error_at(offset, "suite.name", &message));
            }
        }
        Ok(Self { threshold: document.threshold, budget: document.budget, suites: document.suite })
    }
}
