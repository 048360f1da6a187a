//! A side's list of benchmarks, and the groups that its worker could not list.

use std::path::Path;

use photofinish_core::config::Filter;
use photofinish_core::model::results::MAX_NAME_CHARS;
use photofinish_core::model::{BenchmarkRun, Details, Problem, Run, Side, Variant};
use photofinish_core::text::{self, one_line};
use photofinish_protocol::Catalog;

use super::LockstepSide;
use crate::lockstep::results::outcome;
use crate::scheduler::budget::MAX_BENCHMARKS;

impl LockstepSide<'_> {
    pub(super) fn list(&mut self, catalog: Catalog) -> Result<(), String> {
        if catalog.unavailable.len() > MAX_BENCHMARKS {
            return Err(format!("it could not list more than the limit of {MAX_BENCHMARKS} groups"));
        }
        self.unavailable = catalog.unavailable;
        let packages =
            self.driver.packages(&self.job.workspace.checkout(self.side)).into_iter().chain(catalog.packages);
        self.run.packages =
            packages.take(10_000).map(|(name, version)| (one_line(&name, 200), one_line(&version, 200))).collect();
        let mut selected = 0;
        for benchmark in catalog.benchmarks {
            let name = self.shown_name(&benchmark.name);
            let new_name = self.job.plan.policy.new_name(&name).filter(|_| self.side == Side::Base);
            let is_wanted = |filter: &Filter| filter.matches(&name) || new_name.is_some_and(|new| filter.matches(&new));
            if !self.job.plan.filter.as_ref().is_none_or(is_wanted) {
                continue;
            }
            let source = benchmark.source.and_then(|path| self.job.workspace.in_checkout(self.side, Path::new(&path)));
            self.sources.extend(source.map(|source| (name.clone(), source)));
            let details =
                Details { fingerprint: benchmark.fingerprint.map(|text| one_line(&text, 100)), ..Details::default() };
            selected += 1;
            let file = benchmark.file.map(|file| one_line(&self.shown_name(&file), 500));
            let variant = benchmark.variant.map(|variant| Variant {
                group: one_line(&self.shown_name(&variant.group), MAX_NAME_CHARS),
                label: one_line(&variant.label, 200),
            });
            let refusal = if selected > MAX_BENCHMARKS {
                format!("it has more than the limit of {MAX_BENCHMARKS} benchmarks; set a filter")
            } else if name.is_empty() || name.chars().count() > MAX_NAME_CHARS {
                format!("a benchmark's name takes 1 to {MAX_NAME_CHARS} characters: {:?}", text::shorten(&name, 80))
            } else if self
                .add(benchmark.name, BenchmarkRun { variant, details, ..BenchmarkRun::new(name.clone(), file) })
            {
                continue;
            } else {
                format!("two benchmarks are named {name:?}")
            };
            self.run.benchmarks.clear();
            self.index.clear();
            return Err(refusal);
        }
        self.is_listed = true;
        self.job.note(&format!("{} has {}", self.side, text::count(selected, "benchmark")));
        Ok(())
    }

    /// Adds a benchmark. Returns false if its name is taken.
    pub fn add(&mut self, own_name: String, benchmark: BenchmarkRun) -> bool {
        let is_new = !self.index.contains_key(&benchmark.name);
        if is_new {
            self.index.insert(benchmark.name.clone(), (self.run.benchmarks.len(), own_name));
            self.run.benchmarks.push(benchmark);
        }
        is_new
    }

    /// Lets a renamed benchmark be found by head's name for it.
    pub fn add_alias(&mut self, name: &str, old_name: &str) {
        if let Some(entry) = self.index.get(old_name).cloned() {
            self.index.insert(name.to_owned(), entry);
        }
    }

    /// Gives the benchmarks that `other` has, in groups that this side could not list, the group's
    /// outcome. On head, a broken group in which none is known becomes a failed row itself.
    pub fn account_for_unlisted(&mut self, other: &[BenchmarkRun]) {
        for group in std::mem::take(&mut self.unavailable) {
            let outcome = outcome(group.failed, &group.reason, &group.details);
            let prefix = self.shown_name(&group.prefix);
            let mut members: Vec<(String, Option<String>)> = (other.iter())
                .filter(|run| run.name.starts_with(&prefix) && !self.index.contains_key(&run.name))
                .map(|run| (run.name.clone(), run.file.clone()))
                .collect();
            if members.is_empty() && group.failed && self.side == Side::Head {
                members.push((group_name(&prefix), None));
            }
            for (name, file) in members {
                self.add(name.clone(), BenchmarkRun { outcome: outcome.clone(), ..BenchmarkRun::new(name, file) });
            }
        }
    }

    /// Lists each group that does not load as a failed benchmark.
    pub fn add_broken_groups(&mut self) {
        for group in std::mem::take(&mut self.unavailable).into_iter().filter(|group| group.failed) {
            let (name, outcome) =
                (group_name(&self.shown_name(&group.prefix)), outcome(true, &group.reason, &group.details));
            self.add(name.clone(), BenchmarkRun { outcome, ..BenchmarkRun::new(name, None) });
        }
    }

    pub fn has_broken_group(&self) -> bool {
        self.unavailable.iter().any(|group| group.failed)
    }

    /// Marks the side as failed to start if all its benchmarks are in modules that do not load.
    pub fn give_up_if_nothing_loaded(&mut self) {
        if let Some(Problem { message, log }) = self.run.total_failure(1).cloned() {
            let message = format!("{}'s benchmarks could not be listed: {message}", self.side);
            self.run = Run { problem: Some(Problem { message, log }), ..Run::default() };
            self.index.clear();
        }
    }

    /// Replaces the checkout's path with `.`, so that the name is the same on both sides and in every job.
    fn shown_name(&self, name: &str) -> String {
        let checkout = self.job.workspace.path_in_sandbox(self.side, &self.job.workspace.checkout(self.side));
        text::single_line(&name.replace(&*checkout.to_string_lossy(), "."))
    }
}

fn group_name(prefix: &str) -> String {
    let name = Some(prefix.trim_end_matches([':', '/', '.'])).filter(|name| !name.is_empty());
    text::shorten(name.unwrap_or("(collection)"), MAX_NAME_CHARS)
}
