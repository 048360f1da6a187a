//! Tries a suite's set-ups until one lists its benchmarks.

use anyhow::Context;
use photofinish_core::config::{self, Config};
use photofinish_core::diagnosis::Diagnosis;
use photofinish_core::model::{Problem, Run};
use photofinish_core::planning::Plan;
use photofinish_core::text;
use photofinish_engine::{Cancel, Job};

use super::project::quote_text;
use super::suite::{Setup, Suite};
use crate::local::progress::Display;
use crate::local::sources::Sources;

/// Each missing package shows only once the one before it is there.
const MOST_ADDITIONS: usize = 5;
const SHOWN_LOG_BYTES: usize = 1500;

/// What came of one set-up.
struct Trial {
    setup: Option<Setup>,
    benchmarks: usize,
    problems: Vec<Problem>,
}

impl Trial {
    fn works(&self) -> bool {
        self.benchmarks > 0 && self.problems.is_empty()
    }
}

/// Leaves the suite with the set-up that got furthest, and says how it went. Returns whether it works.
pub fn check(suite: &mut Suite, sources: &Sources, verbose: bool, cancel: &Cancel) -> anyhow::Result<bool> {
    let attempt = |setup: Option<Setup>| try_setup(suite, setup, sources, verbose, cancel);
    let mut setups = suite.setups.iter().cloned();
    let mut best = with_additions(attempt(setups.next())?, &attempt)?;
    // A set-up that lists some benchmarks has built the project, so another installer would not help.
    while best.benchmarks == 0 && !best.problems.is_empty() {
        let Some(setup) = setups.next() else { break };
        eprintln!("That did not work for the suite {}, so another set-up is tried.", suite.name);
        let trial = with_additions(attempt(Some(setup))?, &attempt)?;
        let needs_other_python = Diagnosis::of(&best.problems) == Diagnosis::WrongPython;
        if trial.benchmarks > 0 || trial.problems.is_empty() || needs_other_python {
            best = trial;
        }
    }
    eprintln!("{}", text::printable(&outcome(&suite.name, &best)));
    let works = best.works();
    suite.setups = best.setup.into_iter().collect();
    Ok(works)
}

/// Installs the packages that the project declares and the trial lacked, for as long as that helps.
fn with_additions(
    mut trial: Trial,
    attempt: &impl Fn(Option<Setup>) -> anyhow::Result<Trial>,
) -> anyhow::Result<Trial> {
    for _ in 0..MOST_ADDITIONS {
        let (Diagnosis::MissingPackages(names), Some(setup)) = (Diagnosis::of(&trial.problems), &trial.setup) else {
            break;
        };
        let Some((install, declared)) = &setup.install else { break };
        let words: Vec<String> = names.iter().filter_map(|name| declared.requirement(name)).map(quote_text).collect();
        let line = format!("{install} {}\n", words.join(" "));
        if words.is_empty() || setup.script.contains(&line) {
            break;
        }
        eprintln!("The benchmarks need {}, which is added to the set-up.", words.join(" and "));
        let next = attempt(Some(Setup { script: format!("{}{line}", setup.script), ..setup.clone() }))?;
        if next.benchmarks < trial.benchmarks {
            break;
        }
        trial = next;
    }
    Ok(trial)
}

fn try_setup(
    suite: &Suite,
    setup: Option<Setup>,
    sources: &Sources,
    verbose: bool,
    cancel: &Cancel,
) -> anyhow::Result<Trial> {
    let config = Config::parse(config::FILE_NAME, suite.to_toml(setup.as_ref()).as_bytes())?;
    let plan = Plan::new(None, Some(Ok(config)))?.suites.pop().context("the config has no suite")?;
    let commands = plan.base.as_ref().context("the suite has no commands")?;
    let listed =
        sources.run(&plan, &[], &Display::new(&plan.name, verbose), cancel, |job: Job<'_>| job.list(commands))?;
    let Run { problem, benchmarks, .. } =
        listed.unwrap_or_else(|problem| Run { problem: Some(problem), ..Run::default() });
    let failures: Vec<Problem> = (benchmarks.iter())
        .filter_map(|run| {
            run.outcome
                .failure()
                .map(|found| Problem { message: format!("{}: {}", run.name, found.message), ..found.clone() })
        })
        .collect();
    Ok(Trial {
        setup,
        benchmarks: benchmarks.len() - failures.len(),
        problems: problem.into_iter().chain(failures).collect(),
    })
}

fn outcome(suite: &str, trial: &Trial) -> String {
    let found = format!("suite {suite} lists {}", text::count(trial.benchmarks, "benchmark"));
    if trial.works() {
        return format!("The {found}.");
    }
    let cause = trial.problems.first().map_or_else(String::new, |Problem { message, log }| {
        let lines: String = text::tail(log, SHOWN_LOG_BYTES).lines().map(|line| format!("\n    {line}")).collect();
        format!(": {message}{lines}")
    });
    let start = if trial.benchmarks > 0 { format!("the {found}, and not all load") } else { format!("the {found}") };
    format!(
        "warning: {start}{cause}\nTo mend it, edit {}. {}",
        config::FILE_NAME,
        Diagnosis::of(&trial.problems).advice()
    )
}
