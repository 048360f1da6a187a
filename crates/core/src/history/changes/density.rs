//! The distribution of a fit's residuals, which may have heavy tails or two modes.

/// The kernel's width, the bin's width and the largest residual, all in units of the noise.
const KERNEL_WIDTH: f64 = 0.35;
const BIN: f64 = 0.025;
const FARTHEST: f64 = 1000.0;
/// How many bins the kernel reaches to each side. Beyond that it is far below [`FLOOR`].
const REACH: usize = 280;
/// The least density, which bounds the cost of one outlier.
const FLOOR: f64 = 0.001;

pub(super) struct Density {
    /// The kernel's weight at each distance in bins, already divided by the number of other points.
    kernel: Vec<f64>,
    sums: Vec<f64>,
    /// Each point's own bin.
    bins: Vec<Option<usize>>,
    half_width: f64,
}

impl Density {
    pub fn of(residuals: &[f64]) -> Self {
        let others = residuals.len().saturating_sub(1).max(1) as f64;
        // Student's density with three degrees of freedom.
        let student = |u: f64| 6.0 * 3_f64.sqrt() / (std::f64::consts::PI * (3.0 + u * u).powi(2));
        let kernel =
            (0..=REACH).map(|bins| student(bins as f64 * BIN / KERNEL_WIDTH) / KERNEL_WIDTH / others).collect();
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
        -2.0 * if of_others > FLOOR { of_others.ln() } else { FLOOR.ln() }
    }

    fn bin(&self, residual: f64) -> Option<usize> {
        (residual.abs() < self.half_width).then(|| ((residual + self.half_width) / BIN + 0.5) as usize)
    }
}
