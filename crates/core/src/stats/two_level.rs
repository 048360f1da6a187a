//! Verdicts from fewer than five pairs, for suites whose pairs are costly.
//!
//! A pair's speedup has noise at two levels. That of its turns is seen within the pair. That of its processes is not,
//! so it is taken from the rest of the suite, and the benchmark's own pairs then correct it.

use super::evidence::{self, PairSpeedup};
use super::verdict::{self, CHECKPOINTS, FAR_SLOWER, Statistic, Status, Verdict};
use super::{TrimmedMean, mean};
use crate::config::Threshold;
use crate::model::{Method, Metric, SuiteNoise};

// All noise here is the standard deviation of the logarithm of a speedup.
/// What processes are taken to add to a pair, until the suite shows otherwise.
const PRIOR_PROCESS_NOISE: f64 = 0.02;
const LEAST_NOISE: f64 = 0.01;
/// The suite's noise weighs as much as this many degrees of freedom. They are few, since benchmarks differ.
const PRIOR_WEIGHT: f64 = 4.0;
/// A few pairs can agree by luck, so a flag must also stand if processes add this much.
const PROCESS_NOISE_FOR_FLAGS: f64 = 0.05;
/// A single pair that is further from no change than this is taken for a change, and says nothing of noise.
const LARGEST_NOISE: f64 = 0.1;
/// What one turn on a shared core is taken to vary by, until the suite shows otherwise.
const PRIOR_SHARED_TURN_NOISE: f64 = 0.03;
/// A median varies more than the trimmed mean whose variance we can estimate.
const MEDIANS_EXCESS_VARIANCE: f64 = 1.25;

/// One benchmark's pairs, with the variance of one of their turns by each statistic.
#[derive(Clone, Debug)]
pub struct Pairs {
    speedups: Vec<PairSpeedup>,
    turn_of_median: Variance,
    turn_of_mean: Variance,
    /// The share of a turn's variance that is left in a pair.
    share_of_a_turn: f64,
    shared_core: bool,
}

#[derive(Clone, Copy, Debug)]
struct Variance {
    value: f64,
    degrees_of_freedom: f64,
}

impl Variance {
    fn prior(noise: f64) -> Self {
        Self { value: noise.max(LEAST_NOISE).powi(2), degrees_of_freedom: PRIOR_WEIGHT }
    }

    fn pooled(all: impl IntoIterator<Item = Self>) -> Self {
        let known = all.into_iter().filter(|one| one.degrees_of_freedom > 0.0);
        let (squares, degrees_of_freedom) = known.fold((0.0, 0.0), |(squares, degrees), one| {
            (squares + one.value * one.degrees_of_freedom, degrees + one.degrees_of_freedom)
        });
        Self { value: squares / degrees_of_freedom, degrees_of_freedom }
    }

    /// The variance of a sum, with Satterthwaite's degrees of freedom.
    fn plus(self, other: Self) -> Self {
        let value = self.value + other.value;
        let share = |one: Self| (one.value / value).powi(2) / one.degrees_of_freedom;
        Self { value, degrees_of_freedom: 1.0 / (share(self) + share(other)) }
    }

    /// The variance of one of the `count` values of `mean`.
    fn of_one(mean: TrimmedMean, count: usize) -> Self {
        Self { value: mean.standard_error.powi(2) * count as f64, degrees_of_freedom: mean.degrees_of_freedom }
    }
}

impl Pairs {
    /// For times that were taken in lockstep. `None` if too few turns show their noise.
    pub fn of(base: &Metric, head: &Metric, shared_core: bool) -> Option<Self> {
        let turns: Vec<_> = evidence::judged_times(base, head, Method::Lockstep).collect();
        let speedups = evidence::of_times(base, head, Method::Lockstep);
        if turns.len() != speedups.len() || turns.iter().any(|(base, head)| base.len() != head.len()) {
            return None;
        }
        let share_of_a_turn = mean(turns.iter().map(|(base, _)| 1.0 / base.len() as f64))?;
        let of_turn = |spread: fn(&[f64], &[f64]) -> Option<TrimmedMean>| {
            Variance::pooled(
                turns.iter().filter_map(|(base, head)| Some(Variance::of_one(spread(base, head)?, base.len()))),
            )
        };
        let turn_of_median =
            of_turn(|base, head| TrimmedMean::of(base.iter().zip(head).map(|(base, head)| (base / head).ln())));
        let turn_of_mean = of_turn(|base, head| {
            let (base_mean, head_mean) = (mean(base.iter().copied())?, mean(head.iter().copied())?);
            TrimmedMean::without(0, base.iter().zip(head).map(|(base, head)| base / base_mean - head / head_mean))
        });
        (shared_core || turn_of_median.degrees_of_freedom >= 2.0).then_some(Self {
            speedups,
            turn_of_median,
            turn_of_mean,
            share_of_a_turn,
            shared_core,
        })
    }

    /// The variance that its turns give a pair.
    fn within(&self, statistic: Statistic, shared_turn_noise: f64) -> Variance {
        let (own, excess) = match statistic {
            Statistic::Median => (self.turn_of_median, MEDIANS_EXCESS_VARIANCE),
            Statistic::Mean => (self.turn_of_mean, 1.0),
        };
        let of_turn =
            Variance::pooled([own].into_iter().chain(self.shared_core.then(|| Variance::prior(shared_turn_noise))));
        Variance { value: of_turn.value * self.share_of_a_turn * excess, ..of_turn }
    }

    /// Whether these pairs are too few for the usual rule, which needs no assumption about processes.
    pub fn are_few(&self) -> bool {
        self.speedups.len() < CHECKPOINTS[0].into()
    }

    pub fn decide(&self, noise: SuiteNoise, threshold: Threshold, benchmarks: usize) -> Verdict {
        self.decide_as_if(self.speedups.len(), noise, threshold, benchmarks)
    }

    /// The fewest pairs that would decide it if the further ones were like these. `None` if few will not do.
    pub fn needed(&self, noise: SuiteNoise, threshold: Threshold, benchmarks: usize) -> Option<usize> {
        (self.speedups.len() + 1..CHECKPOINTS[0].into())
            .find(|count| self.decide_as_if(*count, noise, threshold, benchmarks).status != Status::Inconclusive)
    }

    fn decide_as_if(&self, count: usize, noise: SuiteNoise, threshold: Threshold, benchmarks: usize) -> Verdict {
        let of_processes = Variance::prior(noise.process);
        let by = |statistic: Statistic| {
            let of_turns = self.within(statistic, noise.shared_turn);
            let seen = self.centre(statistic);
            let own = seen.map(|seen| Variance::of_one(seen, self.speedups.len()));
            let of_pair = Variance::pooled(own.into_iter().chain([of_processes.plus(of_turns)]));
            let with = |Variance { value, degrees_of_freedom }| {
                let standard_error = (value / count as f64).sqrt();
                seen.map(|seen| TrimmedMean { standard_error, degrees_of_freedom, ..seen })
            };
            let value = PROCESS_NOISE_FOR_FLAGS.powi(2) + of_turns.value;
            let at_worst = with(Variance { value, degrees_of_freedom: f64::INFINITY });
            let alpha = verdict::alpha(benchmarks, statistic);
            let is_real = |mean: TrimmedMean| {
                (count > 1 || mean.estimate.abs() >= FAR_SLOWER.ln())
                    && mean.differs_from_zero(alpha)
                    && at_worst.is_some_and(|mean| mean.differs_from_zero(alpha))
            };
            Verdict { statistic, ..verdict::by_interval(with(of_pair), threshold, is_real) }
        };
        let (by_median, by_mean) = (by(Statistic::Median), by(Statistic::Mean));
        verdict::choose_statistic(&self.speedups, by_median, by_mean, threshold)
    }

    fn centre(&self, statistic: Statistic) -> Option<TrimmedMean> {
        let value = |pair: &PairSpeedup| if statistic == Statistic::Mean { pair.mean } else { pair.median };
        TrimmedMean::without(0, self.speedups.iter().map(|pair| value(pair).ln()))
    }

    /// What this benchmark says of the variance between processes.
    fn process_variance(&self, shared_turn_noise: f64) -> Option<Variance> {
        let within = self.within(Statistic::Median, shared_turn_noise).value;
        let seen = self.centre(Statistic::Median)?;
        let between = match self.speedups.len() {
            // A true change is then counted as noise, which errs towards more pairs.
            1 if seen.estimate.abs() < LARGEST_NOISE => {
                Variance { value: seen.estimate.powi(2), degrees_of_freedom: 1.0 }
            }
            1 => return None,
            count => Variance::of_one(seen, count),
        };
        // Noisy turns hide what the processes add, so such a benchmark weighs less.
        let clarity = (1.0 + within / PRIOR_PROCESS_NOISE.powi(2)).powi(-2);
        Some(Variance {
            value: between.value - within,
            degrees_of_freedom: between.degrees_of_freedom.min(PRIOR_WEIGHT) * clarity,
        })
    }
}

impl SuiteNoise {
    pub fn of(suite: &[Pairs]) -> Self {
        let estimate = |prior: f64, each: &dyn Fn(&Pairs) -> Option<Variance>| {
            // No one benchmark, however wild or often measured, may speak for the others.
            let bounded = suite.iter().filter_map(each).map(|Variance { value, degrees_of_freedom }| Variance {
                value: value.min(LARGEST_NOISE.powi(2)),
                degrees_of_freedom: degrees_of_freedom.min(PRIOR_WEIGHT),
            });
            Variance::pooled(bounded.chain([Variance::prior(prior)])).value.max(LEAST_NOISE.powi(2)).sqrt()
        };
        let shared_turn = estimate(PRIOR_SHARED_TURN_NOISE, &|pairs| pairs.shared_core.then_some(pairs.turn_of_median));
        Self { process: estimate(PRIOR_PROCESS_NOISE, &|pairs| pairs.process_variance(shared_turn)), shared_turn }
    }
}
