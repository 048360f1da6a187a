//! When a benchmark needs no further pair. Lockstep and rounds stop by the same rule.

use photofinish_core::comparison::Row;
use photofinish_core::config::Threshold;
use photofinish_core::judge::calibration;
use photofinish_core::stats::evidence::PairSpeedup;
use photofinish_core::stats::verdict::{self, CHECKPOINTS, MIN_PAIRS, Status};

const MOST_PAIRS: u16 = CHECKPOINTS[CHECKPOINTS.len() - 1];
/// From here on, the noise is known well enough to give up on a benchmark that can never be decided.
const PAIRS_BEFORE_GIVING_UP: usize = 40;
/// Where nothing that differs has run, a change is more likely a run of unlucky processes, so it must last this long.
const PAIRS_AGAINST_A_PROOF: usize = 17;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Goal {
    Verdicts,
    /// A fixed number of pairs, however soon they agree.
    Calibration,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct StoppingRule {
    pub tries: u16,
    pub is_closed: bool,
    /// The number of pairs at the last test for a verdict.
    pairs_at_last_checkpoint: usize,
}

/// How a benchmark stands after a pair.
pub(crate) struct Evidence<'a> {
    pub goal: Goal,
    pub runs_on_base: bool,
    pub runs_on_head: bool,
    /// A failure on head waits for a second try.
    pub awaits_retry: bool,
    /// It ran nothing that differs, and is measured only because its times differed.
    pub contradicts_proof: bool,
    pub pairs: &'a [PairSpeedup],
    pub threshold: Threshold,
}

/// A row with no pairs will not gain any.
pub(crate) fn are_decided(rows: &[Row], contradicts_proof: bool) -> bool {
    rows.iter().all(|row| match row.status {
        Status::Inconclusive => row.pairs == 0,
        Status::Regression | Status::Improvement => !contradicts_proof || row.pairs >= PAIRS_AGAINST_A_PROOF,
        _ => true,
    })
}

impl StoppingRule {
    pub fn closed(self) -> Self {
        Self { is_closed: true, ..self }
    }

    /// Counts a pair, and says whether it was the last.
    pub fn record_pair(&mut self, so_far: &Evidence<'_>, rows: impl FnOnce() -> Vec<Row>) -> bool {
        let &Evidence { goal, runs_on_base, runs_on_head, awaits_retry, contradicts_proof, pairs, threshold } = so_far;
        self.tries += 1;
        if !runs_on_head || self.tries >= MOST_PAIRS {
            true
        } else if awaits_retry {
            false
        } else if !runs_on_base {
            // Without base there can be no verdict, so a few pairs are enough to give head a value.
            usize::from(self.tries) >= MIN_PAIRS
        } else if goal == Goal::Calibration {
            self.tries >= calibration::PAIRS
        } else if CHECKPOINTS
            .iter()
            .any(|&checkpoint| (self.pairs_at_last_checkpoint + 1..=pairs.len()).contains(&checkpoint.into()))
        {
            self.pairs_at_last_checkpoint = pairs.len();
            let is_hopeless = verdict::pairs_needed(pairs, threshold) > 2.0 * f64::from(MOST_PAIRS);
            are_decided(&rows(), contradicts_proof) || (is_hopeless && pairs.len() >= PAIRS_BEFORE_GIVING_UP)
        } else {
            false
        }
    }
}
