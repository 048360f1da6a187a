//! Finds the first environment of asv's matrix.

use std::collections::BTreeMap;

use anyhow::{Context, bail, ensure};
use lazy_regex::Regex;
use serde_json::{Map, Value};

use super::conf::Conf;

const MOST_ENVIRONMENTS_TRIED: usize = 10_000;
const PLATFORM_KEYS: [&str; 3] = ["python", "environment_type", "sys_platform"];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    /// One of [`PLATFORM_KEYS`].
    Platform,
    Package,
    Variable,
    /// A variable that the build does not get.
    RunVariable,
}

type Key = (Section, String);
/// Each key's values. `None` leaves the key out.
type Axes = Vec<(Key, Vec<Option<String>>)>;

/// One value for each key. For a package, an empty one means any version.
pub struct Environment(BTreeMap<Key, String>);

impl Environment {
    /// The first that `exclude` leaves, or else the first of `include`. `pythons` are those that the project can use.
    pub fn first(conf: &Conf, pythons: &[&String]) -> anyhow::Result<Self> {
        let platform = |name: &str, values: Vec<Option<String>>| ((Section::Platform, name.to_owned()), values);
        let pythons = pythons.iter().map(|python| Some((*python).clone())).collect::<Vec<_>>();
        let mut matrix = vec![
            platform("python", if pythons.is_empty() { vec![None] } else { pythons }),
            platform("environment_type", vec![conf.environment_type.clone()]),
            platform("sys_platform", vec![Some("linux".to_owned())]),
        ];
        matrix.extend(conf.matrix.iter().map(|table| axes(table, &[])).collect::<anyhow::Result<Vec<_>>>()?.concat());
        let rules = |tables: &Option<Vec<_>>| -> anyhow::Result<Vec<Axes>> {
            tables.iter().flatten().map(|table| axes(table, &PLATFORM_KEYS)).collect()
        };
        let (excluded, included) = (rules(&conf.exclude)?, rules(&conf.include)?);
        let count = matrix.iter().fold(1_usize, |count, (_, values)| count.saturating_mul(values.len()));
        let mut all = (0..count.min(MOST_ENVIRONMENTS_TRIED)).map(|number| Self::numbered(&matrix, number));
        let here = Self::numbered(&matrix, 0);
        let is_for_here = |rule: &&Axes| {
            let conditions =
                rule.iter().filter(|((section, name), _)| *section == Section::Platform && name != "python");
            here.matches(conditions)
        };
        (all.find(|environment| !excluded.iter().any(|rule| environment.matches(rule.iter()))))
            .or_else(|| included.iter().find(is_for_here).map(|rule| Self::numbered(rule, 0)))
            .context("`exclude` leaves no environment for Linux")
    }

    pub fn python(&self) -> Option<&str> {
        self.entries(Section::Platform).find(|(name, _)| *name == "python").map(|(_, version)| version)
    }

    pub fn entries(&self, wanted: Section) -> impl Iterator<Item = (&str, &str)> {
        let entries = self.0.iter().filter(move |((section, _), _)| *section == wanted);
        entries.map(|((_, name), value)| (name.as_str(), value.as_str()))
    }

    /// The last axis changes fastest.
    fn numbered(axes: &Axes, mut number: usize) -> Self {
        let chosen = axes.iter().rev().filter_map(|(key, values)| {
            let value = values.get(number % values.len())?.clone();
            number /= values.len();
            Some((key.clone(), value?))
        });
        Self(chosen.collect())
    }

    /// A rule's values are regular expressions, and `null` matches a key that is left out.
    fn matches<'a>(&self, mut rule: impl Iterator<Item = &'a (Key, Vec<Option<String>>)>) -> bool {
        rule.all(|(key, patterns)| match (self.0.get(key), patterns.first().and_then(Option::as_ref)) {
            (Some(value), Some(pattern)) => is_match(pattern, value),
            (value, pattern) => value.is_none() && pattern.is_none(),
        })
    }
}

/// Our regular expressions cannot look ahead, and rules such as `(?!conda).*` begin by doing so.
fn is_match(pattern: &str, value: &str) -> bool {
    let matches = |pattern: String| Regex::new(&pattern).is_ok_and(|pattern| pattern.is_match(value));
    match pattern.strip_prefix("(?!").and_then(|rest| rest.split_once(')')) {
        Some((unwanted, rest)) => !matches(format!("^(?:{unwanted})")) && matches(format!("^(?:{rest})$")),
        None => matches(format!("^(?:{pattern})$")),
    }
}

/// Reads a matrix or a rule. Without the sections `req`, `env` and `env_nobuild`, it lists packages.
fn axes(table: &Map<String, Value>, platform_keys: &[&str]) -> anyhow::Result<Axes> {
    let sections = [("req", Section::Package), ("env", Section::Variable), ("env_nobuild", Section::RunVariable)];
    let has_sections = sections.iter().any(|(name, _)| table.contains_key(*name));
    let mut axes = Vec::new();
    for (name, value) in table {
        if let Some((_, section)) = sections.iter().find(|(known, _)| known == name) {
            let entries = value.as_object().with_context(|| format!("the matrix's `{name}` must be an object"))?;
            for (name, value) in entries {
                axes.push(((*section, name.clone()), values(name, value)?));
            }
        } else if platform_keys.contains(&name.as_str()) {
            axes.push(((Section::Platform, name.clone()), values(name, value)?));
        } else {
            ensure!(!has_sections, "the matrix has `{name}` beside `req`, `env` or `env_nobuild`");
            axes.push(((Section::Package, name.clone()), values(name, value)?));
        }
    }
    Ok(axes)
}

fn values(name: &str, value: &Value) -> anyhow::Result<Vec<Option<String>>> {
    let one = |value: &Value| match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(text.clone())),
        _ => bail!("the matrix's values for `{name}` must be text or null"),
    };
    match value.as_array().map(Vec::as_slice) {
        Some([]) => Ok(vec![Some(String::new())]),
        several => several.unwrap_or(std::slice::from_ref(value)).iter().map(one).collect(),
    }
}
