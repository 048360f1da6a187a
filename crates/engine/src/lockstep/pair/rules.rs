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
    /// What the budget can spare for it in this pair. Up to that, it may exceed its allowance to use a slow set-up.
    pub spare: Duration,
    /// The suite may be decided from few pairs, so long calls need only a few turns in each.
    pub has_costly_pairs: bool,
    /// Some changed function is being watched for, and a rare call may be the one that runs it.
    pub has_probes: bool,
    /// An earlier pair has timed this benchmark.
    pub was_timed_before: bool,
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
    /// Set while its calls share a core and are judged by their CPU time.
    pub(crate) is_by_cpu_time: bool,
    /// How long a turn takes, if its calls share a core and the first is like the later ones. It then needs no warm-up.
    pub(crate) turn_without_warm_up: Option<Duration>,
}
