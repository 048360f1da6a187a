//! `photofinish init`: writes a config for the benchmarks that a checkout has.

mod asv;
mod others;
mod project;
mod python;
mod rust;

use std::collections::HashSet;
use std::path::PathBuf;

use anyhow::{Context, bail, ensure};
use photofinish_core::config::{self, Config};
use photofinish_core::text;
use photofinish_git::{Cancel, WorkTree};
use project::{Project, Suite};

use crate::output::print;

#[derive(clap::Args)]
pub struct Args {
    /// The repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Replace a photofinish.toml that is there
    #[arg(long)]
    force: bool,
    /// Print the config, and write nothing
    #[arg(long, conflicts_with = "force")]
    print: bool,
}

const FINDERS: [fn(&Project) -> Vec<Suite>; 5] =
    [python::pytest, rust::cargo, others::go, others::google_benchmark, others::vitest];

pub fn run(args: &Args) -> anyhow::Result<()> {
    let work_tree = WorkTree::find(&args.repo, &Cancel::default())?;
    let path = work_tree.root().join(config::FILE_NAME);
    if !args.print && !args.force && path.symlink_metadata().is_ok() {
        bail!("{} exists: pass --force to replace it, or --print to see what would be written", path.display());
    }
    let project = Project::new(&work_tree)?;
    let mut suites: Vec<Suite> = FINDERS.iter().flat_map(|find| find(&project)).collect();
    let mut refusals = Vec::new();
    for found in asv::suites(&project) {
        match found {
            Ok(suite) => suites.push(suite),
            Err(error) => refusals.push(text::printable(&format!("{error:#}")).into_owned()),
        }
    }
    ensure!(!suites.is_empty() || refusals.is_empty(), refusals.join("\n"));
    refusals.iter().for_each(|refusal| eprintln!("warning: an asv suite is left out: {refusal}"));
    if suites.is_empty() {
        bail!(
            "found no benchmarks of pytest, asv, cargo, Go, Google Benchmark or vitest. To time any command, write this \
             into {}:\n\n[[suite]]\nname = \"build\"\nharness = \"command\"\nrun = \"./your-command\"",
            config::FILE_NAME
        );
    }
    let text = write(&suites);
    Config::parse(config::FILE_NAME, text.as_bytes())?;
    if !args.print {
        std::fs::write(&path, &text).with_context(|| format!("cannot write {}", path.display()))?;
        eprintln!("Wrote {}. To try it, run `photofinish compare HEAD`.\n", path.display());
    }
    print(&text)
}

fn write(suites: &[Suite]) -> String {
    let mut text = "threshold = \"5%\"\n".to_owned();
    let mut names = HashSet::new();
    for Suite { name, harness, setup, run } in suites {
        let name = text::one_line(name, 90);
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        let name = [name.clone()].into_iter().chain(numbered).find(|name| names.insert(name.clone()));
        text += "\n[[suite]]\n";
        for (key, value) in
            [("name", name.as_deref()), ("harness", Some(harness)), ("setup", setup.as_deref()), ("run", Some(run))]
        {
            text.extend(value.map(|value| format!("{key} = {}\n", toml::Value::from(value))));
        }
    }
    text
}
