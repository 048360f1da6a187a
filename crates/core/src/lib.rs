//! The model, the configuration, statistics and verdicts. No I/O and no async live here, so the
//! page, the API, the terminal and GitHub all get their figures from the same functions.

pub mod api;
pub mod archive;
pub mod calibration;
pub mod changes;
pub mod comparison;
pub mod config;
pub mod display;
pub mod evidence;
pub mod gate;
pub mod ids;
pub mod judge;
pub mod measurement;
pub mod noise;
pub mod order;
pub mod plan;
pub mod policy;
pub mod report;
pub mod results;
pub mod selection;
pub mod size;
pub mod stats;
pub mod text;
pub mod trend;
pub mod units;
pub mod verdict;
