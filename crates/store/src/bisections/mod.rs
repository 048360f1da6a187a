//! Bisections: how they start, how far they have come, and what they have found.

pub(crate) mod findings;
pub(crate) mod progress;
pub(crate) mod starting;
pub(crate) mod summaries;
