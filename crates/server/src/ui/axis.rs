//! A chart's scale and its labels.

use photofinish_core::display;
use photofinish_core::model::units;
use plotters::coord::ranged1d::Ranged;
use plotters::coord::types::RangedCoordf64;

const MARGIN: f64 = 0.05;
const MOST_TICKS: usize = 6;
/// A narrower range would blow noise up to the full height.
const LEAST_SPAN: f64 = 0.02;

#[derive(Clone, Copy)]
pub(crate) struct Axis {
    /// On a log scale, `low` and `high` are logarithms.
    low: f64,
    high: f64,
    is_log: bool,
}

impl Axis {
    /// An axis that covers `values`. It is logarithmic only if that is wanted and every value is above zero.
    pub fn over(values: impl IntoIterator<Item = f64>, wants_log: bool) -> Self {
        let finite = values.into_iter().filter(|value| value.abs() <= 1e300);
        let (low, high) =
            finite.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or((0.0, 1.0));
        let is_log = wants_log && low > 0.0;
        let (low, high) = if is_log { (low.ln(), high.ln()) } else { (low, high) };
        let size = if is_log || high == 0.0 { 1.0 } else { high.abs().max(1e-300) };
        let half = (high - low).max(LEAST_SPAN * size) * (0.5 + MARGIN);
        Self { low: low.midpoint(high) - half, high: low.midpoint(high) + half, is_log }
    }

    /// A linear axis from `first` to `last`, with hardly any margin.
    pub fn between(first: f64, last: f64) -> Self {
        let margin = if last > first { (last - first) * 0.015 } else { 1.0 };
        Self::exactly(first - margin, last + margin)
    }

    pub fn exactly(low: f64, high: f64) -> Self {
        Self { low, high, is_log: false }
    }

    /// Where `value` lies on the axis, from 0 at its start to 1 at its end.
    pub fn share(&self, value: f64) -> f64 {
        let value = if self.is_log { value.max(f64::MIN_POSITIVE).ln() } else { value };
        ((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0)
    }

    /// Round values, each with its label.
    pub fn ticks(&self, unit: &str, most: usize) -> Vec<(f64, String)> {
        let (low, high) = if self.is_log { (self.low.exp(), self.high.exp()) } else { (self.low, self.high) };
        if self.is_log && high > 6.0 * low {
            let leading: &[f64] = if high > 300.0 * low { &[1.0] } else { &[1.0, 2.0, 5.0] };
            let powers = (low.log10().floor().max(-300.0) as i32..=high.log10().min(300.0) as i32)
                .map(|power| 10_f64.powi(power));
            let round = powers.flat_map(|power| leading.iter().map(move |digit| digit * power));
            let ticks: Vec<f64> = round.filter(|value| (low..=high).contains(value)).collect();
            let thinned = ticks.iter().step_by(ticks.len().div_ceil(most.min(MOST_TICKS)).max(1));
            return thinned.map(|value| (*value, label(*value, *value, unit))).collect();
        }
        let size = display::multiple_for(high.abs().max(low.abs()), unit).0;
        if !(high - low).is_finite() {
            return Vec::new();
        }
        let round = RangedCoordf64::from(low / size..high / size).key_points(most.min(MOST_TICKS));
        let spacing = round.get(1).map_or(high - low, |second| (second - round[0]) * size);
        round.into_iter().map(|value| (value * size, label(value * size, spacing, unit))).collect()
    }
}

/// Formats `value` with enough decimals to tell it from a value `spacing` away.
fn label(value: f64, spacing: f64, unit: &str) -> String {
    let (size, name) = display::multiple_for(value.abs().max(spacing), unit);
    // Other units are left off, since they can be long and the page names them.
    let is_short = unit == "ns" || units::bytes(unit.split('/').next().unwrap_or_default()).is_some();
    let name = if is_short { &name } else { name.strip_suffix(unit).unwrap_or_default() };
    let digits = match (value / size, (0.999 - (spacing / size).log10()).floor().max(0.0) as usize) {
        (number, _) if number.abs() >= 1e7 => format!("{number:.2e}"),
        (number, decimals @ ..=6) => format!("{:.decimals$}", number + 0.0),
        (number, _) => format!("{number:.2e}"),
    };
    format!("{digits} {name}").trim_end().to_owned()
}
