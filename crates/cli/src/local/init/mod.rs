//! `photofinish init`: writes a config for the benchmarks that a checkout has, and tries it.

mod asv;
mod check;
mod cmake;
mod machine;
mod others;
mod project;
mod python;
mod rust;
mod suite;
mod workflow;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use photofinish_core::config::{self, Config, TomlFile};
use photofinish_core::text;
use photofinish_git::{Cancel, WorkTree};
use project::Project;
use suite::Suite;

use super::sources::Sources;
use crate::output::print;
use crate::signals;

#[derive(clap::Args)]
pub struct Args {
    /// The repository
    #[arg(long, value_name = "DIR", default_value = ".")]
    repo: PathBuf,
    /// Replace the files that are there
    #[arg(long)]
    force: bool,
    /// Print the config, or with --github the workflow, and write and run nothing
    #[arg(long, conflicts_with = "force")]
    print: bool,
    /// Do not set the project up and list its benchmarks
    #[arg(long)]
    no_check: bool,
    /// Also write a GitHub workflow that gates pull requests; a photofinish.toml that is there is kept
    #[arg(long)]
    github: bool,
    /// Where the workflow gets the Action, such as OWNER/photofinish/action@v1 [default: this program's release]
    #[arg(long, value_name = "ACTION", requires = "github")]
    action: Option<String>,
    /// Show the set-up's output on a terminal too
    #[arg(long, short)]
    verbose: bool,
}

const FINDERS: [fn(&Project) -> Vec<Suite>; 5] =
    [python::pytest, rust::cargo, others::go, cmake::google_benchmark, others::vitest];

pub async fn run(args: Args) -> anyhow::Result<()> {
    signals::until_interrupted(move |cancel| init(&args, cancel)).await
}

fn init(args: &Args, cancel: &Cancel) -> anyhow::Result<()> {
    let work_tree = WorkTree::find(&args.repo, cancel)?;
    let [config_path, workflow_path] = [config::FILE_NAME, workflow::PATH].map(|name| work_tree.root().join(name));
    let (own_path, exists) =
        (if args.github { &workflow_path } else { &config_path }, |path: &Path| path.symlink_metadata().is_ok());
    if !args.print && !args.force && exists(own_path) {
        bail!("{} exists: pass --force to replace it, or --print to see what would be written", own_path.display());
    }
    let project = Project::new(&work_tree)?;
    // The branch that is checked out may be the one that adds the workflow.
    let usual = ["main", "master"].into_iter().find(|name| work_tree.resolve(name).is_ok()).map(str::to_owned);
    let branch = work_tree.default_branch()?.or(usual).or(work_tree.branch()?).unwrap_or_else(|| "main".to_owned());
    if !args.github {
        return print(&make_config(args, &project, work_tree, &config_path, cancel)?);
    }
    let config = match exists(&config_path) {
        true => Config::of_file(&TomlFile::read(&config_path)?)?,
        false => {
            Config::parse(config::FILE_NAME, make_config(args, &project, work_tree, &config_path, cancel)?.as_bytes())?
        }
    };
    let action = args.action.clone().unwrap_or_else(workflow::default_action);
    let text = workflow::text(&project, &config, &branch, &action);
    if !args.print {
        write(&workflow_path, &text)?;
        eprintln!(
            "Wrote {}. Commit it with {}, and open a pull request.\n",
            workflow_path.display(),
            config::FILE_NAME
        );
    }
    if action.starts_with(workflow::PLACEHOLDER) {
        eprintln!(
            "warning: replace {} in it with the repository in which you keep Photofinish\n",
            workflow::PLACEHOLDER
        );
    }
    print(&text)
}

/// Returns the config's text, which it has written and checked unless the flags say otherwise.
fn make_config(
    args: &Args,
    project: &Project,
    work_tree: WorkTree,
    path: &Path,
    cancel: &Cancel,
) -> anyhow::Result<String> {
    let mut suites = find_suites(project)?;
    let first_guess = to_toml(&suites);
    Config::parse(config::FILE_NAME, first_guess.as_bytes())?;
    if args.print {
        return Ok(first_guess);
    }
    // The copy is taken before the config is written, so that `compare HEAD` can reuse the set-up.
    let sources = (!args.no_check).then(|| {
        let head = work_tree.resolve("HEAD").context("the repository has no commit yet")?;
        Sources::of_work_tree(work_tree, head)
    });
    // It is written at once, so that it is there even if the check is interrupted.
    write(path, &first_guess)?;
    let mut works = true;
    match sources {
        Some(Ok(sources)) => {
            for suite in &mut suites {
                works &= check::check(suite, &sources, args.verbose, cancel)?;
            }
        }
        Some(Err(error)) => eprintln!("warning: the config is not checked: {error}"),
        None => {}
    }
    let text = to_toml(&suites);
    write(path, &text)?;
    let next = if works { "To try it" } else { "Once you have mended it" };
    eprintln!("Wrote {}. {next}, run `photofinish compare HEAD`.\n", path.display());
    Ok(text)
}

fn find_suites(project: &Project) -> anyhow::Result<Vec<Suite>> {
    let mut suites: Vec<Suite> = FINDERS.iter().flat_map(|find| find(project)).collect();
    let mut refusals = Vec::new();
    for found in asv::suites(project) {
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
    let mut names = HashSet::new();
    for suite in &mut suites {
        let name = text::one_line(&suite.name, 90);
        let numbered = (2..).map(|number| format!("{name}-{number}"));
        suite.name =
            [name.clone()].into_iter().chain(numbered).find(|name| names.insert(name.clone())).unwrap_or_default();
    }
    Ok(suites)
}

fn to_toml(suites: &[Suite]) -> String {
    let tables: String = suites.iter().map(|suite| format!("\n{}", suite.to_toml(suite.setups.first()))).collect();
    format!("threshold = \"5%\"\n{tables}")
}

fn write(path: &Path, text: &str) -> anyhow::Result<()> {
    (path.parent().map_or(Ok(()), std::fs::create_dir_all).and_then(|()| std::fs::write(path, text)))
        .with_context(|| format!("cannot write {}", path.display()))
}
