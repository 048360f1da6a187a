//! Ties long chains down. The errors of a chain's pairs add up, and one pair across all of them has only its own.

use photofinish_store::{RepositoryId, StoreError};

use super::default_branch::DefaultBranch;
use crate::App;
use crate::bisections::budget;

/// A chain is tied down whenever it has grown by this many commits.
const LONGEST_UNTIED: usize = 20;
/// A tag further back than this many measured commits is not used, since the analysis would not read all between.
const FARTHEST: i64 = 120;

pub(super) async fn queue_due(app: &App, repository: RepositoryId, branch: &DefaultBranch) -> Result<(), StoreError> {
    let Some((name, plan)) = branch.name.as_ref().zip(branch.plan()) else { return Ok(()) };
    // A backfill's commits end in any order, so the tagged one may be missing from the chain until then.
    if app.store.is_backfilling(repository).await? {
        return Ok(());
    }
    let tags = branch.refs.iter().filter(|one| one.is_tag).filter_map(|tag| branch.positions.get(&tag.commit));
    let tags: Vec<i32> = tags.copied().collect();
    for suite in &plan.suites {
        let measured = app.store.chained_positions(repository, &suite.name, FARTHEST).await?;
        let tied = app.store.last_tied_down(repository, &suite.name).await?;
        let tied = tied.and_then(|commit| branch.positions.get(&commit).copied());
        let commit = |position: i32| branch.commits.get(usize::try_from(position).ok()?);
        if let Some([Some(base), Some(head)]) = due_pair(&measured, tied, &tags).map(|pair| pair.map(commit))
            && budget::is_left(app, repository).await?
        {
            app.store.tie_down(repository, &suite.name, [base, head], name).await?;
        }
    }
    Ok(())
}

/// The positions of base and head. Base is the first measured commit from the last tag that is far enough back.
///
/// A tag that is not in the chain would tie nothing down. Where the tag is too far back, the last tie-down serves.
fn due_pair(measured: &[i32], tied: Option<i32>, tags: &[i32]) -> Option<[i32; 2]> {
    let far_enough = measured.get(..measured.len().checked_sub(LONGEST_UNTIED)?)?;
    let latest = far_enough.last().filter(|latest| tied.is_none_or(|tied| tied <= **latest))?;
    let tag = tags.iter().filter(|tag| *tag <= latest).max();
    let start = tag.filter(|tag| Some(*tag) >= measured.first()).copied().or(tied);
    Some([*far_enough.iter().find(|position| Some(**position) >= start)?, *measured.last()?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_chain_is_tied_to_its_last_distant_tag_once_for_every_twenty_commits() {
        let even = |count: i32| (1..=count).map(|number| 2 * number).collect::<Vec<_>>();
        assert_eq!(due_pair(&even(20), None, &[]), None);
        assert_eq!(due_pair(&even(21), None, &[]), Some([2, 42]));
        assert_eq!(due_pair(&even(40), Some(42), &[7]), None);
        assert_eq!(due_pair(&even(41), Some(42), &[4, 7, 80]), Some([8, 82]));
        assert_eq!(due_pair(&even(41), Some(42), &[1]), Some([42, 82]));
    }
}
