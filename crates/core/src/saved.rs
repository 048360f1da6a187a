//! A comparison as `compare --save` writes it, with the samples and stacks that its verdicts came from.

use std::collections::{BTreeMap, HashMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::{Comparison, Gate, GateContext, Revision, Row, SuiteSummary, SuiteVerdict};
use crate::config::{GitHubConfig, Threshold};
use crate::judge::shards::{self, ShardReport};
use crate::judge::{self, Sides, match_sides};
use crate::model::{Measurement, Problem, archive};
use crate::planning::{ShardNumber, SuitePlan};
use crate::profile::{ProfileOutcome, Stacks};

/// Plain Comparison JSON reads as one that has no `measured`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SavedComparison {
    #[serde(flatten)]
    pub comparison: Comparison,
    #[serde(default)]
    pub measured: Vec<MeasuredSuite>,
    #[serde(default)]
    pub github: GitHubConfig,
}

/// What came of running one suite, before any verdict.
#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
pub struct MeasuredSuite {
    pub plan: SuitePlan,
    pub result: SuiteResult,
    /// By the benchmark's name.
    #[serde(default)]
    pub profiles: BTreeMap<String, ProfileOutcome>,
}

#[derive(Clone, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum SuiteResult {
    Measured(Box<Measurement>),
    NotMeasured(Problem),
}

#[derive(Debug, thiserror::Error)]
pub enum MergeError {
    #[error("only the files that `compare --shard` saves can be merged")]
    NotAShard,
    #[error("the files are of different comparisons: {0}, and {1}")]
    Different(String, String),
    #[error("two files hold {0}")]
    Repeated(ShardNumber),
    #[error("{0} and {1} were measured with different suites, configs or flags")]
    DifferentPlans(ShardNumber, ShardNumber),
}

impl MeasuredSuite {
    pub fn measurement(&self) -> Option<&Measurement> {
        let SuiteResult::Measured(measurement) = &self.result else { return None };
        Some(measurement)
    }

    /// Checks the limits that a measurement of our own keeps to. The error names the one that is broken.
    pub fn check(&self) -> Result<(), String> {
        archive::check_suite_name(&self.plan.name)?;
        if self.plan.shard.as_ref().is_some_and(|shard| !shard.place.exists()) {
            return Err("a shard's number is not among the shards".to_owned());
        }
        if !self.profiles.values().all(ProfileOutcome::is_within_limits) {
            return Err("a profile is too large, or has a name that is not one short line".to_owned());
        }
        let Some(Measurement { testbed, base, head, .. }) = self.measurement() else { return Ok(()) };
        archive::check_testbed(testbed)?;
        base.iter().chain([head]).try_for_each(archive::check_run)
    }

    /// For a shard, the verdict has its own rows alone, and a gap that stands for the others.
    pub fn verdict(&self) -> SuiteVerdict {
        let verdict = match (&self.result, &self.plan.shard) {
            _ if self.plan.head.is_none() => judge::dropped(&self.plan),
            (SuiteResult::NotMeasured(problem), _) => judge::not_measured(&self.plan, problem.clone()),
            (SuiteResult::Measured(measurement), Some(shard)) => {
                shards::judge_alone(&self.plan, shard.place, measurement)
            }
            (SuiteResult::Measured(measurement), None) => judge::judge(&self.plan, measurement),
        };
        self.with_profiles(verdict)
    }

    /// Whether the harness ran on both sides and found no benchmark, in this shard or any other.
    pub fn has_found_nothing(&self) -> bool {
        self.measurement().is_some_and(|measurement| judge::judge(&self.plan, measurement).ran_and_found_nothing())
    }

    fn with_profiles(&self, mut verdict: SuiteVerdict) -> SuiteVerdict {
        for row in verdict.rows.iter_mut().filter(|row| row.is_timed()) {
            self.profiles.get(&row.name).into_iter().for_each(|outcome| row.set_profile(outcome));
        }
        verdict
    }

    /// Each benchmark's two sides, by the name that its rows have.
    pub fn sides(&self) -> HashMap<&str, Sides<'_>> {
        let Some(Measurement { base, head, .. }) = self.measurement() else { return HashMap::new() };
        let sides =
            match_sides(&self.plan.policy, base.as_ref().map_or(&[], |base| &base.benchmarks), &head.benchmarks);
        sides.into_iter().filter_map(|(base, head)| Some((head.or(base)?.name.as_str(), (base, head)))).collect()
    }

    pub fn stacks(&self, row: &Row) -> Option<&Stacks> {
        let ProfileOutcome::Taken { stacks, .. } = self.profiles.get(&row.name)? else { return None };
        Some(stacks)
    }

    /// Joins a suite's shards, of which there is at least one. A shard that is absent becomes a gap.
    fn join(parts: &[(ShardNumber, &Self)]) -> Option<(Self, SuiteVerdict)> {
        let (ShardNumber { of, .. }, first) = *parts.first()?;
        let plan = SuitePlan { shard: None, ..first.plan.clone() };
        let report = |number| -> ShardReport {
            let lost = |problem| -> SuiteSummary { judge::not_measured(&plan, problem).summary };
            let report = match parts.iter().find(|(place, _)| place.number == number).map(|(_, part)| &part.result) {
                Some(SuiteResult::Measured(measurement)) => Ok(Measurement::clone(measurement)),
                Some(SuiteResult::NotMeasured(problem)) => Err(lost(problem.clone())),
                None => Err(lost(Problem::new("its result is missing"))),
            };
            (ShardNumber { number, of }, report)
        };
        let joined = shards::join(&plan, &(1..=of).map(report).collect::<Vec<_>>());
        let verdict = if plan.head.is_none() { judge::dropped(&plan) } else { joined.verdict };
        let result = match joined.whole {
            Some(whole) => SuiteResult::Measured(Box::new(whole)),
            None => SuiteResult::NotMeasured(Problem::new(verdict.summary.message())),
        };
        let whole = Self { plan, result, profiles: parts.iter().flat_map(|(_, part)| part.profiles.clone()).collect() };
        let verdict = whole.with_profiles(verdict);
        Some((whole, verdict))
    }
}

impl SavedComparison {
    pub fn new(
        [base, head]: [Revision; 2],
        threshold: Threshold,
        github: GitHubConfig,
        suites: Vec<(MeasuredSuite, SuiteVerdict)>,
    ) -> Self {
        let (measured, verdicts) = suites.into_iter().unzip();
        let context = GateContext { fail_on_inconclusive: github.fail_on_inconclusive, ..GateContext::default() };
        Self { comparison: Comparison::in_context(base, head, threshold, verdicts, &context), measured, github }
    }

    /// Which shard this is, if it is one.
    pub fn shard(&self) -> Option<ShardNumber> {
        Some(self.measured.first()?.plan.shard.as_ref()?.place)
    }

    /// The gate's exit code. A shard that has measured its share succeeds, since only the whole can be judged for gaps.
    pub fn exit_code(&self) -> u8 {
        let has_done_its_share =
            |suite: &MeasuredSuite| suite.measurement().is_some() && !suite.has_found_nothing() || suite.plan.optional;
        match self.comparison.gate {
            Gate::NotMeasured if self.shard().is_some() && self.measured.iter().all(has_done_its_share) => 0,
            gate => gate.exit_code(),
        }
    }

    /// Judges the shards of a comparison as a whole. A single file that is no shard stays as it is.
    pub fn merge(mut parts: Vec<Self>) -> Result<Self, MergeError> {
        if let [only] = &parts[..]
            && only.shard().is_none()
        {
            return Ok(parts.remove(0));
        }
        let places: Vec<ShardNumber> =
            parts.iter().map(Self::shard).collect::<Option<_>>().ok_or(MergeError::NotAShard)?;
        let first = parts.first().ok_or(MergeError::NotAShard)?;
        let Comparison { base, head, threshold, .. } = &first.comparison;
        let plans = first.whole_plans();
        for (index, (part, place)) in parts.iter().zip(&places).enumerate() {
            let own = &part.comparison;
            if (&own.base.sha, &own.head.sha, own.threshold, place.of)
                != (&base.sha, &head.sha, *threshold, places[0].of)
            {
                return Err(MergeError::Different(first.describe(places[0]), part.describe(*place)));
            }
            if places[..index].contains(place) {
                return Err(MergeError::Repeated(*place));
            }
            if part.whole_plans() != plans {
                return Err(MergeError::DifferentPlans(places[0], *place));
            }
        }
        let join = |suite: usize| {
            let shards = places.iter().zip(&parts).map(|(place, part)| (*place, &part.measured[suite]));
            MeasuredSuite::join(&shards.collect::<Vec<_>>())
        };
        let suites = (0..first.measured.len()).filter_map(join).collect();
        Ok(Self::new([base.clone(), head.clone()], *threshold, first.github.clone(), suites))
    }

    /// What all the shards of a comparison have in common.
    fn whole_plans(&self) -> Vec<Option<serde_json::Value>> {
        let plans = self.measured.iter().map(|suite| SuitePlan { shard: None, ..suite.plan.clone() });
        plans.map(|plan| serde_json::to_value(plan).ok()).collect()
    }

    fn describe(&self, place: ShardNumber) -> String {
        let Comparison { base, head, threshold, .. } = &self.comparison;
        format!("{place} for {head} against {base} at a threshold of {threshold}")
    }
}

impl From<Comparison> for SavedComparison {
    fn from(comparison: Comparison) -> Self {
        Self { comparison, measured: Vec::new(), github: GitHubConfig::default() }
    }
}
