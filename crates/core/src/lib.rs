//! The model, the configuration, statistics and verdicts. No I/O and no async live here, so the
//! page, the API, the terminal and GitHub all get their figures from the same functions.

pub mod api;
pub mod bisection;
pub mod comparison;
pub mod config;
pub mod diagnosis;
pub mod display;
pub mod history;
pub mod judge;
pub mod model;
pub mod planning;
pub mod profile;
pub mod report;
pub mod saved;
pub mod stats;
pub mod text;
pub mod timings;
