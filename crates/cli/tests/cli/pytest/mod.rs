//! The pytest plugin, with real pytest.

mod plugins;
mod suites;
mod unreached;
mod work;
mod worker;
