//! The card that the GPU cases share.

use std::sync::OnceLock;

use photofinish_bench::Stop;
use photofinish_bench::cuda::Gpu;
use photofinish_core::display;

/// Opens the GPU once for all cases, since making a context takes a quarter of a second.
pub(crate) fn open() -> Result<Gpu, Stop> {
    static GPU: OnceLock<Result<Gpu, Stop>> = OnceLock::new();
    GPU.get_or_init(Gpu::open).clone()
}

/// Fails before anything is allocated if the card has less memory than `needed`.
pub(crate) fn ensure_memory(gpu: &Gpu, needed: usize) -> Result<(), Stop> {
    let (_, total) = gpu.stream().context().mem_get_info()?;
    if needed > total {
        let [needed, total] = [needed, total].map(|bytes| display::quantity(bytes as f64, "B"));
        return Err(Stop::Failed(format!("it needs {needed} on the card, which has {total}; choose a smaller size")));
    }
    Ok(())
}

/// The median of a few timings of `work`, after one to warm up, in nanoseconds.
pub(crate) fn typical_time<E: Into<Stop>>(gpu: &Gpu, mut work: impl FnMut() -> Result<(), E>) -> Result<f64, Stop> {
    let times: Vec<f64> = (0..6).map(|_| gpu.time(&mut work)).collect::<Result<_, _>>()?;
    Ok(photofinish_core::stats::median(times.into_iter().skip(1)).unwrap_or(f64::NAN))
}
