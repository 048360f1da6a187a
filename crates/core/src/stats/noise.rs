//! How far a series moves between commits with no cause, learnt from its past.

/// How many past results the noise is estimated from.
pub const WINDOW: usize = 50;
/// With fewer results, the threshold alone judges.
pub const LEAST_HISTORY: usize = 3;
/// A move that is this many times the median move is not taken for noise.
const WILD: f64 = 10.0;

/// The factor within which a change is noise. `values` are in the order of their commits.
///
/// It uses the moves between neighbouring values, so a past step widens it no more than one outlier does.
pub fn factor(values: &[f64]) -> Option<f64> {
    let logarithms: Vec<f64> = values.iter().filter(|value| **value > 0.0).map(|value| value.ln()).collect();
    if logarithms.len() < LEAST_HISTORY {
        return None;
    }
    let mut moves: Vec<f64> = logarithms.windows(2).map(|pair| (pair[1] - pair[0]).abs()).collect();
    moves.sort_by(f64::total_cmp);
    let (median, ninetieth) = (moves.get((moves.len() - 1) / 2)?, moves.get((moves.len() * 9).div_ceil(10) - 1)?);
    // In a short history the 90th percentile is about the largest move, which may have been a real step.
    let usual = if moves.len() < 20 { ninetieth.min(WILD * median) } else { *ninetieth };
    // A short history also understates the noise, so its margin is wider.
    Some((2.0 * usual * (1.0 + 2.0 / moves.len() as f64)).exp())
}
