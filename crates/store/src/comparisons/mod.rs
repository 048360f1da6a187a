//! Creating, planning, concluding and reading comparisons.

mod acknowledgements;
pub(crate) mod cancellations;
pub(crate) mod conclusions;
mod evidence;
mod lists;
pub(crate) mod plan_input;
pub(crate) mod plans;
mod requests;
mod schedules;
pub(crate) mod view;
