//! Starts and stops the two sides' processes.

use photofinish_core::measurement::Side;

use super::Schedule;
use crate::EngineError;
use crate::contender::{Contender, Start};

impl Schedule<'_, '_> {
    /// Both start at once, which is fair, and nothing is being timed meanwhile.
    pub(super) fn start_workers(&mut self, wanted: &[Side]) -> Result<(), EngineError> {
        let open = self.open.clone();
        let mut starting = self.some(wanted);
        starting.retain(|side| side.needs_worker() && (open.is_empty() || open.iter().any(|name| side.can_run(name))));
        fastrand::shuffle(&mut starting);
        starting.iter_mut().try_for_each(|side| side.spawn())?;
        starting.iter_mut().try_for_each(|side| side.greet())?;
        let troubles: Vec<(Side, Start, bool)> =
            starting.iter().map(|side| (side.side, side.last_start(), side.has_broken_group())).collect();
        let had_company = troubles.len() > 1
            || self
                .sides()
                .iter()
                .any(|other| other.has_worker() && troubles.iter().all(|(side, ..)| *side != other.side));
        // A module that both sides skip is no sign of anything.
        let best = troubles.iter().map(|(_, start, _)| *start).min();
        for (side, start, is_broken) in troubles {
            if had_company && (start == Start::Failed || Some(start) > best || is_broken) {
                self.start_alone(side, start)?;
            }
        }
        Ok(())
    }

    /// If a start goes better with the other side gone, the two cannot run at once.
    fn start_alone(&mut self, side: Side, before: Start) -> Result<(), EngineError> {
        self.job.note(&format!("Starting {side} again, alone"));
        self.stop_workers()?;
        self.some(&[side]).into_iter().for_each(Contender::pardon);
        self.start_workers(&[side])?;
        self.is_crowded |= self.some(&[side]).iter().all(|contender| contender.last_start() < before);
        self.stop_workers()
    }

    pub(super) fn stop_workers(&mut self) -> Result<(), EngineError> {
        let mut sides = self.sides();
        sides.iter_mut().for_each(|side| side.begin_exit());
        sides.iter_mut().try_for_each(|side| side.await_exit())
    }
}
