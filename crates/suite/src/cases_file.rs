//! `--cases FILE`: cases that are added, or changed, without a rebuild.

use std::collections::HashSet;
use std::path::Path;

use photofinish_core::config::TomlFile;
use serde::Deserialize;
use toml::Spanned;

use crate::case::Case;
use crate::options::Options;
use crate::{compressors, indexing, operators};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Document {
    /// False leaves the built-in cases out.
    builtin: Option<bool>,
    #[serde(default)]
    compressor: Vec<Spanned<compressors::Entry>>,
    #[serde(default)]
    indexing: Vec<Spanned<indexing::Entry>>,
    #[serde(default)]
    operator: Vec<Spanned<operators::Entry>>,
}

/// Adds the file's cases to `cases`. One that has the name of a built-in case replaces it.
pub(crate) fn apply(path: &Path, options: &Options, cases: &mut Vec<Case>) -> anyhow::Result<()> {
    let file_name = path.display().to_string();
    let file = TomlFile::read(path)?;
    let document: Document = file.parse()?;
    if document.compressor.is_empty() && document.indexing.is_empty() && document.operator.is_empty() {
        Err(file.error_at(0, "", "the file defines no case"))?;
    }
    if document.builtin == Some(false) {
        cases.clear();
    }

    let compressors =
        document.compressor.iter().map(|entry| ("compressor", entry.span(), entry.get_ref().cases(options)));
    let indexing = document.indexing.iter().map(|entry| ("indexing", entry.span(), entry.get_ref().cases()));
    let operators = document.operator.iter().map(|entry| ("operator", entry.span(), entry.get_ref().cases(options)));
    let mut names = HashSet::new();
    for (key, span, made) in compressors.chain(indexing).chain(operators) {
        for mut case in made.map_err(|message| file.error_at(span.start, key, &message))? {
            if !names.insert(case.name.clone()) {
                Err(file.error_at(span.start, key, &format!("another case is already named {:?}", case.name)))?;
            }
            case.file = Some(file_name.clone());
            match cases.iter_mut().find(|built_in| built_in.name == case.name) {
                Some(built_in) => *built_in = case,
                None => cases.push(case),
            }
        }
    }
    Ok(())
}
