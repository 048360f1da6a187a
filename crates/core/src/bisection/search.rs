//! The search itself. It depends on nothing but the outcomes that it is given, so a server resumes it by replaying them.

use std::collections::BTreeSet;
use std::slice::from_ref;

use super::change::{Change, is_same};
use super::findings::{Finding, Findings, Part};
use super::probe::{Outcome, Probe, names_of};
use crate::comparison::Row;
use crate::model::Sha;
use crate::stats::verdict::Status;

/// After this many commits that cannot be measured around one change, the rest between them are not tried.
const MOST_BROKEN: usize = 12;
/// A commit may fail to be confirmed through one noisy figure. When that happens again nearby, the change is gradual.
const MOST_UNCONFIRMED: u8 = 2;
/// A culprit counts as repaired if a later commit gives back this share of its change.
const REPAIRED: f64 = 0.8;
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
    part: Option<Part>,
}

struct Search<'a, F> {
    line: &'a [Sha],
    sought: Status,
    measure: F,
    measured: Vec<Span>,
    asked: usize,
    /// The commits on which nothing can be measured.
    broken: BTreeSet<usize>,
    culprits: Vec<Span>,
    gradual: Vec<Span>,
}

/// Explains the rows of the `sought` status in the comparison of `line`'s ends, which is the first that `measure` is
/// asked for. What was found before a stop is returned with it.
pub fn search<E>(
    line: &[Sha],
    sought: Status,
    names: BTreeSet<String>,
    measure: impl FnMut(&Probe) -> Result<Outcome, E>,
) -> (Findings, Option<Stop<E>>) {
    let (measured, broken, culprits, gradual) = Default::default();
    let mut search = Search { line, sought, measure, measured, asked: 0, broken, culprits, gradual };
    let stop = search.follow(0, line.len().saturating_sub(1), &names, 0).and_then(|()| search.confirm_gradual()).err();
    let findings = |mut spans: Vec<Span>, are_culprits: bool| {
        spans.retain(|span| span.rows.iter().any(|row| row.status == sought) && (are_culprits || stop.is_none()));
        spans.sort_by_key(|span| span.probe.head);
        spans.into_iter().map(|span| span.into_finding(line, are_culprits)).collect()
    };
    (Findings { culprits: findings(search.culprits, true), gradual: findings(search.gradual, false) }, stop)
}

impl Span {
    fn largest_change(&self) -> Option<&Row> {
        self.rows.iter().max_by(|one, other| one.size_of_change().total_cmp(&other.size_of_change()))
    }

    fn into_finding(self, line: &[Sha], is_culprit: bool) -> Finding {
        let Probe { base, head, .. } = self.probe;
        let mut finding = Finding {
            sha: line[head].clone(),
            subject: None,
            base: line[base].clone(),
            commits: head - base,
            or_one_of: if is_culprit { line[base + 1..head].to_vec() } else { Vec::new() },
            part: self.part,
            benchmarks: Vec::new(),
            comparison_id: self.comparison_id,
        };
        finding.add(self.rows);
        finding
    }
}

impl<E, F: FnMut(&Probe) -> Result<Outcome, E>> Search<'_, F> {
    /// Compares two commits, and finds what explains their difference.
    fn follow(&mut self, base: usize, head: usize, names: &BTreeSet<String>, unconfirmed: u8) -> Result<(), Stop<E>> {
        if base == head {
            return Ok(());
        }
        let mut span = self.require(Probe::new(base, head, names))?;
        span.rows.retain(|row| row.status == self.sought && !names.is_disjoint(&names_of([row])));
        let Some(lead) = span.largest_change() else { return Ok(()) };
        let (names, first_culprit, first_gradual) = (names_of(&span.rows), self.culprits.len(), self.gradual.len());
        let (before, after) = self.narrow(base, head, lead)?;
        let mut pair = self.confirm(Probe { wants_profiles: true, ..Probe::new(before, after, &names) }, lead)?;
        let is_confirmed = Change::of(lead, &pair.rows).is_some_and(|change| change.is_confirmed);
        let part = self.part(&pair, lead).filter(|_| !is_confirmed);
        // An undecided row belongs to the culprit too if most of its change is there.
        let holds_most =
            |row: &Row| span.rows.iter().any(|whole| is_same(row, whole) && Change::exceeds(0.5, whole, from_ref(row)));
        pair.rows.retain(|row| row.status == self.sought || row.status == Status::Inconclusive && holds_most(row));
        if pair.rows.iter().all(|row| row.status != self.sought) {
            pair.rows.clear();
        }
        self.culprits.push(pair);

        let unconfirmed = unconfirmed + u8::from(!is_confirmed);
        if !is_confirmed {
            // One of the figures that led here may be wrong, so none of them is used again.
            self.measured.retain(|earlier| earlier.probe.base != base);
        }
        if unconfirmed < MOST_UNCONFIRMED {
            let repair = self.find_repair(first_culprit, head, &names)?;
            let later = repair
                .map_or(vec![(after, head)], |(unrepaired, repaired)| vec![(after, unrepaired), (repaired, head)]);
            for (base, head) in [(base, before)].into_iter().chain(later) {
                self.follow(base, head, &names, unconfirmed)?;
            }
        }

        if self.culprits[first_culprit..].iter().all(|culprit| culprit.rows.is_empty()) {
            self.gradual.truncate(first_gradual);
        }
        let found = self.culprits[first_culprit..].iter().chain(&self.gradual[first_gradual..]);
        let explained: Vec<&Row> = found.flat_map(|span| &span.rows).collect();
        span.rows.retain(|row| !explained.iter().any(|other| is_same(row, other)));
        self.gradual.extend((!span.rows.is_empty()).then_some(Span { part, ..span }));
        Ok(())
    }

    /// Halves the range, always into the half with more of `lead`'s change, until no commit inside can be measured.
    ///
    /// Each commit is compared with `base`, whose set-up then serves throughout, and no errors add up.
    fn narrow(&mut self, base: usize, head: usize, lead: &Row) -> Result<(usize, usize), Stop<E>> {
        let whole = Change::of(lead, from_ref(lead)).unwrap_or_default();
        let (mut before, mut after) = ((base, Change::default()), (head, whole));
        let (names, mut skipped) = (names_of([lead]), self.broken.clone());
        while let Some(middle) = next_between(before.0, after.0, &skipped) {
            let rows = self.ask(Probe::new(base, middle, &names))?.map(|span| span.rows).unwrap_or_default();
            match Change::of(lead, &rows) {
                Some(change) if change.is_past_half_way(before.1, after.1) => after = (middle, change.least(after.1)),
                Some(change) => before = (middle, change),
                None => _ = skipped.insert(middle),
            }
        }
        Ok((before.0, after.0))
    }

    /// Measures a suspect against the commit before it. One that looks guilty without a verdict gets a second try.
    fn confirm(&mut self, probe: Probe, lead: &Row) -> Result<Span, Stop<E>> {
        let pair = self.require(probe.clone())?;
        let is_undecided = pair.rows.iter().any(|row| is_same(row, lead) && row.status == Status::Inconclusive);
        if is_undecided && Change::exceeds(0.5, lead, &pair.rows) { self.repeat(probe) } else { Ok(pair) }
    }

    /// The pair's one commit, if it clearly holds over a third of `lead`'s change.
    fn part(&self, Span { probe, rows, .. }: &Span, lead: &Row) -> Option<Part> {
        let holds_much = Change::of(lead, rows)?.is_clear() && Change::exceeds(1.0 / 3.0, lead, rows);
        let display = rows.iter().find(|row| is_same(row, lead))?.display.clone()?;
        (holds_much && probe.head == probe.base + 1).then(|| Part {
            sha: self.line[probe.head].clone(),
            subject: None,
            display,
        })
    }

    /// Looks for a commit up to `head` that undoes the culprit at this index, which would hide the change that lasts.
    /// It clears the culprit of the rows that were undone, and returns the two commits around the repair.
    fn find_repair(
        &mut self,
        index: usize,
        head: usize,
        names: &BTreeSet<String>,
    ) -> Result<Option<(usize, usize)>, Stop<E>> {
        let culprit = self.culprits[index].clone();
        if culprit.probe.head == head || culprit.rows.is_empty() {
            return Ok(None);
        }
        let mut rest = self.require(Probe::new(culprit.probe.head, head, names))?;
        let opposite = if self.sought == Status::Regression { Status::Improvement } else { Status::Regression };
        rest.rows.retain(|row| row.status == opposite && culprit.rows.iter().any(|own| is_same(row, own)));
        let Some(lead) = rest.largest_change() else { return Ok(None) };
        let (before, after) = self.narrow(culprit.probe.head, head, lead)?;
        let repair = self.require(Probe::new(before, after, names))?;
        let is_undone = |own: &Row| {
            repair.rows.iter().any(|row| {
                is_same(row, own) && row.status == opposite && row.size_of_change() >= REPAIRED * own.size_of_change()
            })
        };
        self.culprits[index].rows.retain(|own| !is_undone(own));
        Ok(Some((before, after)))
    }

    /// A gradual change rests on one verdict so far, so it is measured once more.
    fn confirm_gradual(&mut self) -> Result<(), Stop<E>> {
        for index in 0..self.gradual.len() {
            let Span { probe, rows, .. } = &self.gradual[index];
            let again = self.repeat(Probe::new(probe.base, probe.head, &names_of(rows)))?;
            let is_there =
                |row: &Row| again.rows.iter().any(|other| is_same(row, other) && other.status != Status::Untouched);
            self.gradual[index].rows.retain(|row| is_there(row) && Change::exceeds(0.0, row, &again.rows));
        }
        Ok(())
    }

    fn repeat(&mut self, probe: Probe) -> Result<Span, Stop<E>> {
        self.measured.retain(|earlier| (earlier.probe.base, earlier.probe.head) != (probe.base, probe.head));
        self.require(probe)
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
                let span = Span { probe, comparison_id, rows, part: None };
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
