//! The ways in which a suite can fall short of being measured.

use std::fmt;

use chrono::{DateTime, Utc};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::TimeLimit;
use crate::text;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Gap {
    NeverRanOnHead {
        benchmarks: usize,
    },
    NeverRanOnBase {
        benchmarks: usize,
    },
    /// Head skips a benchmark that base may be able to run.
    SkippedBeforeBaseRan,
    MemoryUnread,
    /// No row is decided, and some are inconclusive.
    Undecided,
    /// The same, for results that have no pair.
    TooNoisy,
    /// Two commits that were measured apart look slower, by less than their noise.
    NotPaired {
        benchmarks: usize,
    },
    AllSkipped,
    NoMatch {
        filter: String,
    },
    NoBenchmarks,
    NothingInCommon,
    /// Over a fifth of base's benchmarks have no counterpart on head.
    ManyRemoved {
        removed: usize,
        of: usize,
    },
    BrokenBase,
    OtherHarness,
    /// Head's config no longer has the suite.
    Dropped,
    Cancelled {
        by: String,
    },
    NoUploadedBase,
    MissingParts {
        base: usize,
        head: usize,
    },
    /// No gap yet: the check is pending until `due_at`.
    UploadAwaited {
        testbed: Option<String>,
        wait: TimeLimit,
        due_at: DateTime<Utc>,
    },
    UploadOverdue {
        testbed: Option<String>,
        wait: TimeLimit,
    },
    /// The suite's `problem` has the cause, in the words of a runner or of git.
    #[serde(other)]
    Other,
}

impl Gap {
    /// `optional` excuses a suite that could not be measured, but not one that was cancelled or lost many benchmarks.
    pub(crate) fn counts_in_an_optional_suite(&self) -> bool {
        matches!(self, Self::Cancelled { .. } | Self::ManyRemoved { .. })
    }
}

/// These sentences are also the keys of stored acknowledgements, so rewording one voids those.
impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let from = |testbed: &Option<String>| testbed.as_ref().map(|name| format!(" from {name}")).unwrap_or_default();
        f.write_str(&match self {
            Self::NeverRanOnHead { benchmarks } => {
                format!("the budget ended before {} had run on head", text::count(*benchmarks, "benchmark"))
            }
            Self::NeverRanOnBase { benchmarks } => {
                format!("the budget ended before {} had run on base", text::count(*benchmarks, "benchmark"))
            }
            Self::SkippedBeforeBaseRan => {
                "head skips a benchmark, and the budget ended before it had run on base".into()
            }
            Self::MemoryUnread => "the config gates peak memory, and the runner could not read it".into(),
            Self::Undecided => "no benchmark was decided; raise the budget or the threshold".into(),
            Self::TooNoisy => "no benchmark was decided; the results are too noisy".into(),
            Self::NotPaired { benchmarks } => {
                format!("{} may be slower, and only pairs could tell", text::count(*benchmarks, "benchmark"))
            }
            Self::AllSkipped => "every benchmark was skipped on head, or is ignored".into(),
            Self::NoMatch { filter } => format!("no benchmark on head matches the filter {filter}"),
            Self::NoBenchmarks => "no benchmarks were found on head".into(),
            Self::NothingInCommon => "no benchmark has a result on both sides".into(),
            Self::ManyRemoved { removed, of } => {
                format!("head lacks {removed} of base's {}", text::count(*of, "benchmark"))
            }
            Self::BrokenBase => "base could not be measured, so head's speed is unknown".into(),
            Self::OtherHarness => "base's harness cannot take turns with head's, so nothing was compared".into(),
            Self::Dropped => "head's config drops this suite".into(),
            Self::Cancelled { by } => format!("it was cancelled by {by}"),
            Self::NoUploadedBase => "there is no base to compare with; upload the base branch's results too".into(),
            Self::MissingParts { base, head } => format!("base came in {base} parts, and head in {head} so far"),
            Self::UploadAwaited { testbed, .. } => format!("it has not been uploaded{} so far", from(testbed)),
            Self::UploadOverdue { testbed, wait } => format!("it was not uploaded{} within {wait}", from(testbed)),
            Self::Other => "it was not measured".into(),
        })
    }
}
