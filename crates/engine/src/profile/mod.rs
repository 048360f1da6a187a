//! Turns what a worker's stacks held into samples of named functions. `lockstep` decides when they are taken.

pub(crate) mod native;
mod sources;

use photofinish_core::model::Side;
use photofinish_core::profile::{Frame, FrameOrigin, Recording, Sample};
use photofinish_protocol::extensions::SampledStacks;
pub(crate) use sources::Sources;

/// Adds a turn of a worker that has sampled itself.
pub(crate) fn add_reported(recording: &mut Recording, sources: &Sources<'_>, side: Side, reported: SampledStacks) {
    let places: Vec<usize> = (reported.frames.into_iter())
        .map(|frame| {
            let (file, origin) = frame.file.map(|path| sources.locate(side, &path)).unzip();
            let lines = frame.line.map(|first| (first, frame.last_line.unwrap_or(first).max(first)));
            let origin = origin.unwrap_or(FrameOrigin::Library);
            recording.frame(side, Frame { name: frame.name, file, line: frame.line, origin }, lines)
        })
        .collect();
    let samples = reported.stacks.into_iter().map(|stack| {
        let frames = stack.frames.iter().filter_map(|frame| places.get(*frame).copied()).collect();
        Sample { frames, line: stack.line, ns: stack.ns as f64 }
    });
    recording.add_turn(side, reported.interval_ns as f64, samples.collect());
}
