//! Finds and reads the chosen rows of a comparison, of which a large one has only the first in memory.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use photofinish_core::comparison::{Comparison, Row};
use photofinish_core::stats::verdict::Status;
use photofinish_store::{BATCH, ComparisonId, Excerpt, Extent, RepositoryId, UnreadRows};

use super::choice::{RowChoice, Shown};
use super::selection::{Counts, Place, Selection};
use crate::App;
use crate::http::Result;

pub(crate) const MOST_BLOCKERS_LISTED: usize = 20;
/// What a page needs above its table.
pub(crate) const LEADING_ROWS: Extent = Extent::Leading(MOST_BLOCKERS_LISTED);

pub(crate) async fn excerpt(app: &App, repository: RepositoryId, id: ComparisonId) -> Result<Option<Excerpt>> {
    let _turn = app.capacity.views.turn().await;
    Ok(app.store.excerpt(repository, id, LEADING_ROWS).await?)
}

pub(crate) struct RowReader<'a> {
    app: &'a App,
    id: ComparisonId,
    comparison: &'a Comparison,
    unread: &'a [UnreadRows],
}

/// Some of the chosen rows, and the numbers of all.
#[derive(Default)]
pub(crate) struct ChosenRows<'a> {
    pub rows: Vec<Shown<'a>>,
    /// How many come before `rows`.
    pub skipped: usize,
    pub total: usize,
    pub counts: Counts,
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
        if self.can_pass_over(choice, wanted.end) {
            let _turn = self.app.capacity.views.turn().await;
            return self.read_by_status(choice, wanted).await;
        }
        let wanted = if self.is_whole() { 0..usize::MAX } else { wanted };
        let mut turn = if self.is_whole() { None } else { self.app.capacity.views.turn().await };
        let positions = self.positions(choice).await?;
        if positions.iter().flatten().map(Range::len).sum::<usize>() > BATCH {
            drop(turn);
            turn = self.app.capacity.large_reads.turn().await;
        }
        let (places, counts) = self.select(Selection::of_first(wanted.end, choice), &positions).await?;
        let rows = self.fetch(choice, places.get(wanted.start..).unwrap_or_default()).await?;
        drop(turn);
        Ok(ChosenRows { rows, skipped: wanted.start, total: counts.of(choice.status), counts })
    }

    /// Visits all chosen rows in their order, in batches.
    pub async fn for_each_batch(
        &self,
        choice: &RowChoice,
        mut visit: impl FnMut(Vec<Shown<'a>>) -> Result<()>,
    ) -> Result<()> {
        if self.can_pass_over(choice, usize::MAX) {
            for start in (0..self.counts().of(choice.status)).step_by(BATCH) {
                visit(self.read_by_status(choice, start..start + BATCH).await?.rows)?;
            }
            return Ok(());
        }
        let (places, _) = self.select(Selection::of_first(usize::MAX, choice), &self.positions(choice).await?).await?;
        // Each batch of sorted rows may need every part, so those batches are larger.
        for batch in places.chunks(if choice.sort.is_some() { 4 * BATCH } else { BATCH }) {
            visit(self.fetch(choice, batch).await?)?;
        }
        Ok(())
    }

    /// Whether the rows before the wanted ones can stay unread. With two lists, either's rows may lie between the other's.
    fn can_pass_over(&self, choice: &RowChoice, end: usize) -> bool {
        !self.is_whole() && choice.is_by_status_alone() && (self.unread.len() == 1 || end <= BATCH)
    }

    fn counts(&self) -> Counts {
        let mut by_status = self.comparison.counts.clone();
        by_status.retain(|_, count| *count > 0);
        Counts { all: by_status.values().sum(), by_status }
    }

    /// For each list, the unread rows that may be chosen.
    async fn positions(&self, choice: &RowChoice) -> Result<Vec<Vec<Range<usize>>>> {
        let mut positions = Vec::new();
        for list in self.unread {
            positions.push(self.app.store.positions_mentioning(list, choice.mention().as_deref()).await?);
        }
        Ok(positions)
    }

    async fn select(
        &self,
        mut selection: Selection<'_>,
        positions: &[Vec<Range<usize>>],
    ) -> Result<(Vec<Place>, Counts)> {
        for (index, row) in self.comparison.benchmarks.iter().enumerate() {
            selection.add(Place::new(None, index), row);
        }
        for (number, (list, positions)) in self.unread.iter().zip(positions).enumerate() {
            let visit = |index, row: Row| selection.add(Place::new(Some(number), index), &row);
            self.app.store.scan_rows(list, positions, visit).await?;
        }
        Ok(selection.finish())
    }

    /// Reads only the parts that may hold the wanted rows, since the lists are in order and their counts are known.
    async fn read_by_status(&self, choice: &RowChoice, wanted: Range<usize>) -> Result<ChosenRows<'a>> {
        let (mut rows, mut total, counts) = (Vec::new(), 0, self.counts());
        for (status, count) in
            counts.by_status.iter().filter(|(status, _)| choice.status.is_none_or(|chosen| chosen == **status))
        {
            let own = wanted.start.saturating_sub(total)..wanted.end.saturating_sub(total).min(*count);
            if !own.is_empty() {
                rows.extend(self.of_status(*status, *count, own).await?);
            }
            total += count;
        }
        Ok(ChosenRows { rows, skipped: wanted.start, total, counts })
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
            self.app.store.scan_rows(list, &[needed], |_, row| read.push(row)).await?;
            self.app.store.attach_profiles(self.id, &mut read).await?;
            rows.extend(read.into_iter().map(Cow::Owned));
            passed += before;
        }
        rows.sort_by_cached_key(|row| row.rank());
        let rows = rows.into_iter().skip(wanted.start - passed).take(wanted.len());
        Ok(rows.map(|row| Shown { row, is_judged: true }).collect())
    }

    async fn fetch(&self, choice: &RowChoice, places: &[Place]) -> Result<Vec<Shown<'a>>> {
        let mut read = HashMap::new();
        for (number, list) in self.unread.iter().enumerate() {
            let own = places.iter().filter(|place| place.list() == Some(number));
            let mut positions: Vec<_> = own.map(|place| place.index()..place.index() + 1).collect();
            positions.sort_unstable_by_key(|range| range.start);
            let mut rows = Vec::with_capacity(positions.len());
            self.app.store.scan_rows(list, &positions, |_, row| rows.push(row)).await?;
            self.app.store.attach_profiles(self.id, &mut rows).await?;
            read.extend(positions.iter().map(|range| Place::new(Some(number), range.start)).zip(rows));
        }
        let shown = places.iter().filter_map(|place| {
            choice.show(match place.list() {
                None => Cow::Borrowed(self.comparison.benchmarks.get(place.index())?),
                Some(_) => Cow::Owned(read.remove(place)?),
            })
        });
        Ok(shown.collect())
    }
}
