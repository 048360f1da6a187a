//! The parts of `asv.conf.json` that say how to build the project.

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;
use serde_json::{Map, Value};

/// Deeper nesting is refused, since the parser would run out of stack.
const MOST_BRACKETS: usize = 1000;

#[derive(Deserialize)]
#[serde(expecting = "an object with asv's settings")]
pub struct Conf {
    pub project: Option<String>,
    pub repo: Option<String>,
    pub repo_subdir: Option<String>,
    pub benchmark_dir: Option<String>,
    pub environment_type: Option<String>,
    pub pythons: Option<Vec<String>>,
    pub matrix: Option<Map<String, Value>>,
    pub exclude: Option<Vec<Map<String, Value>>>,
    pub include: Option<Vec<Map<String, Value>>>,
    pub conda_channels: Option<Vec<String>>,
    pub conda_environment_file: Option<String>,
    pub build_command: Option<Commands>,
    pub install_command: Option<Commands>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a command, or a list of them")]
pub enum Commands {
    One(String),
    Several(Vec<String>),
}

impl Commands {
    pub fn lines(&self) -> &[String] {
        match self {
            Self::One(line) => std::slice::from_ref(line),
            Self::Several(lines) => lines,
        }
    }
}

impl Conf {
    /// The file is JSON5, with comments and trailing commas.
    pub fn parse(text: &str) -> anyhow::Result<Self> {
        ensure!(text.matches(['[', '{']).count() <= MOST_BRACKETS, "the limit is {MOST_BRACKETS} lists and objects");
        let value: Value = json5::from_str(text).context("it is malformed")?;
        ensure!(value.is_object(), "it is malformed: it must hold one object");
        serde_path_to_error::deserialize(value)
            .map_err(|error| anyhow!("it is malformed: `{}`: {}", error.path(), error.inner()))
    }

    pub fn uses_conda(&self) -> bool {
        matches!(self.environment_type.as_deref(), Some("conda" | "mamba" | "rattler"))
    }
}
