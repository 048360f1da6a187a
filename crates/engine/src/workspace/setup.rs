//! Runs one side's set-up commands.

use std::time::Instant;

use photofinish_core::model::{Problem, Side};
use photofinish_core::planning::Commands;
use photofinish_core::{display, text};
use photofinish_launcher::{Ending, describe_exit};

use super::kept::side::KeptSide;
use super::spawn::Phase;
use super::{compilers, watchdog};
use crate::error::io_error;
use crate::{EngineError, Job};

/// How much of a command's output goes with its failure.
pub(crate) const LOG_TAIL_BYTES: usize = 4000;

/// Returns what went wrong, if a command failed. With `may_retry`, a failure gets a second try.
pub(crate) fn run(
    job: Job<'_>,
    side: Side,
    commands: &Commands,
    may_retry: bool,
) -> Result<Option<Problem>, EngineError> {
    compilers::install(job.workspace, job.plan).map_err(io_error("write the compilers' wrappers"))?;
    if job.workspace.reuses_set_up(side) {
        job.note(&format!("Reusing {side}'s set-up from an earlier run"));
        return Ok(None);
    }
    let (started, kept) = (Instant::now(), job.workspace.kept(side));
    let watch = kept.map(KeptSide::watch_set_up);
    let problem = attempt(job, side, commands)?;
    let tries_again = problem.is_some() && may_retry && started.elapsed() < job.plan.setup_timeout.duration();
    let problem = if tries_again && attempt(job, side, commands)?.is_none() { None } else { problem };
    if problem.is_none() && !commands.setup.is_empty() {
        job.note(&format!("Set {side} up in {}", display::quantity(started.elapsed().as_nanos() as f64, "ns")));
        watchdog::check_disk(job.workspace, side);
    }
    if let Some((kept, watch)) = kept.zip(watch).filter(|_| problem.is_none()) {
        kept.note_set_up(&commands.setup, watch);
        if side == Side::Base {
            kept.save();
        }
    }
    Ok(problem)
}

fn attempt(job: Job<'_>, side: Side, commands: &Commands) -> Result<Option<Problem>, EngineError> {
    for script in &commands.setup {
        job.stage(format!("Setting up {side}"));
        job.note(&format!("$ {script}"));
        let mut tail = String::new();
        let mut forward = |bytes: Vec<u8>| {
            if !bytes.is_empty() {
                let lines = format!("{}\n", text::printable(&String::from_utf8_lossy(&bytes)).trim_end_matches('\n'));
                job.observer.log(&lines);
                tail = text::tail(&format!("{tail}{lines}"), LOG_TAIL_BYTES).to_owned();
            }
        };
        let mut run = || {
            let (mut tree, output) = job.spawn(side, Phase::SetUp, job.shell(side, script.as_str()), 1 << 20)?;
            let limit = job.plan.setup_timeout.duration();
            let ending = photofinish_launcher::wait(&mut tree, limit, job.cancel, || forward(output.take_lines()))?;
            // Whatever it left running would disturb the measurement.
            drop(tree);
            forward(output.take_rest());
            Ok(ending)
        };
        let ending = run();
        if job.cancel.is_raised() {
            return Err(EngineError::Cancelled);
        }
        let message = match ending.map_err(io_error(format!("run {side}'s set-up")))? {
            Ending::Exited(status) if status.success() => continue,
            Ending::Exited(status) => format!("{side}'s set-up {}", describe_exit(status)),
            Ending::TimedOut => format!("{side}'s set-up ran past its setup_timeout of {}", job.plan.setup_timeout),
            Ending::Cancelled => return Err(EngineError::Cancelled),
        };
        job.note(&message);
        return Ok(Some(Problem { message, log: tail }));
    }
    Ok(None)
}
