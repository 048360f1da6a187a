//! The sandbox, its limits and the cache.

mod cache;
mod isolation;
mod limits;
mod machine;
mod warm_cache;
