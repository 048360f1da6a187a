//! What the pages share. Each page shows the same value that its JSON twin returns.

mod addresses;
pub(crate) mod axis;
mod badge;
mod change;
pub(crate) mod chart;
pub(crate) mod errors;
mod frame;
pub(crate) mod interval_bar;
pub(crate) mod pictures;
pub(crate) mod render;

pub(crate) use addresses::*;
pub(crate) use badge::Badge;
pub(crate) use change::ShownChange;
pub(crate) use frame::*;
pub(crate) use render::*;
