//! A suite's `when`: what makes it run, besides a command.

use std::fmt;
use std::str::FromStr;

use chrono::{DateTime, Utc};
use croner::Cron;
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::values::Label;

const MAX_PATTERNS: usize = 200;

#[derive(Clone, Debug, Default)]
pub enum When {
    #[default]
    Always,
    /// The suite runs when any one of the triggers applies.
    On(Triggers),
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Triggers {
    pub labels: Vec<Label>,
    pub paths: Option<Paths>,
    /// Whether every push to the default branch runs the suite.
    pub default_branch: bool,
    pub schedule: Option<Schedule>,
}

impl<'de> Deserialize<'de> for When {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct WordOrTable;
        impl<'de> Visitor<'de> for WordOrTable {
            type Value = When;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(r#""always", "command", or a table of `labels`, `paths`, `default_branch` and `schedule`"#)
            }

            fn visit_str<E: Error>(self, word: &str) -> Result<When, E> {
                match word {
                    "always" => Ok(When::Always),
                    "command" => Ok(When::On(Triggers::default())),
                    _ => Err(E::invalid_value(serde::de::Unexpected::Str(word), &self)),
                }
            }

            fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<When, A::Error> {
                Triggers::deserialize(MapAccessDeserializer::new(table)).map(When::On)
            }
        }
        deserializer.deserialize_any(WordOrTable)
    }
}

/// Glob patterns, relative to the repository's root. One that names a directory matches everything under it.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Paths(GlobSet);

impl Paths {
    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}

impl TryFrom<Vec<String>> for Paths {
    type Error = String;

    fn try_from(patterns: Vec<String>) -> Result<Self, String> {
        if patterns.len() > MAX_PATTERNS {
            return Err(format!("the limit is {MAX_PATTERNS} patterns"));
        }
        let mut set = GlobSetBuilder::new();
        for pattern in &patterns {
            let pattern = pattern.trim_start_matches("./").trim_matches('/');
            // Each of these would match less than it seems to, and so let a change through unmeasured.
            let has_loose_stars = pattern.split('/').any(|part| part.contains("**") && part != "**");
            if pattern.is_empty() || pattern == "." || pattern.starts_with('!') || has_loose_stars {
                return Err(format!("{pattern:?} is not a pattern such as \"src\" or \"**/*.py\""));
            }
            for pattern in [pattern.to_owned(), format!("{pattern}/**")] {
                set.add(GlobBuilder::new(&pattern).literal_separator(true).build().map_err(|error| error.to_string())?);
            }
        }
        set.build().map(Self).map_err(|error| error.to_string())
    }
}

/// A cron line of five fields, in UTC.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Schedule(String, Box<Cron>);

impl Schedule {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn next_after(&self, time: DateTime<Utc>) -> Option<DateTime<Utc>> {
        self.1.find_next_occurrence(&time, false).ok()
    }
}

impl TryFrom<String> for Schedule {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let has_five_fields = text.len() <= 200 && text.split_whitespace().count() == 5;
        let cron = has_five_fields.then(|| Cron::from_str(&text).ok()).flatten();
        (cron.map(|cron| Self(text.clone(), Box::new(cron))))
            .filter(|schedule| schedule.next_after(DateTime::UNIX_EPOCH).is_some())
            .ok_or_else(|| format!("{text:?} is not a cron line of five fields, such as \"0 3 * * *\""))
    }
}
