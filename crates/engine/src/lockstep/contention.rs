//! Tells a benchmark's own failure from one that the other side may have caused, by holding a port,
//! a lock or a card's memory.

use photofinish_core::model::{Outcome, Problem, Side};

/// Signs of contention, searched for in an error's text after it is lowercased and stripped to its letters.
const CONTENTION_WORDS: [&str; 8] =
    ["memory", "alloc", "cuda", "exhausted", "sigkill", "inuse", "locked", "temporarilyunavailable"];

/// How one side's benchmark ended while the other side was alive.
pub(crate) struct FailureContext {
    pub side: Side,
    pub is_first_try: bool,
    /// Whether the benchmark got through its set-up.
    pub was_ready: bool,
    pub hung: bool,
    /// Its process ended, or broke the protocol.
    pub died: bool,
    /// The other side has this benchmark, and got through its set-up.
    pub other_was_ready: bool,
    /// Whether this is head's new benchmark running on base, where a failure is expected.
    pub is_borrowed: bool,
}

impl FailureContext {
    /// Whether to try it again with one side at a time. Base always gets that chance, since what fails
    /// there is not compared. Head needs a reason, or a failure that comes and goes would be forgiven.
    pub fn should_retry_alone(&self, outcome: &Outcome) -> bool {
        match outcome {
            Outcome::Ok => false,
            Outcome::Skipped { .. } => self.other_was_ready,
            Outcome::Failed(_) if self.hung && self.was_ready => false,
            Outcome::Failed(problem) if self.is_borrowed => suggests_contention(problem, self.died),
            Outcome::Failed(problem) => {
                self.side == Side::Base
                    || (self.is_first_try && !self.was_ready)
                    || suggests_contention(problem, self.died)
            }
        }
    }
}

fn suggests_contention(Problem { message, log }: &Problem, died: bool) -> bool {
    // A process that died may have said why. A traceback's other lines are source code.
    let last_line = if died { log.lines().last().unwrap_or_default() } else { "" };
    let letters: String = format!("{message}{last_line}").to_lowercase().matches(char::is_alphabetic).collect();
    CONTENTION_WORDS.iter().any(|sign| letters.contains(sign))
}
