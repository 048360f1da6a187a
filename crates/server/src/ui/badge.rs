//! A state in a word, a sign and a colour. The colour never carries the meaning alone.

use photofinish_core::api::{Idle, State};
use photofinish_core::comparison::Gate;
use photofinish_core::stats::verdict::Status;

pub(crate) struct Badge {
    /// A class in `style.css`.
    pub tone: &'static str,
    pub sign: &'static str,
    pub text: &'static str,
}

impl Badge {
    pub fn of_comparison(state: &State, gate: &Option<Gate>, is_acknowledged: &bool, idle: &Option<Idle>) -> Self {
        match idle {
            _ if *is_acknowledged => Self { tone: "good", sign: "✓", text: "Acknowledged" },
            Some(Idle::NoConfig) => Self { tone: "plain", sign: "–", text: "No config" },
            Some(Idle::NoSuite) => Self { tone: "plain", sign: "–", text: "Nothing to run" },
            Some(Idle::NoUploads) => Self { tone: "plain", sign: "○", text: "Waiting for uploads" },
            None => Self::of_state(state, gate),
        }
    }

    pub fn of_state(state: &State, gate: &Option<Gate>) -> Self {
        let (tone, sign, text) = match (state, gate) {
            (_, Some(gate @ Gate::Passed)) => ("good", "✓", gate.title()),
            (_, Some(gate @ (Gate::Regression | Gate::Failed))) => ("bad", "✕", gate.title()),
            (_, Some(gate @ Gate::NotMeasured)) => ("warn", "!", gate.title()),
            (State::Queued, _) => ("plain", "○", "Queued"),
            (State::Running, _) => ("busy", "●", "Running"),
            (State::AwaitingApproval, _) => ("warn", "!", "Awaiting approval"),
            (State::Done, _) => ("plain", "✓", "Done"),
            (State::Failed, _) => ("bad", "✕", "Failed"),
            (State::Cancelled, _) => ("plain", "–", "Cancelled"),
        };
        Self { tone, sign, text }
    }

    pub const NOT_PAIRED: Self = Self { tone: "warn", sign: "?", text: "Not measured in pairs" };

    /// For a metric that has no verdict of its own.
    pub const NOT_JUDGED: Self = Self { tone: "plain", sign: "", text: "Not judged" };

    pub fn of_status(status: &Status) -> Self {
        let (tone, sign, text) = match status {
            Status::Regression => ("bad", "▼", "Regression"),
            Status::Failed => ("bad", "✕", "Failed"),
            Status::Improvement => ("good", "▲", "Improvement"),
            Status::Inconclusive => ("warn", "?", "Inconclusive"),
            Status::New => ("busy", "+", "New"),
            Status::Removed => ("plain", "−", "Removed"),
            Status::Skipped => ("plain", "○", "Skipped"),
            Status::Untouched => ("plain", "=", "Untouched"),
        };
        Self { tone, sign, text }
    }
}
