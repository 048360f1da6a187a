//! Measures what the search asks for, and says how it goes.

use std::collections::HashMap;
use std::io::{self, Write};

use anyhow::ensure;
use photofinish_core::bisection::{self, Finding, Findings, Outcome, Probe, Stop};
use photofinish_core::comparison::{Revision, Row};
use photofinish_core::model::{Commit, Sha};
use photofinish_core::saved::{MeasuredSuite, SavedComparison};
use photofinish_core::stats::verdict::Status;
use photofinish_core::text;
use photofinish_engine::Cancel;

use crate::local::measuring::{self, Flags};
use crate::local::progress::Display;
use crate::local::sources::Sources;

pub(super) struct Bisected {
    pub ends: SavedComparison,
    pub findings: Findings,
    /// Why the search of some suite did not end.
    pub problem: Option<anyhow::Error>,
    pub comparisons: usize,
    /// The comparisons that may be a culprit's, by their ids.
    profiled: HashMap<i64, SavedComparison>,
}

impl Bisected {
    /// The comparison of the culprit with the largest change, or else that of the ends.
    pub fn worst(&self) -> &SavedComparison {
        let size = |finding: &Finding| finding.benchmarks.first().map_or(0.0, Row::size_of_change);
        let worst = self.findings.culprits.iter().max_by(|one, other| size(one).total_cmp(&size(other)));
        worst.and_then(|worst| self.profiled.get(&worst.comparison_id)).unwrap_or(&self.ends)
    }
}

struct Bisector<'a> {
    sources: Sources,
    line: &'a [Commit],
    flags: &'a Flags,
    cancel: &'a Cancel,
    comparisons: usize,
    profiled: HashMap<i64, SavedComparison>,
}

/// `line` starts and ends with the commits of `ends`.
pub(super) fn bisect(
    sources: Sources,
    line: &[Commit],
    ends: [Revision; 2],
    flags: &Flags,
    cancel: &Cancel,
) -> anyhow::Result<Bisected> {
    let mut bisector = Bisector { sources, line, flags, cancel, comparisons: 0, profiled: HashMap::new() };
    let ends = bisector.compare_ends(ends)?;
    let commits: Vec<Sha> = line.iter().map(|commit| commit.sha.clone()).collect();
    let (mut findings, mut problem) = (Findings::default(), None);
    for suite in &ends.measured {
        let verdict = suite.verdict();
        let names = bisection::names_of(verdict.rows.iter().filter(|row| row.status == Status::Regression));
        if names.is_empty() {
            continue;
        }
        let mut of_ends = Some(Outcome::of(0, &verdict.summary, verdict.rows));
        let measure = |probe: &Probe| of_ends.take().map_or_else(|| bisector.compare(&ends, suite, probe), Ok);
        let (found, stop) = bisection::search(&commits, Status::Regression, names, measure);
        findings.merge(found, &commits);
        problem = problem.or(stop.map(|stop| match stop {
            Stop::Caller(error) => error,
            Stop::Failed(failure) => failure.into(),
        }));
    }
    let subject = |sha: &Sha| line.iter().find(|commit| commit.sha == *sha).map(|commit| commit.subject.clone());
    for finding in findings.culprits.iter_mut().chain(&mut findings.gradual) {
        finding.subject = subject(&finding.sha);
        finding.part.iter_mut().for_each(|part| part.subject = subject(&part.sha));
    }
    Ok(Bisected { ends, findings, problem, comparisons: bisector.comparisons, profiled: bisector.profiled })
}

impl Bisector<'_> {
    fn compare_ends(&mut self, ends: [Revision; 2]) -> anyhow::Result<SavedComparison> {
        let commits = self.line.len() - 1;
        self.announce(0, commits)?;
        let display = |suite: &str| Display::new(suite, self.flags.verbose);
        let saved = measuring::measure_all(&self.sources, ends, &self.flags(commits == 1), self.cancel, display)?;
        ensure!(!self.cancel.is_raised(), "interrupted");
        say(&format!("   {}", saved.comparison.headline));
        Ok(saved)
    }

    fn compare(&mut self, ends: &SavedComparison, suite: &MeasuredSuite, probe: &Probe) -> anyhow::Result<Outcome> {
        ensure!(!self.cancel.is_raised(), "interrupted");
        let id = self.announce(probe.base, probe.head)?;
        let [base, head] = [probe.base, probe.head].map(|place| &self.line[place].sha);
        let config_at =
            |commit| if self.flags.config.is_some() { Ok(None) } else { self.sources.mirror().config_at(commit) };
        let plan = suite.plan.for_bisection([config_at(base)?, config_at(head)?], &probe.names);
        let display = |suite: &str| Display::brief(suite, self.flags.verbose);
        let (measured, verdict) =
            measuring::measure_suite(&self.sources, plan, &self.flags(probe.wants_profiles), self.cancel, display)?;
        let outcome = Outcome::of(id, &verdict.summary, verdict.rows.clone());
        let revisions = [base, head].map(|commit| Revision::new(commit.clone(), None));
        let saved =
            SavedComparison::new(revisions, ends.comparison.threshold, ends.github.clone(), vec![(measured, verdict)]);
        say(&format!("   {}", saved.comparison.headline));
        self.profiled.extend(probe.wants_profiles.then_some((id, saved)));
        Ok(outcome)
    }

    /// Turns to the two commits, and returns their comparison's id.
    fn announce(&mut self, base: usize, head: usize) -> anyhow::Result<i64> {
        let (id, of) = (self.comparisons, self.line.len() - 1);
        self.comparisons += 1;
        let (against, Commit { sha, subject, .. }) = (&self.line[base].sha, &self.line[head]);
        let subject = text::shorten(subject, 50);
        say(&format!("{}. {} (commit {head} of {of}: {subject}) against {}", id + 1, sha.short(), against.short()));
        self.sources.choose(against, sha)?;
        Ok(id.try_into()?)
    }

    fn flags(&self, wants_profiles: bool) -> Flags {
        let mut flags = self.flags.clone();
        flags.no_profile |= !wants_profiles;
        flags
    }
}

fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{}", text::single_line(line));
}
