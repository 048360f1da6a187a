//! Creating, planning, concluding and reading comparisons.

pub(crate) mod acknowledgements;
pub(crate) mod chains;
pub(crate) mod conclusions;
mod evidence;
pub(crate) mod lifecycle;
mod lists;
pub(crate) mod plan_input;
pub(crate) mod plans;
mod provenance;
pub(crate) mod requests;
mod schedules;
pub(crate) mod view;
