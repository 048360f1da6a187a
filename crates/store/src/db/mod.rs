//! The connections, the schema, the ids of rows, the stored forms, and the private Postgres.

pub(crate) mod cluster;
pub(crate) mod columns;
pub(crate) mod error;
pub(crate) mod ids;
pub(crate) mod inbox_writer;
pub(crate) mod inspection;
pub(crate) mod pool;
pub(crate) mod schema;
pub(crate) mod stored;
