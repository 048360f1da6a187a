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
pub(crate) struct SamplingRules {
    pub timeout: TimeLimit,
    pub threshold: Threshold,
    /// Sampling stops after this long, even with only one sample. A long set-up raises it, up to threefold.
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
    /// Variants are compared by wall times from calls that ran alone, so each pair needs one such call.
    pub needs_plain_call: bool,
}

/// How a benchmark's long calls have used the cores when running alone, over all its pairs.
#[derive(Default)]
pub(crate) struct CpuUsageHistory {
    pub(crate) plain_turns: Vec<Vec<Usage>>,
    /// Set if, when both run at once, one side's call waits for something that the other holds.
    pub(crate) block_each_other: bool,
}
