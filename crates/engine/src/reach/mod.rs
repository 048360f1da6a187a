//! Proves that a benchmark runs nothing that differs between the sides.
//!
//! The sides' directories are compared after set-up, and the kernel reports which of the differing files are opened.
//! Opening one counts as reaching it, except for a Python module that differs only inside functions. For those, the
//! worker reports which of the changed functions run. `docs/reference/unreached.md` has the rules.

mod differences;
mod report;
pub(crate) mod watch;
