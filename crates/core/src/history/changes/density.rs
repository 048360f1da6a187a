//! The distribution of a fit's residuals, which may have heavy tails or several modes.

/// The widths that the kernel can have, the bin's width and the largest residual, all in units of the noise.
const KERNEL_WIDTHS: [f64; 5] = [0.07, 0.12, 0.2, 0.35, 0.6];
const BIN: f64 = 0.025;
const FARTHEST: f64 = 1000.0;
/// How many bins the kernel reaches to each side. Beyond that it is far below [`FLOOR`].
const REACH: usize = 160;
/// The least density, which bounds the cost of one outlier.
const FLOOR: f64 = 0.001;
/// A broad curve under the density, so that a few values some way off the level are weak evidence of a new level.
const SHOULDER_HEIGHT: f64 = 0.02;
const SHOULDER_WIDTH: f64 = 4.0;
/// The least density when widths are compared, so that outliers do not widen the kernel.
const FLOOR_FOR_WIDTHS: f64 = 0.004;
/// The cost of narrowing the kernel by a factor of e, since a narrow kernel finds modes in chance clusters.
const NARROWNESS_PENALTY: f64 = 4.0;

/// The kernel's width under which some values are best predicted, each from all the others.
pub(super) struct Smoothing {
    width: f64,
    /// −2 ln of the values' likelihood, plus the width's penalty.
    pub cost: f64,
}

impl Smoothing {
    pub fn best(values: impl IntoIterator<Item = f64>) -> Self {
        let mut bins: Vec<f64> = values.into_iter().map(|value| (value / BIN).round()).collect();
        bins.sort_unstable_by(f64::total_cmp);
        let counts: Vec<(f64, f64)> = bins.chunk_by(f64::eq).map(|same| (same[0], same.len() as f64)).collect();
        let [first, others @ ..] = KERNEL_WIDTHS.map(|width| Self::with(width, &counts, bins.len()));
        others.into_iter().fold(first, |best, next| if next.cost < best.cost { next } else { best })
    }

    /// `counts` holds each occupied bin with its number of values, in order.
    fn with(width: f64, counts: &[(f64, f64)], points: usize) -> Self {
        let kernel = kernel(width, points);
        let mut densities: Vec<f64> = counts.iter().map(|(_, count)| (count - 1.0) * kernel[0]).collect();
        let mut cost = -NARROWNESS_PENALTY * width.ln();
        for (low, (bin, count)) in counts.iter().enumerate() {
            let mut own = densities[low];
            for ((higher_bin, higher_count), density) in counts.iter().zip(&mut densities).skip(low + 1) {
                let Some(weight) = kernel.get((higher_bin - bin) as usize) else { break };
                own += weight * higher_count;
                *density += weight * count;
            }
            cost -= 2.0 * count * (own + FLOOR_FOR_WIDTHS).ln();
        }
        Self { width, cost }
    }
}

/// The kernel's weight at each distance in bins, already divided by the number of other points.
fn kernel(width: f64, points: usize) -> Vec<f64> {
    let others = points.saturating_sub(1).max(1) as f64;
    // Student's density with three degrees of freedom.
    let student = |u: f64| 6.0 * 3_f64.sqrt() / (std::f64::consts::PI * (3.0 + u * u).powi(2));
    (0..=REACH).map(|bins| student(bins as f64 * BIN / width) / width / others).collect()
}

pub(super) struct Density {
    kernel: Vec<f64>,
    sums: Vec<f64>,
    /// Each point's own bin.
    bins: Vec<Option<usize>>,
    half_width: f64,
}

impl Density {
    pub fn of(residuals: &[f64]) -> Self {
        let kernel = kernel(Smoothing::best(residuals.iter().copied()).width, residuals.len());
        let widest = residuals.iter().fold(0.0, |widest: f64, residual| widest.max(residual.abs()));
        let half_width = widest.min(FARTHEST) + REACH as f64 * BIN;
        let sums = vec![0.0; (2.0 * half_width / BIN) as usize + 2];
        let mut density = Self { kernel, sums, bins: Vec::new(), half_width };
        density.bins = residuals.iter().map(|residual| density.bin(*residual)).collect();
        for own in density.bins.iter().flatten() {
            for bin in own.saturating_sub(REACH)..(own + REACH + 1).min(density.sums.len()) {
                density.sums[bin] += density.kernel[bin.abs_diff(*own)];
            }
        }
        density
    }

    /// The cost of a residual: −2 ln of its density, estimated from all points but `point` itself.
    pub fn cost(&self, point: usize, residual: f64) -> f64 {
        let of_others = self.bin(residual).map_or(0.0, |bin| {
            self.sums[bin] - self.bins[point].and_then(|own| self.kernel.get(bin.abs_diff(own))).unwrap_or(&0.0)
        });
        let shoulder = SHOULDER_HEIGHT / (1.0 + (residual / SHOULDER_WIDTH).powi(2));
        -2.0 * (of_others + shoulder + FLOOR).ln()
    }

    fn bin(&self, residual: f64) -> Option<usize> {
        (residual.abs() < self.half_width).then(|| ((residual + self.half_width) / BIN + 0.5) as usize)
    }
}
