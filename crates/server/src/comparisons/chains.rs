//! Finds the paired comparisons that lead from one commit to another.

use std::collections::{HashMap, VecDeque};

use photofinish_core::judge::chained::PairedLink;
use photofinish_core::model::Sha;
use photofinish_store::{PairedJob, RepositoryId, Store, StoreError, Stream};

/// Anyone can ask for a chain, so the rows that it reads are limited.
const MOST_ROWS: usize = 100_000;

/// The shortest chain, or none if it is too long for a suite of this many `benchmarks`.
pub(super) async fn links(
    store: &Store,
    repository: RepositoryId,
    stream: &Stream,
    ends: [&Sha; 2],
    benchmarks: usize,
) -> Result<Vec<PairedLink>, StoreError> {
    let jobs = store.paired_jobs(repository, stream, ends).await?;
    let way = shortest_way(&jobs, ends).filter(|way| way.len() * benchmarks <= MOST_ROWS).unwrap_or_default();
    let mut rows = store.rows_of_jobs(&way.iter().map(|(job, _)| job.id.0).collect::<Vec<_>>()).await?;
    let link = |(job, is_reversed): (&PairedJob, bool)| PairedLink {
        rows: rows.remove(&job.id.0).unwrap_or_default(),
        is_reversed,
    };
    Ok(way.into_iter().map(link).collect())
}

/// A breadth-first search. A job may be taken backwards, as between two commits that each met the same base.
fn shortest_way<'a>(jobs: &'a [PairedJob], [base, head]: [&'a Sha; 2]) -> Option<Vec<(&'a PairedJob, bool)>> {
    let mut leaving = HashMap::<&Sha, Vec<(&PairedJob, bool)>>::new();
    for job in jobs {
        leaving.entry(&job.base).or_default().push((job, false));
        leaving.entry(&job.head).or_default().push((job, true));
    }
    let (mut reached_by, mut queue) = (HashMap::from([(base, None)]), VecDeque::from([base]));
    while let Some(commit) = queue.pop_front().filter(|commit| *commit != head) {
        for &(job, is_reversed) in leaving.get(commit).into_iter().flatten() {
            let next = if is_reversed { &job.base } else { &job.head };
            reached_by.entry(next).or_insert_with(|| {
                queue.push_back(next);
                Some((job, is_reversed, commit))
            });
        }
    }
    let back = std::iter::successors(*reached_by.get(head)?, |(.., from)| *reached_by.get(from)?);
    let mut way: Vec<_> = back.map(|(job, is_reversed, _)| (job, is_reversed)).collect();
    way.reverse();
    Some(way)
}
