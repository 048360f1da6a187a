//! github-action-benchmark's custom JSON. Which way is better is in the workflow, and not in the file.

use serde::Deserialize;

use super::{Document, Number, Outline};
use crate::collector::{Case, Collector, Figure};
use crate::error::Result;

#[derive(Deserialize)]
pub(crate) struct Entry {
    pub name: String,
    pub value: Number,
    #[serde(default)]
    pub unit: String,
}

pub(crate) fn fits(outline: &Outline<'_>) -> bool {
    outline.is_array && outline.has(1, "name") && outline.has(1, "value")
}

pub(crate) fn read(document: &Document<'_>, out: &mut Collector) -> Result<()> {
    (document.parse::<Vec<Entry>>()?.into_iter())
        .try_for_each(|entry| out.add(Case::new(entry.name).with([Figure::new(&entry.unit).value(entry.value.0)])))
}
