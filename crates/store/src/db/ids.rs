//! The ids of rows.

use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RepositoryId(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ComparisonId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobId(pub i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct SeriesId(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StreamId(pub(crate) i64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BisectionId(pub i64);
