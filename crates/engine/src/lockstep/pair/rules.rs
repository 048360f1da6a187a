//! What governs the sampling of one benchmark in one pair.

use std::time::{Duration, Instant};

use photofinish_core::config::{Threshold, TimeLimit};

use super::steady::Usage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Memory {
    NotWanted,
    Shown,
    Gated,
}

#[derive(Clone, Copy)]
pub(crate) struct Rules {
    pub timeout: TimeLimit,
    pub threshold: Threshold,
    /// The time after which one sample is enough. A long set-up earns a little more.
    pub allowance: Duration,
    /// Until this has passed, samples beyond the usual number are worth taking.
    pub least_sampling: Duration,
    /// No further sample is begun after `deadline`, and a step is abandoned at `cutoff`.
    pub deadline: Instant,
    pub cutoff: Instant,
    pub pair: u16,
    /// In rounds, the batch size that the other side has used.
    pub batch: Option<u64>,
    pub memory: Memory,
    pub may_overlap: bool,
    pub uses_gpu: bool,
    /// Variants are compared by plain calls, so each pair needs one.
    pub needs_plain_call: bool,
}

/// How a benchmark's long, plain calls have used the cores, over all its pairs.
#[derive(Default)]
pub(crate) struct CpuUsageHistory {
    pub(crate) plain_turns: Vec<Vec<Usage>>,
    /// Run at once, one call waits for something that the other holds.
    pub(crate) block_each_other: bool,
}
