//! The search itself. It depends on nothing but the outcomes that it is given, so a server resumes it by replaying them.

use std::collections::BTreeSet;

use super::findings::{Finding, Findings};
use super::probe::{Outcome, Probe, names_of};
use crate::comparison::Row;
use crate::model::Sha;
use crate::stats::verdict::Status;

/// After this many commits that cannot be measured around one change, the rest between them are not tried.
const MOST_BROKEN: usize = 12;
/// A commit may fail to be confirmed through one noisy figure. When that happens again nearby, the change is gradual.
const MOST_UNCONFIRMED: u8 = 2;
const MOST_COMPARISONS: usize = 200;

/// Why a search has ended early.
#[derive(Debug)]
pub enum Stop<E> {
    /// The caller's own reason for giving no outcome.
    Caller(E),
    Failed(Failure),
}

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error("{} could not be compared with {}: {cause}", head.short(), base.short())]
    NotMeasured { base: Sha, head: Sha, cause: String },
    #[error("the limit is {MOST_COMPARISONS} comparisons; bisect a shorter range, or fewer benchmarks")]
    TooLong,
}

/// Two commits that have been compared with each other.
#[derive(Clone)]
struct Span {
    probe: Probe,
    comparison_id: i64,
    rows: Vec<Row>,
}

/// A benchmark's move in the sought direction, with half the width of its interval. Both are logarithms.
#[derive(Clone, Copy, Default)]
struct Change {
    size: f64,
    error: f64,
    /// Its verdict is the sought one.
    is_sought: bool,
}

impl Change {
    /// A measurement stops as soon as it shows a change, so the size of that is rough, and more often too large than
    /// too small. Such a verdict gets the benefit of both intervals.
    fn is_past_half_way(self, before: Self, after: Self) -> bool {
        let doubt = if self.is_sought { self.error + after.error / 2.0 } else { 0.0 };
        self.size + doubt > before.size.midpoint(after.size)
    }

    fn least(self, other: Self) -> Self {
        if self.size < other.size { self } else { other }
    }
}

struct Search<'a, F> {
    line: &'a [Sha],
    sought: Status,
    measure: F,
    measured: Vec<Span>,
    asked: usize,
    /// The commits on which nothing can be measured.
    broken: BTreeSet<usize>,
    /// Each with whether it is gradual.
    found: Vec<(Finding, bool)>,
}

/// Explains the rows of the `sought` status in the comparison of `line`'s ends, which is the first that `measure` is
/// asked for. What was found before a stop is returned with it.
pub fn search<E>(
    line: &[Sha],
    sought: Status,
    names: BTreeSet<String>,
    measure: impl FnMut(&Probe) -> Result<Outcome, E>,
) -> (Findings, Option<Stop<E>>) {
    let (measured, broken, found) = Default::default();
    let mut search = Search { line, sought, measure, measured, asked: 0, broken, found };
    let stop = search.follow(0, line.len().saturating_sub(1), &names, 0).err();
    let mut findings = Findings::default();
    for (finding, is_gradual) in search.found {
        if is_gradual { &mut findings.gradual } else { &mut findings.culprits }.push(finding);
    }
    for all in [&mut findings.culprits, &mut findings.gradual] {
        all.sort_by_cached_key(|finding| line.iter().position(|commit| *commit == finding.sha));
    }
    (findings, stop)
}

impl<E, F: FnMut(&Probe) -> Result<Outcome, E>> Search<'_, F> {
    /// Compares two commits, and finds what explains their difference.
    fn follow(&mut self, base: usize, head: usize, names: &BTreeSet<String>, unconfirmed: u8) -> Result<(), Stop<E>> {
        if base == head {
            return Ok(());
        }
        let mut span = self.require(Probe { base, head, names: names.clone(), wants_profiles: head == base + 1 })?;
        let is_asked_for = |row: &Row| !names.is_disjoint(&names_of([row]));
        span.rows.retain(|row| row.status == self.sought && is_asked_for(row));
        let Some(lead) = span.rows.iter().max_by(|one, other| one.size_of_change().total_cmp(&other.size_of_change()))
        else {
            return Ok(());
        };
        let (names, earlier) = (names_of(&span.rows), self.found.len());
        let (before, after) = self.narrow(base, head, lead)?;
        let pair = self.require(Probe { base: before, head: after, names: names.clone(), wants_profiles: true })?;
        let is_confirmed = pair.rows.iter().any(|row| row.status == self.sought && is_same(row, lead));
        self.note_culprit(pair, &span.rows);

        let unconfirmed = unconfirmed + u8::from(!is_confirmed);
        if !is_confirmed {
            // One of the figures that led here may be wrong, so none of them is used again.
            self.measured.retain(|earlier| earlier.probe.base != base);
        }
        if unconfirmed < MOST_UNCONFIRMED {
            self.follow(base, before, &names, unconfirmed)?;
            self.follow(after, head, &names, unconfirmed)?;
        }
        self.note_rest_as_gradual(span, earlier);
        Ok(())
    }

    /// Halves the range, always into the half with more of `lead`'s change, until no commit inside can be measured.
    ///
    /// Each commit is compared with `base`, whose set-up then serves throughout, and no errors add up.
    fn narrow(&mut self, base: usize, head: usize, lead: &Row) -> Result<(usize, usize), Stop<E>> {
        let whole = self.change_in(std::slice::from_ref(lead), lead).unwrap_or_default();
        let (mut before, mut after) = ((base, Change::default()), (head, whole));
        let (names, mut skipped) = (names_of([lead]), self.broken.clone());
        while let Some(middle) = next_between(before.0, after.0, &skipped) {
            let probe = Probe { base, head: middle, names: names.clone(), wants_profiles: middle == base + 1 };
            let rows = self.ask(probe)?.map(|span| span.rows).unwrap_or_default();
            match self.change_in(&rows, lead) {
                Some(change) if change.is_past_half_way(before.1, after.1) => after = (middle, change.least(after.1)),
                Some(change) => before = (middle, change),
                None => _ = skipped.insert(middle),
            }
        }
        Ok((before.0, after.0))
    }

    /// How far `lead`'s benchmark has moved. `None` if it was not measured.
    fn change_in(&self, rows: &[Row], lead: &Row) -> Option<Change> {
        let is_measured = |row: &&Row| row.is_decided() || row.status == Status::Inconclusive && row.speedup.is_some();
        let Some(row) = rows.iter().find(|row| is_same(row, lead)) else {
            // A further metric has a row only where it has changed.
            return rows.iter().filter(is_measured).any(|row| has_same_name(row, lead)).then(Change::default);
        };
        let (is_sought, sign) = (row.status == self.sought, if self.sought == Status::Regression { -1.0 } else { 1.0 });
        let size = match row.speedup.zip(lead.speedup) {
            _ if row.unreached => 0.0,
            Some((speedup, _)) => sign * speedup.ln(),
            // A count that leaves zero has no speedup, so only its verdict can tell.
            None if is_sought => lead.size_of_change().max(1.0),
            None => 0.0,
        };
        let error = row.interval.map_or(0.0, |[low, high]| (high / low).ln() / 2.0);
        is_measured(&row).then_some(Change { size, error, is_sought })
    }

    fn note_culprit(&mut self, mut pair: Span, whole: &[Row]) {
        if !pair.rows.iter().any(|row| row.status == self.sought) {
            return;
        }
        // An undecided row belongs here too if most of its change is here.
        let holds_most = |row: &Row, of: &Row| {
            self.change_in(std::slice::from_ref(row), of).is_some_and(|change| 2.0 * change.size > of.size_of_change())
        };
        pair.rows.retain(|row| {
            row.status == self.sought
                || row.status == Status::Inconclusive && whole.iter().any(|of| is_same(row, of) && holds_most(row, of))
        });
        let or_one_of = self.line[pair.probe.base + 1..pair.probe.head].to_vec();
        self.found.push((Finding { or_one_of, ..self.finding(pair) }, false));
    }

    /// Notes the span's rows that no finding from the index `first` on explains.
    fn note_rest_as_gradual(&mut self, mut span: Span, first: usize) {
        if self.found[first..].iter().all(|(_, is_gradual)| *is_gradual) {
            self.found.truncate(first);
        }
        let explained: Vec<&Row> = self.found[first..].iter().flat_map(|(finding, _)| &finding.benchmarks).collect();
        span.rows.retain(|row| !explained.iter().any(|other| is_same(row, other)));
        if !span.rows.is_empty() {
            self.found.push((self.finding(span), true));
        }
    }

    fn finding(&self, Span { probe, comparison_id, rows }: Span) -> Finding {
        let mut finding = Finding {
            sha: self.line[probe.head].clone(),
            subject: None,
            base: self.line[probe.base].clone(),
            commits: probe.head - probe.base,
            or_one_of: Vec::new(),
            benchmarks: Vec::new(),
            comparison_id,
        };
        finding.add(rows);
        finding
    }

    /// Like [`Self::ask`], for a head that the search cannot do without.
    fn require(&mut self, probe: Probe) -> Result<Span, Stop<E>> {
        let (base, head) = (probe.base, probe.head);
        self.ask(probe)?.map_err(|cause| self.not_measured(base, head, cause))
    }

    /// Measures, unless an earlier comparison has the answer. The inner error says why head is broken.
    fn ask(&mut self, probe: Probe) -> Result<Result<Span, String>, Stop<E>> {
        let answers = |Span { probe: known, .. }: &&Span| {
            (known.base, known.head) == (probe.base, probe.head)
                && known.names.is_superset(&probe.names)
                && known.wants_profiles >= probe.wants_profiles
        };
        if let Some(known) = self.measured.iter().find(answers) {
            return Ok(Ok(known.clone()));
        }
        self.asked += 1;
        if self.asked > MOST_COMPARISONS {
            return Err(Stop::Failed(Failure::TooLong));
        }
        match (self.measure)(&probe).map_err(Stop::Caller)? {
            Outcome::Measured { comparison_id, rows } => {
                let span = Span { probe, comparison_id, rows };
                self.measured.push(span.clone());
                Ok(Ok(span))
            }
            Outcome::HeadIsBroken(cause) => {
                self.broken.insert(probe.head);
                Ok(Err(cause))
            }
            Outcome::NotMeasured(cause) => Err(self.not_measured(probe.base, probe.head, cause)),
        }
    }

    fn not_measured(&self, base: usize, head: usize, cause: String) -> Stop<E> {
        Stop::Failed(Failure::NotMeasured { base: self.line[base].clone(), head: self.line[head].clone(), cause })
    }
}

/// The middle of a stretch of untried commits between two: the longest, or with many broken ones an outermost.
fn next_between(before: usize, after: usize, skipped: &BTreeSet<usize>) -> Option<usize> {
    let tried: Vec<usize> = [before].into_iter().chain(skipped.range(before..after).copied()).chain([after]).collect();
    let may_try = |ends: &&[usize]| tried.len() < MOST_BROKEN + 2 || ends[0] == before || ends[1] == after;
    let longest = tried.windows(2).filter(may_try).max_by_key(|ends| ends[1] - ends[0])?;
    (longest[1] - longest[0] > 1).then(|| longest[0].midpoint(longest[1]))
}

fn has_same_name(one: &Row, other: &Row) -> bool {
    one.has_name(&other.name) || other.has_name(&one.name)
}

fn is_same(one: &Row, other: &Row) -> bool {
    one.metric == other.metric && has_same_name(one, other)
}
