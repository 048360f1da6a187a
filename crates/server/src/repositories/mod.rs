//! Adding, showing and removing repositories.

mod pages;
pub(crate) mod routes;
pub(crate) mod settings;
