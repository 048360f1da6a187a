//! What becomes of a side's benchmarks: their samples, failures and skips.

use photofinish_core::model::{Method, Outcome};

use super::LockstepSide;
use crate::EngineError;
use crate::lockstep::pair::{Ending, PairResult};
use crate::lockstep::results::{self, outcome};
use crate::workspace::same_code;

impl LockstepSide<'_> {
    /// Keeps the samples, if they belong to a pair, and returns what became of the benchmark, unless
    /// the budget cut it off or it needs rounds. [`settle`](Self::settle) makes that final.
    pub fn record(
        &mut self,
        name: &str,
        pair: Option<u16>,
        mut result: PairResult,
    ) -> Result<Option<Outcome>, EngineError> {
        same_code::check_origins(self.job.workspace, self.side, &result.origins)?;
        Ok(Some(match (result.ending.take(), self.benchmark_mut(name)) {
            (Some(Ending::Finished(metrics)), Some(benchmark)) => {
                if let Some(pair) = pair {
                    results::record(benchmark, pair, result, &metrics);
                }
                Outcome::Ok
            }
            (Some(Ending::NeedsRounds(reason)), Some(benchmark)) => {
                benchmark.details.rounds_reason = Some(reason);
                return Ok(None);
            }
            (Some(Ending::Skipped(reason)), _) => outcome(false, &reason, ""),
            (Some(Ending::Failed { reason, details }), _) => outcome(true, &reason, &details),
            (Some(Ending::Lost { reason, .. }), _) => Outcome::Failed(self.lose_worker(reason)),
            _ => {
                self.worker = None;
                return Ok(None);
            }
        }))
    }

    /// Holds an outcome back until the benchmark has been tried again.
    pub fn defer(&mut self, name: &str, outcome: Outcome) {
        self.deferred.insert(name.to_owned(), outcome);
    }

    pub fn awaits_retry(&self, name: &str) -> bool {
        self.deferred.contains_key(name)
    }

    /// A failure stands if the budget left no time for its second try.
    pub fn settle_deferred(&mut self) {
        std::mem::take(&mut self.deferred).into_iter().for_each(|(name, outcome)| self.settle(&name, outcome));
    }

    pub fn settle(&mut self, name: &str, outcome: Outcome) {
        self.deferred.remove(name);
        if let Outcome::Failed(problem) = &outcome {
            self.job.note(format!("{name} failed on {}: {}\n{}", self.side, problem.message, problem.log).trim_end());
        }
        self.benchmark_mut(name).into_iter().for_each(|benchmark| benchmark.outcome = outcome.clone());
    }

    pub fn move_to_rounds(&mut self, name: &str) {
        self.benchmark_mut(name).into_iter().for_each(|benchmark| benchmark.method = Method::Rounds);
    }
}
