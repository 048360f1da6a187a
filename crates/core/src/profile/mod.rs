//! Differential profiles: which functions a row's change of time is in.

mod difference;
mod export;
pub(crate) mod functions;
mod recording;
mod rows;
mod stacks;

pub use functions::{Profile, ProfileOutcome, ProfiledFunction};
pub use recording::{Recording, Sample, SourceLines};
pub use rows::{allowance, wanted};
pub use stacks::{Frame, FrameOrigin, Stack, Stacks};
