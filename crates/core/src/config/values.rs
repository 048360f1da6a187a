//! Values that the config file and the command line share. Each is checked as it is read.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// Gives a type with `FromStr` and `Display` the same form in TOML and JSON.
macro_rules! serde_as_text {
    ($type:ty, $example:literal) => {
        impl Serialize for $type {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl schemars::JsonSchema for $type {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($type).into()
            }

            fn json_schema(_: &mut schemars::SchemaGenerator) -> schemars::Schema {
                schemars::json_schema!({"type": "string", "examples": [$example]})
            }
        }

        impl<'de> Deserialize<'de> for $type {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Text;
                impl serde::de::Visitor<'_> for Text {
                    type Value = $type;

                    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                        write!(f, "text in quotes, such as {:?}", $example)
                    }

                    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<$type, E> {
                        text.parse().map_err(E::custom)
                    }
                }
                deserializer.deserialize_str(Text)
            }
        }
    };
}

/// The smallest change that counts, applied to the figure shown.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Threshold {
    percent: f64,
}

impl Threshold {
    /// The speedups between which nothing has changed.
    pub fn bounds(self) -> (f64, f64) {
        (1.0 - self.percent / 100.0, 1.0 + self.percent / 100.0)
    }
}

impl Default for Threshold {
    fn default() -> Self {
        Self { percent: 5.0 }
    }
}

impl FromStr for Threshold {
    type Err = String;

    // A bare number is refused: 0.05 could mean 5% or 0.05%.
    fn from_str(text: &str) -> Result<Self, String> {
        let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse::<f64>().ok());
        match number {
            Some(percent) if percent > 0.0 && percent < 100.0 => Ok(Self { percent }),
            _ => Err(format!("{text:?} is not a percentage above 0% and below 100%, such as \"5%\"")),
        }
    }
}

impl fmt::Display for Threshold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}%", self.percent)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TimeLimit(Duration);

impl TimeLimit {
    const LONGEST: Duration = Duration::from_secs(7 * 24 * 3600);

    pub fn minutes<const N: u64>() -> Self {
        Self(Duration::from_secs(N * 60))
    }

    /// At least `time`, rounded up to a figure that a person would write.
    pub fn about(time: Duration) -> Self {
        let seconds = time.min(Self::LONGEST).as_secs() + 1;
        let step = [(60, 10), (1800, 60), (7200, 600)]
            .into_iter()
            .find(|(most, _)| seconds <= *most)
            .map_or(3600, |(_, step)| step);
        Self(Duration::from_secs(seconds.next_multiple_of(step)).min(Self::LONGEST))
    }

    pub fn duration(self) -> Duration {
        self.0
    }
}

impl FromStr for TimeLimit {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match humantime::parse_duration(text.trim()) {
            Ok(duration) if !duration.is_zero() && duration <= Self::LONGEST => Ok(Self(duration)),
            _ => Err(format!("{text:?} is not a time above zero and up to 7 days, such as \"90s\" or \"30m\"")),
        }
    }
}

impl fmt::Display for TimeLimit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

/// A regular expression that may match anywhere in a benchmark's name.
#[derive(Clone, Debug)]
pub struct Filter(Regex);

impl Filter {
    /// A filter that matches exactly these names. `None` if the regex would be too large.
    pub fn exactly<'a>(names: impl Iterator<Item = &'a str>) -> Option<Self> {
        Regex::new(&format!("^({})$", names.map(regex::escape).collect::<Vec<_>>().join("|"))).ok().map(Self)
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.is_match(name)
    }
}

impl FromStr for Filter {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Regex::new(text).map(Self).map_err(|error| {
            // The regex crate draws the pattern over several lines; the cause is on the last.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("not a valid regular expression: {cause}")
        })
    }
}

impl fmt::Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// The name of a suite, or of something that a runner offers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label(String);

impl Label {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Label {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() || text.chars().count() > 100 || text.contains(char::is_control) {
            return Err("a name takes 1 to 100 characters, on one line".to_owned());
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShellCommand(String);

impl ShellCommand {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for ShellCommand {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if text.trim().is_empty() {
            return Err("the command is empty".to_owned());
        }
        if text.contains('\0') {
            return Err("a command cannot hold a NUL character".to_owned());
        }
        Ok(Self(text.to_owned()))
    }
}

impl fmt::Display for ShellCommand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A path that stays inside a checkout, and is not its root.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InnerPath(String);

impl InnerPath {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for InnerPath {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parts: Vec<&str> = text.split('/').filter(|part| !["", "."].contains(part)).collect();
        if text.starts_with('/') || parts.is_empty() || parts.contains(&"..") || text.contains(char::is_control) {
            return Err(format!("{text:?} is not a path inside the repository, such as \"results.json\""));
        }
        Ok(Self(parts.join("/")))
    }
}

impl fmt::Display for InnerPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// An empty command means "nothing to do" where the command is optional.
pub fn optional_command<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<ShellCommand>, D::Error> {
    match String::deserialize(deserializer)? {
        text if text.trim().is_empty() => Ok(None),
        text => text.parse().map(Some).map_err(serde::de::Error::custom),
    }
}

serde_as_text!(Threshold, "5%");
serde_as_text!(TimeLimit, "30m");
serde_as_text!(Filter, "morton");
serde_as_text!(InnerPath, "results.json");
serde_as_text!(Label, "python");
serde_as_text!(ShellCommand, "python -m pytest");
