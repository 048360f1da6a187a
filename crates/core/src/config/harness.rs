//! The harnesses that a suite can name.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Harness {
    Pytest,
    Native,
    Command,
    Criterion,
    GoogleBenchmark,
    Go,
    File,
    Asv,
    Divan,
}

impl Harness {
    /// The names of those that the first release lacks. A runner gets their jobs only if it asks for them.
    pub const SINCE_FIRST_RELEASE: [&str; 2] = ["asv", "divan"];

    /// Describes one side's turn in rounds, for reports. `None` for a harness that has only lockstep.
    pub fn round(self) -> Option<&'static str> {
        match self {
            Self::Pytest | Self::Asv | Self::Native => None,
            Self::Command => Some("one run of the command"),
            Self::Criterion => Some("a short run of one criterion benchmark"),
            Self::Divan => Some("a short run of one divan benchmark"),
            Self::GoogleBenchmark => Some("a short run of one Google Benchmark case"),
            Self::Go => Some("a short run of one Go benchmark"),
            Self::File => Some("a run of the whole suite"),
        }
    }

    /// Whether it is measured in lockstep through a hook of ours, with rounds as the fallback.
    pub fn is_hooked(self) -> bool {
        matches!(self, Self::Criterion | Self::Divan | Self::GoogleBenchmark)
    }
}
