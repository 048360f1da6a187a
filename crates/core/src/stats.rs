//! Estimators that a few wild samples cannot move.

use statrs::distribution::{ContinuousCDF, StudentsT};

pub fn median(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let sorted = sorted(values);
    let upper = sorted.get(sorted.len() / 2)?;
    let lower = sorted.get((sorted.len() - 1) / 2)?;
    Some(lower.midpoint(*upper))
}

pub fn geometric_mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| (values.iter().map(|value| value.ln()).sum::<f64>() / values.len() as f64).exp())
}

/// The 20% trimmed mean, with Tukey and McLaughlin's interval from the winsorised variance.
#[derive(Clone, Copy, Debug)]
pub struct TrimmedMean {
    pub estimate: f64,
    standard_error: f64,
    degrees_of_freedom: f64,
}

impl TrimmedMean {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let sorted = sorted(values);
        let cut = sorted.len() / 5;
        let kept = &sorted[cut..sorted.len() - cut];
        let (lowest, highest) = (*kept.first()?, *kept.last()?);
        let winsorised: Vec<f64> = sorted.iter().map(|value| value.max(lowest).min(highest)).collect();
        let centre = winsorised.iter().sum::<f64>() / winsorised.len() as f64;
        let squares: f64 = winsorised.iter().map(|value| (value - centre).powi(2)).sum();
        let count = kept.len() as f64;
        Some(Self {
            estimate: kept.iter().sum::<f64>() / count,
            standard_error: (squares / (count * (count - 1.0))).sqrt(),
            degrees_of_freedom: count - 1.0,
        })
    }

    /// The two-sided interval that misses with probability `alpha`. One value has none.
    pub fn interval(&self, alpha: f64) -> Option<(f64, f64)> {
        let student = StudentsT::new(0.0, 1.0, self.degrees_of_freedom).ok()?;
        let margin = student.inverse_cdf(1.0 - alpha / 2.0) * self.standard_error;
        Some((self.estimate - margin, self.estimate + margin))
    }
}

fn sorted(values: impl IntoIterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    values
}
