//! Estimators that a few wild samples cannot move.

use statrs::distribution::{ContinuousCDF, StudentsT};

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let sorted = sorted(values);
    let upper = sorted.get(sorted.len() / 2)?;
    let lower = sorted.get((sorted.len() - 1) / 2)?;
    Some(lower.midpoint(*upper))
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    mean(values.iter().map(|value| value.ln())).map(f64::exp)
}

/// Spearman's rank correlation of two equally long lists. It is 0 if either is constant.
pub fn rank_correlation(one: &[f64], other: &[f64]) -> f64 {
    let centred_ranks = |values: &[f64]| -> Vec<f64> {
        let sorted = sorted(values.iter().copied());
        let rank = |value: &f64| sorted.partition_point(|x| x < value) + sorted.partition_point(|x| x <= value);
        values.iter().map(|value| rank(value) as f64 - values.len() as f64).collect()
    };
    let product = |one: &[f64], other: &[f64]| one.iter().zip(other).map(|(a, b)| a * b).sum::<f64>();
    let (one, other) = (centred_ranks(one), centred_ranks(other));
    let spread = (product(&one, &one) * product(&other, &other)).sqrt();
    if spread > 0.0 { product(&one, &other) / spread } else { 0.0 }
}

/// A trimmed mean, with Tukey and McLaughlin's interval from the winsorised variance.
#[derive(Clone, Copy, Debug)]
pub struct TrimmedMean {
    pub estimate: f64,
    /// NaN if there is only one value.
    pub standard_error: f64,
    pub(crate) degrees_of_freedom: f64,
}

impl TrimmedMean {
    /// Leaves out a fifth of the values at each end.
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let values: Vec<f64> = values.into_iter().collect();
        Self::without(values.len() / 5, values)
    }

    /// Leaves out `cut` values at each end. With none, it is the ordinary mean and Student's interval.
    pub fn without(cut: usize, values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let sorted = sorted(values);
        let kept = sorted.get(cut..sorted.len().checked_sub(cut)?)?;
        let (lowest, highest) = (*kept.first()?, *kept.last()?);
        let winsorised = || sorted.iter().map(|value| value.max(lowest).min(highest));
        let centre = mean(winsorised())?;
        let squares: f64 = winsorised().map(|value| (value - centre).powi(2)).sum();
        let count = kept.len() as f64;
        Some(Self {
            estimate: mean(kept.iter().copied())?,
            standard_error: (squares / (count * (count - 1.0))).sqrt(),
            degrees_of_freedom: count - 1.0,
        })
    }

    /// The difference from an independent estimate, with Welch's degrees of freedom.
    pub fn minus(self, other: Self) -> Self {
        let variance = self.standard_error.powi(2) + other.standard_error.powi(2);
        let share = |one: Self| (one.standard_error.powi(2) / variance).powi(2) / one.degrees_of_freedom;
        Self {
            estimate: self.estimate - other.estimate,
            standard_error: variance.sqrt(),
            degrees_of_freedom: if variance > 0.0 { 1.0 / (share(self) + share(other)) } else { 1.0 },
        }
    }

    /// Moderates the spread of these `count` values with an expected one, which weighs `weight` degrees of freedom.
    pub fn with_prior(self, count: usize, spread: f64, weight: f64) -> Self {
        let own =
            if self.degrees_of_freedom > 0.0 { self.standard_error.powi(2) * self.degrees_of_freedom } else { 0.0 };
        let degrees_of_freedom = self.degrees_of_freedom + weight;
        let variance = (own + weight * spread.powi(2) / count as f64) / degrees_of_freedom;
        Self { standard_error: variance.sqrt(), degrees_of_freedom, ..self }
    }

    /// The two-sided interval that misses with probability `alpha`. One value has none.
    pub fn interval(&self, alpha: f64) -> Option<(f64, f64)> {
        let margin = self.student()?.inverse_cdf(1.0 - alpha / 2.0) * self.standard_error;
        Some((self.estimate - margin, self.estimate + margin))
    }

    /// Whether [`Self::interval`] excludes zero.
    pub fn differs_from_zero(&self, alpha: f64) -> bool {
        let t = self.estimate.abs() / self.standard_error;
        !t.is_nan() && self.student().is_some_and(|student| t.is_infinite() || 2.0 * student.sf(t) < alpha)
    }

    fn student(&self) -> Option<StudentsT> {
        // Above 1,000 degrees of freedom, t is practically normal and only slower to compute.
        StudentsT::new(0.0, 1.0, self.degrees_of_freedom.min(1000.0)).ok()
    }
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}
