//! Tries a suite's commands on one commit, as far as listing its benchmarks.

use photofinish_core::model::{Run, Side};
use photofinish_core::planning::Commands;

use crate::harness::{self, Driver};
use crate::lockstep::side::LockstepSide;
use crate::rounds::side::RoundsSide;
use crate::workspace::setup;
use crate::{EngineError, Job};

/// Base's set-up is the one that is kept at once, so a comparison that follows can use it.
const SIDE: Side = Side::Base;

impl<'a> Job<'a> {
    /// Sets one side up with `commands`. The run has a problem if that or the harness's start failed, and a failed
    /// benchmark for each module that does not load.
    pub fn list(self, commands: &'a Commands) -> Result<Run, EngineError> {
        if let Some(problem) = setup::run(self, SIDE, commands, false)? {
            return Ok(Run { problem: Some(problem), ..Run::default() });
        }
        self.stage("Listing the benchmarks".to_owned());
        match harness::driver(commands.harness) {
            Driver::Lockstep(driver) => {
                let mut side = LockstepSide::new(self, SIDE, commands, driver);
                side.spawn(&[])?;
                side.handshake()?;
                side.add_broken_groups();
                side.begin_exit();
                side.await_exit().map(|()| side.run)
            }
            Driver::Rounds(driver) => {
                let mut side = RoundsSide::new(self, SIDE, commands, driver);
                side.list().map(|()| side.run)
            }
        }
    }
}
