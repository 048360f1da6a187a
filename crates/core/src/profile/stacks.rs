//! Both sides' call stacks, from which a flame graph is drawn.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text;

pub(super) const MOST_TEXT_CHARS: usize = 300;
const MOST_FRAMES: usize = 5000;
/// The depths of all stacks add up to no more than this.
const MOST_ENTRIES: usize = 200_000;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stacks {
    pub frames: Vec<Frame>,
    pub stacks: Vec<Stack>,
}

/// A function. The sides share one if its file and name are the same.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Frame {
    pub name: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub origin: FrameOrigin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum FrameOrigin {
    Project,
    Library,
    /// The standard library of a compiled language. Its time counts as its caller's own.
    Runtime,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Stack {
    /// Places in the list of frames, outermost first.
    pub frames: Vec<usize>,
    /// The time spent in exactly this stack, in nanoseconds per call of the benchmark.
    pub base: f64,
    pub head: f64,
}

impl Stacks {
    /// Keeps the heaviest stacks that fit the limits, and gathers the others' time in one.
    pub(super) fn bounded(frames: &[Frame], mut stacks: Vec<Stack>) -> Self {
        stacks.sort_by(|one, other| other.base.max(other.head).total_cmp(&one.base.max(one.head)));
        let (mut kept, mut places, mut entries) = (Self::default(), HashMap::new(), 0);
        let mut rest = Stack { frames: Vec::new(), base: 0.0, head: 0.0 };
        for mut stack in stacks {
            let depth = stack.frames.len();
            if entries + depth >= MOST_ENTRIES || kept.frames.len() + depth >= MOST_FRAMES {
                (rest.base, rest.head) = (rest.base + stack.base, rest.head + stack.head);
                continue;
            }
            for frame in &mut stack.frames {
                *frame = *places.entry(*frame).or_insert_with(|| {
                    kept.frames.push(frames[*frame].clone());
                    kept.frames.len() - 1
                });
            }
            entries += depth;
            kept.stacks.push(stack);
        }
        if rest.base + rest.head > 0.0 {
            kept.stacks.push(Stack { frames: vec![kept.frames.len()], ..rest });
            kept.frames.push(Frame {
                name: "(rare stacks)".to_owned(),
                file: None,
                line: None,
                origin: FrameOrigin::Library,
            });
        }
        kept
    }

    pub(super) fn are_within_limits(&self) -> bool {
        let entries = || self.stacks.iter().flat_map(|stack| &stack.frames);
        self.frames.len() <= MOST_FRAMES
            && self.frames.iter().flat_map(|frame| frame.file.iter().chain([&frame.name])).all(|text| is_plain(text))
            && self.stacks.iter().all(|stack| !stack.frames.is_empty() && stack.base >= 0.0 && stack.head >= 0.0)
            && entries().count() <= MOST_ENTRIES
            && entries().all(|place| *place < self.frames.len())
    }
}

pub(super) fn is_plain(text: &str) -> bool {
    text == text::one_line(text, MOST_TEXT_CHARS)
}
