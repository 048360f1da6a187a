//! The cases that the options select. A new family is one module, and a line here.

use anyhow::{anyhow, ensure};

use crate::case::{Case, Family};
use crate::options::Options;
use crate::{cases_file, compressors, indexing, operators, samplers};

pub fn select(options: &Options) -> anyhow::Result<Vec<Case>> {
    let is_about_compressors = options.input.is_some() || !options.codecs.is_empty() || !options.data.is_empty();
    ensure!(
        !is_about_compressors || options.family.is_none_or(|family| family == Family::Compressors),
        "--input, --codecs and --data are for the compressors"
    );
    let only = options.family.or(is_about_compressors.then_some(Family::Compressors));
    let is_wanted = |family: &Family| only.is_none_or(|only| only == *family);
    let mut cases = Vec::new();
    for family in <Family as clap::ValueEnum>::value_variants().iter().copied().filter(is_wanted) {
        let built_in = match family {
            Family::Compressors => compressors::built_in(options),
            Family::Indexing => indexing::built_in(),
            Family::Samplers => Ok(samplers::built_in()),
            Family::Operators => operators::built_in(options),
        };
        cases.extend(built_in.map_err(|message| anyhow!(message))?);
    }
    if let Some(path) = &options.cases {
        cases_file::apply(path, options, &mut cases)?;
    }
    cases.retain(|case| {
        is_wanted(&case.family)
            && options.device.is_none_or(|device| device == case.device)
            && options.filter.as_ref().is_none_or(|filter| filter.matches(&case.name))
    });
    ensure!(!cases.is_empty(), "no case is selected; `photofinish-suite --list` shows them all");
    Ok(cases)
}
