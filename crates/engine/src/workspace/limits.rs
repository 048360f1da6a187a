//! Records the first limit that a job exceeds, and cancels the job.

use std::sync::{Arc, OnceLock};

use photofinish_core::model::Side;
use photofinish_sandbox::{Limit, Limits};

use crate::Cancel;

#[derive(Clone, Default)]
pub(crate) struct LimitGuard {
    exceeded: Arc<OnceLock<LimitExceeded>>,
    pub cancel: Cancel,
}

pub(crate) struct LimitExceeded {
    /// `None` if neither side alone is to blame.
    pub side: Option<Side>,
    pub limit: Limit,
    pub message: String,
}

impl LimitGuard {
    pub fn report(&self, side: Option<Side>, limit: Limit, limits: &Limits) {
        let who = side.map_or("the job", Side::name);
        self.raise(LimitExceeded { side, limit, message: format!("{who} passed {}", limits.describe(limit)) });
    }

    pub fn exceeded(&self) -> Option<&LimitExceeded> {
        self.exceeded.get()
    }

    pub fn raise(&self, exceeded: LimitExceeded) {
        let _ = self.exceeded.set(exceeded);
        self.cancel.raise();
    }
}
