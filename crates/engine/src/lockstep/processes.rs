//! Starts and stops the two sides' processes.

use photofinish_core::model::Side;

use super::runner::LockstepRunner;
use super::side::{LockstepSide, Start};
use crate::EngineError;
use crate::machine::page_cache;

impl LockstepRunner<'_> {
    /// Both start at once, which is fair, and nothing is being timed meanwhile.
    pub(crate) fn start_workers(&mut self, wanted: &[Side]) -> Result<(), EngineError> {
        self.start_watching(wanted);
        let open = self.schedule.open.concat();
        let mut starting = self.sides_among(wanted);
        starting.retain(|side| side.needs_worker() && (open.is_empty() || open.iter().any(|name| side.can_run(name))));
        fastrand::shuffle(&mut starting);
        starting.iter_mut().try_for_each(|side| side.spawn(&open))?;
        starting.iter_mut().try_for_each(|side| side.handshake())?;
        let starts: Vec<(Side, Start, bool)> =
            starting.iter().map(|side| (side.side, side.last_start(), side.has_broken_group())).collect();
        self.watch_benchmarks();
        let has_started = |side: Side| starts.iter().any(|(started, ..)| *started == side);
        let other_is_alive = self.sides().iter().any(|other| other.has_worker() && !has_started(other.side));
        let was_not_alone = starts.len() > 1 || other_is_alive;
        // A module that both sides skip is no sign of contention, so each start is compared with the better one.
        let best = starts.iter().map(|(_, start, _)| *start).min();
        for (side, start, is_broken) in starts {
            if was_not_alone && (start == Start::Failed || Some(start) > best || is_broken) {
                self.start_alone(side, start)?;
            }
        }
        Ok(())
    }

    /// If a start goes better with the other side gone, the two cannot run at once.
    fn start_alone(&mut self, side: Side, before: Start) -> Result<(), EngineError> {
        self.schedule.job.note(&format!("Starting {side} again, alone"));
        self.stop_workers()?;
        self.sides_among(&[side]).into_iter().for_each(LockstepSide::forget_start);
        self.start_workers(&[side])?;
        self.has_contention |= self.sides_among(&[side]).iter().all(|current| current.last_start() < before);
        self.stop_workers()
    }

    pub(crate) fn stop_workers(&mut self) -> Result<(), EngineError> {
        self.watch = None;
        let mut sides = self.sides();
        let code: Vec<_> = sides.iter().map(|side| side.own_machine_code()).collect();
        sides.iter_mut().for_each(|side| side.begin_exit());
        sides.iter_mut().try_for_each(|side| side.await_exit())?;
        page_cache::reload(&code);
        Ok(())
    }
}
