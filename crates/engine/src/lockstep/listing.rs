//! Works out what is to be measured, from the two sides' lists and the config's policy.

use photofinish_core::judge::match_sides;
use photofinish_core::model::Outcome;

use super::runner::{Listing, LockstepRunner};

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
        let sides = match_sides(policy, &on_base, &self.head.run.benchmarks);
        let mut listing = Listing::default();
        for &(base_run, head_run) in &sides {
            let Some(run) = head_run.or(base_run).filter(|run| !policy.ignores(&base_run.unwrap_or(run).name)) else {
                continue;
            };
            let is_new = base_run.is_none() && run.outcome == Outcome::Ok;
            match (&mut self.base, base_run, self.head.source(&run.name)) {
                (Some(base), _, Some(source)) if is_new && base.can_borrow_from(&self.head) => {
                    base.borrow(run, &self.head);
                    listing.borrowed.push(run.name.clone());
                    listing.sources.insert(source.to_owned());
                }
                (base, base_run, _) => {
                    if let Some((base, base_run)) = base.as_mut().zip(base_run) {
                        base.add_alias(&run.name, &base_run.name);
                    }
                    listing.own.push(run.name.clone());
                }
            }
        }
        self.schedule.compared =
            listing.borrowed.len() + sides.iter().filter(|(base, head)| base.and(*head).is_some()).count();
        listing
    }
}
