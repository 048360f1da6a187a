//! Chooses which of a plan's suites run on one occasion.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Plan, SuitePlan};
use crate::comparison::Origin;
use crate::config::{self, Filter, When};

/// The facts that a suite's `when` is tested against.
pub struct Occasion<'a> {
    pub origin: &'a Origin,
    pub labels: &'a [String],
    pub is_draft: bool,
    /// The paths that differ between the sides. They are needed only if [`Plan::depends_on_paths`].
    pub changed: &'a [String],
}

/// A `/photofinish run`.
#[derive(Clone, Debug)]
pub struct RunRequest {
    pub id: i64,
    /// A suite's name, or else a regex on benchmarks' names. `None` asks for everything.
    pub filter: Option<String>,
    /// Whether this request's jobs have been queued already.
    pub is_granted: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SkippedSuite {
    pub name: String,
    pub reason: String,
}

#[derive(Debug, Default)]
pub struct Selection {
    /// The suites that need a job, unless they have had one.
    pub wanted: Vec<SuitePlan>,
    /// The suites that a command runs again. With a filter, the job replaces only the matching rows.
    pub again: Vec<(SuitePlan, Option<String>)>,
    pub skipped: Vec<SkippedSuite>,
}

impl Selection {
    pub fn new(plan: &Plan, occasion: &Occasion<'_>, run_requests: &[RunRequest]) -> Self {
        let mut selection = Self::default();
        let names_a_suite = |filter: &str| plan.suites.iter().any(|suite| suite.name == filter);
        for suite in &plan.suites {
            let wants_all_of_it =
                |request: &RunRequest| request.filter.as_ref().is_none_or(|filter| *filter == suite.name);
            let reason = why_not(plan, suite, occasion).filter(|_| !run_requests.iter().any(wants_all_of_it));
            // A regex may be meant for another suite, and must not leave the check waiting for a special runner.
            let takes_a_regex =
                reason.is_none() || plan.suites.iter().all(|other| other.needs.len() >= suite.needs.len());
            match reason {
                None => selection.wanted.push(suite.clone()),
                Some(reason) => selection.skipped.push(SkippedSuite { name: suite.name.clone(), reason }),
            }
            for request in run_requests.iter().filter(|request| !request.is_granted && suite.head.is_some()) {
                let regex = request.filter.as_ref().filter(|filter| takes_a_regex && !names_a_suite(filter));
                if wants_all_of_it(request) {
                    selection.again.push((suite.clone(), None));
                } else if let Some(filter) = regex.and_then(|regex| regex.parse::<Filter>().ok()) {
                    selection.again.push((SuitePlan { filter: Some(filter), ..suite.clone() }, request.filter.clone()));
                }
            }
        }
        selection
    }

    pub fn has_no_suite(&self) -> bool {
        self.wanted.is_empty() && self.skipped.is_empty()
    }

    pub fn runs_code(&self) -> bool {
        !self.again.is_empty() || self.wanted.iter().any(|suite| suite.head.is_some())
    }
}

fn why_not(plan: &Plan, suite: &SuitePlan, occasion: &Occasion<'_>) -> Option<String> {
    let Occasion { origin, labels, is_draft, changed } = occasion;
    let (when, runs_on_drafts) = plan.conditions.get(&suite.name)?;
    match origin {
        Origin::Request | Origin::Backfill => return None,
        Origin::Schedule(due) | Origin::TieDown(due) => return (*due != suite.name).then(|| "is not due".to_owned()),
        // A suite that head drops is always selected, so that the gate reports it.
        _ if suite.head.is_none() => return None,
        _ if *is_draft && !runs_on_drafts => return Some("does not run on drafts".to_owned()),
        _ => {}
    }
    let When::On(triggers) = when else { return None };
    let is_labelled =
        triggers.labels.iter().any(|wanted| labels.iter().any(|label| label.eq_ignore_ascii_case(wanted.as_str())));
    let is_touched = (triggers.paths.as_ref())
        .is_some_and(|paths| changed.iter().any(|path| path == config::FILE_NAME || paths.matches(path)));
    if is_labelled || is_touched || triggers.default_branch && **origin == Origin::Push {
        return None;
    }
    let ways: Vec<String> = (triggers.labels.iter().map(|label| format!("with the label {label}")))
        .chain(triggers.paths.as_ref().map(|_| "when its paths change".to_owned()))
        .chain(["on a command".to_owned()])
        .collect();
    Some(format!("runs only {}", ways.join(", or ")))
}
