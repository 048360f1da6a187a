//! A comparison of two commits: its origin and phase, its rows and suites, and its gate.

mod blocker;
mod decision;
mod gap;
mod gate;
mod origin;
mod phase;
mod row;
mod suite;
mod summary;
mod tally;

pub use blocker::*;
pub use decision::*;
pub use gap::*;
pub use gate::*;
pub use origin::*;
pub use phase::*;
pub use row::*;
pub use suite::*;
pub use summary::*;
pub use tally::*;
