//! The pytest plugin, with real pytest.

mod plugins;
mod suites;
mod work;
mod worker;
