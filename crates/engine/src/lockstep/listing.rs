//! Works out what is to be measured, from the two sides' lists and the config's policy.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use photofinish_core::judge::{Sides, match_sides};
use photofinish_core::model::{BenchmarkRun, Outcome};
use photofinish_core::text;
use similar::TextDiff;

use super::runner::{Listing, LockstepRunner};

const MOST_DIFF_CHARS: usize = 2000;

impl LockstepRunner<'_> {
    pub(crate) fn list(&mut self) -> Listing {
        let on_base = |runner: &Self| runner.base.as_ref().map(|base| base.run.benchmarks.clone());
        let listed_on_base = on_base(self).unwrap_or_default();
        if let Some(base) = &mut self.base {
            base.align_parameters(&self.head);
            base.account_for_unlisted(&self.head.run.benchmarks);
            if listed_on_base.is_empty() {
                base.give_up_if_nothing_loaded();
            }
        }
        self.head.account_for_unlisted(&listed_on_base);

        let (on_base, policy) = (on_base(self).unwrap_or_default(), &self.schedule.job.plan.policy);
        let on_head = self.head.run.benchmarks.clone();
        let sides = match_sides(policy, &on_base, &on_head);
        let in_other_shards = self.in_other_shards(&sides);
        let (mut listing, mut borrowable) = (Listing::default(), 0);
        for &(base_run, head_run) in &sides {
            let Some(run) = head_run.or(base_run).filter(|run| !policy.ignores(&base_run.unwrap_or(run).name)) else {
                continue;
            };
            let is_new = base_run.is_none() && run.outcome == Outcome::Ok;
            let can_borrow = self.base.as_ref().is_some_and(|base| base.can_borrow_from(&self.head));
            let source = self.head.source(&run.name).filter(|_| is_new && can_borrow).map(Path::to_owned);
            // Other shards' benchmarks count too, since a verdict's evidence depends on the size of the whole suite.
            borrowable += usize::from(source.is_some());
            if in_other_shards.contains(&run.name) {
                let lister = if head_run.is_some() { Some(&mut self.head) } else { self.base.as_mut() };
                lister
                    .and_then(|side| side.benchmark_mut(&run.name))
                    .into_iter()
                    .for_each(|run| run.details.in_other_shard = true);
                continue;
            }
            if let Some((base_run, head_run)) = base_run.zip(head_run) {
                self.note_function_diff(base_run, head_run);
            }
            match (&mut self.base, base_run, source) {
                (Some(base), _, Some(source)) => {
                    base.borrow(run, &self.head);
                    listing.borrowed.push(run.name.clone());
                    listing.sources.insert(source);
                }
                (base, base_run, _) => {
                    if let Some((base, base_run)) = base.as_mut().zip(base_run) {
                        base.add_alias(&run.name, &base_run.name);
                    }
                    listing.own.push(run.name.clone());
                }
            }
        }
        self.schedule.compared = borrowable + sides.iter().filter(|(base, head)| base.and(*head).is_some()).count();
        listing
    }

    /// Variants are compared within one process, so each group of them stays in one shard.
    fn in_other_shards(&self, sides: &[Sides<'_>]) -> HashSet<String> {
        let plan = self.schedule.job.plan;
        let Some(shard) = &plan.shard else { return HashSet::new() };
        let mut groups = HashMap::<&str, Vec<String>>::new();
        for (base, head) in sides {
            if let Some(run) = head.or(*base).filter(|run| !plan.policy.ignores(&base.unwrap_or(run).name)) {
                let group = run.variant.as_ref().map_or(&run.name, |variant| &variant.group);
                groups.entry(group).or_default().push(run.name.clone());
            }
        }
        shard.left_to_others(groups.into_values())
    }

    fn note_function_diff(&mut self, on_base: &BenchmarkRun, on_head: &BenchmarkRun) {
        let diff = || {
            let [before, after] = [on_base, on_head].map(|run| run.details.fingerprint.as_ref());
            let before = self.base.as_ref()?.functions.get(before.filter(|_| before != after)?)?;
            let diff = TextDiff::from_lines(before, self.head.functions.get(after?)?);
            let diff = diff.unified_diff().missing_newline_hint(false).context_radius(2).to_string();
            Some(text::shorten(text::printable(&diff).trim_end(), MOST_DIFF_CHARS))
        };
        let diff = diff().filter(|diff| !diff.is_empty());
        self.head.benchmark_mut(&on_head.name).into_iter().for_each(|run| run.details.function_diff = diff.clone());
    }
}
