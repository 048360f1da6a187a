//! Samples a compiled worker from outside, so that any program which speaks the protocol gets a profile unchanged.
//!
//! It uses ptrace, which a process may use on its descendants on ordinary machines. Many kernels refuse
//! `perf_event_open`, and without privileges that sees no time in system calls or asleep.

mod elf;
mod frames;
mod process;
mod tracer;

use std::io::{self, ErrorKind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

pub(crate) use elf::Binaries;
use photofinish_core::model::Side;
use photofinish_core::profile::Recording;
pub(crate) use process::Process;
pub(crate) use tracer::{Traced, monotonic_ns};

use super::Sources;

impl Process {
    /// Samples the process for as long as `work` takes.
    pub fn sample_during<T>(&mut self, work: impl FnOnce() -> T) -> (T, io::Result<Vec<Traced>>) {
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            // When this thread ends, the kernel lets go of whatever it still traces.
            let tracer = scope.spawn(|| tracer::run(&mut self.stacks, &is_over));
            let done = work();
            is_over.store(true, Ordering::Relaxed);
            tracer.thread().unpark();
            (done, tracer.join().unwrap_or_else(|_| Err(io::Error::other("its stack could not be unwound"))))
        })
    }

    /// Adds those of a turn's samples that fell in the `timed` spans, which are in order.
    pub fn add_turn(
        &self,
        recording: &mut Recording,
        sources: &Sources<'_>,
        side: Side,
        timed: &[[u64; 2]],
        traced: &[Traced],
    ) {
        let mut namer = frames::Namer::new(self, sources, side);
        let inside = traced.iter().filter(|sample| {
            timed
                .get(timed.partition_point(|[_, end]| *end <= sample.at_ns))
                .is_some_and(|[start, _]| *start <= sample.at_ns)
        });
        let samples = inside.map(|sample| namer.sample(recording, sample)).collect();
        recording.add_turn(side, tracer::MEAN_PAUSE_NS, samples);
    }
}

/// Why there is no profile, and what to set.
pub(crate) fn explain(error: &io::Error) -> String {
    match error.kind() {
        ErrorKind::PermissionDenied => "the kernel does not allow ptrace on the benchmark: set \
            kernel.yama.ptrace_scope to 1 or less, and give a container the capability SYS_PTRACE"
            .to_owned(),
        _ => format!("the benchmark's process cannot be sampled: {error}"),
    }
}
