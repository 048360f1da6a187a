//! Finds and reads the chosen rows of a comparison, of which a large one has only the first in memory.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use photofinish_core::comparison::{Comparison, Row};
use photofinish_core::stats::verdict::Status;
use photofinish_store::{ComparisonId, Excerpt, Extent, RepositoryId, UnreadRows};

use super::row_choice::{Candidate, Place, RowChoice, Shown};
use crate::App;
use crate::http::Result;

pub(super) const MOST_BLOCKERS_LISTED: usize = 20;
/// What a page needs above its table.
pub(super) const LEADING_ROWS: Extent = Extent::Leading(MOST_BLOCKERS_LISTED);

pub(super) async fn excerpt(app: &App, repository: RepositoryId, id: ComparisonId) -> Result<Option<Excerpt>> {
    let _turn = app.capacity.views.turn().await;
    Ok(app.store.excerpt(repository, id, LEADING_ROWS).await?)
}

pub(super) struct RowReader<'a> {
    app: &'a App,
    id: ComparisonId,
    comparison: &'a Comparison,
    unread: &'a [UnreadRows],
}

/// Some of the chosen rows, and the numbers of all.
#[derive(Default)]
pub(super) struct ChosenRows<'a> {
    pub rows: Vec<Shown<'a>>,
    /// How many come before `rows`.
    pub skipped: usize,
    pub total: usize,
    /// The judged rows of each status, under the other filters.
    pub counts: BTreeMap<Status, usize>,
    /// All rows under the other filters, judged or not.
    pub of_any_status: usize,
}

impl<'a> RowReader<'a> {
    /// `None` while the comparison has no results.
    pub fn new(app: &'a App, Excerpt { view, unread }: &'a Excerpt) -> Option<Self> {
        Some(Self { app, id: ComparisonId(view.id), comparison: view.results()?, unread })
    }

    pub fn is_whole(&self) -> bool {
        self.unread.iter().all(|list| list.positions.values().all(Range::is_empty))
    }

    /// The chosen rows at `wanted`. If all rows are in memory, it gives every chosen one.
    pub async fn read(&self, choice: &RowChoice, wanted: Range<usize>) -> Result<ChosenRows<'a>> {
        if !self.is_whole() && choice.is_by_status_alone() {
            return self.read_by_status(choice, wanted).await;
        }
        // One benchmark is in few parts. Any other choice may need them all.
        let line = &self.app.capacity;
        let _turn = match (self.is_whole(), &choice.open) {
            (true, _) => None,
            (false, Some(_)) => line.views.turn().await,
            (false, None) => line.large_reads.turn().await,
        };
        let mut candidates = self.candidates(choice).await?;
        let (mut counts, of_any_status) = (BTreeMap::new(), candidates.len());
        candidates.iter().filter_map(Candidate::status).for_each(|status| *counts.entry(status).or_default() += 1);
        choice.arrange(&mut candidates);
        let total = candidates.len();
        let wanted = if self.is_whole() { 0..total } else { wanted.start.min(total)..wanted.end.min(total) };
        let rows = self.fetch(choice, &candidates[wanted.clone()]).await?;
        Ok(ChosenRows { rows, skipped: wanted.start, total, counts, of_any_status })
    }

    /// Visits all chosen rows in their order, `at_once` at a time.
    pub async fn for_each_batch(
        &self,
        choice: &RowChoice,
        at_once: usize,
        mut visit: impl FnMut(Vec<Shown<'a>>) -> Result<()>,
    ) -> Result<()> {
        let mut candidates = self.candidates(choice).await?;
        choice.arrange(&mut candidates);
        for batch in candidates.chunks(at_once) {
            visit(self.fetch(choice, batch).await?)?;
        }
        Ok(())
    }

    /// The rows that pass every filter but the status, in their usual order.
    async fn candidates(&self, choice: &RowChoice) -> Result<Vec<Candidate>> {
        let (mut found, filter) = (Vec::new(), choice.filter());
        let rows = self.comparison.benchmarks.iter().enumerate();
        found.extend(rows.filter_map(|(index, row)| filter.candidate(Place::new(None, index), row)));
        for (number, list) in self.unread.iter().enumerate() {
            let all: Vec<_> = list.positions.values().cloned().collect();
            let visit = |index, row: Row| found.extend(filter.candidate(Place::new(Some(number), index), &row));
            self.app.store.scan_rows(list, &all, filter.mention().as_deref(), visit).await?;
        }
        filter.settle(&mut found);
        Ok(found)
    }

    /// Reads only the parts that may hold the wanted rows, since the lists are in order and their counts are known.
    async fn read_by_status(&self, choice: &RowChoice, wanted: Range<usize>) -> Result<ChosenRows<'a>> {
        let mut counts = self.comparison.counts.clone();
        counts.retain(|_, count| *count > 0);
        let (mut rows, mut total) = (Vec::new(), 0);
        let _turn = self.app.capacity.views.turn().await;
        for (status, count) in counts.iter().filter(|(status, _)| choice.status.is_none_or(|chosen| chosen == **status))
        {
            let own = wanted.start.saturating_sub(total)..wanted.end.saturating_sub(total).min(*count);
            if !own.is_empty() {
                rows.extend(self.of_status(*status, *count, own).await?);
            }
            total += count;
        }
        Ok(ChosenRows { rows, skipped: wanted.start, total, of_any_status: counts.values().sum(), counts })
    }

    /// The rows at `wanted` among the `count` that have this status.
    async fn of_status(&self, status: Status, count: usize, wanted: Range<usize>) -> Result<Vec<Shown<'a>>> {
        let in_memory = self.comparison.benchmarks.iter().filter(|row| row.status == status);
        let (mut rows, mut passed): (Vec<Cow<'a, Row>>, _) = (in_memory.map(Cow::Borrowed).collect(), 0);
        for list in self.unread {
            let Some(own) = list.positions.get(&status) else { continue };
            // So many of its rows come before the wanted ones, even if all other rows come before them too.
            let before = wanted.start.saturating_sub(count - own.len());
            let needed = own.start + before..own.end.min(own.start + wanted.end);
            let mut read = Vec::new();
            self.app.store.scan_rows(list, &[needed], None, |_, row| read.push(row)).await?;
            self.app.store.attach_profiles(self.id, &mut read).await?;
            rows.extend(read.into_iter().map(Cow::Owned));
            passed += before;
        }
        rows.sort_by_cached_key(|row| row.rank());
        let rows = rows.into_iter().skip(wanted.start - passed).take(wanted.len());
        Ok(rows.map(|row| Shown { row, is_judged: true }).collect())
    }

    async fn fetch(&self, choice: &RowChoice, candidates: &[Candidate]) -> Result<Vec<Shown<'a>>> {
        let mut read = HashMap::new();
        for (number, list) in self.unread.iter().enumerate() {
            let own = candidates.iter().map(|one| one.place).filter(|place| place.list() == Some(number));
            let mut positions: Vec<_> = own.map(|place| place.index()..place.index() + 1).collect();
            positions.sort_unstable_by_key(|range| range.start);
            let mut rows = Vec::with_capacity(positions.len());
            self.app.store.scan_rows(list, &positions, None, |_, row| rows.push(row)).await?;
            self.app.store.attach_profiles(self.id, &mut rows).await?;
            read.extend(positions.iter().map(|range| Place::new(Some(number), range.start)).zip(rows));
        }
        let shown = candidates.iter().filter_map(|Candidate { place, .. }| {
            choice.show(match place.list() {
                None => Cow::Borrowed(self.comparison.benchmarks.get(place.index())?),
                Some(_) => Cow::Owned(read.remove(place)?),
            })
        });
        Ok(shown.collect())
    }
}
