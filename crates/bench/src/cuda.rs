//! Times work on an NVIDIA GPU. The driver is loaded at run time, so one binary runs with or without a card.

use std::sync::Arc;

pub use cudarc;
use cudarc::driver::sys::{self, CUevent_flags};
use cudarc::driver::{CudaContext, CudaStream};
use photofinish_protocol::Sample;

use crate::{Bencher, Clock, Stop, clock};

/// The first visible card, and the stream that is timed.
#[derive(Clone)]
pub struct Gpu {
    stream: Arc<CudaStream>,
}

impl Gpu {
    /// Where there is no card, the error is a skip that gives the reason and the remedy.
    pub fn open() -> Result<Self, Stop> {
        #[allow(unsafe_code, reason = "any other call of cudarc panics where the driver is missing")]
        // SAFETY: this only tries to load NVIDIA's driver library, which runs its initialisers.
        let has_driver = unsafe { sys::is_culib_present() };
        if !has_driver {
            return Err(Stop::Skipped(
                "no GPU: libcuda was not found; run this on a machine with an NVIDIA card and driver".to_owned(),
            ));
        }
        match CudaContext::device_count() {
            Ok(1..) => Ok(Self { stream: CudaContext::new(0)?.default_stream() }),
            found => {
                let cause =
                    found.err().map_or_else(|| "no card is visible".to_owned(), |error| format!("{:?}", error.0));
                Err(Stop::Skipped(format!("no GPU: {cause}; check nvidia-smi and CUDA_VISIBLE_DEVICES")))
            }
        }
    }

    pub fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }

    pub fn name(&self) -> Result<String, Stop> {
        Ok(self.stream.context().name()?)
    }

    /// The device's time in nanoseconds for what `work` puts on the stream, with nothing else running.
    pub fn time<E: Into<Stop>>(&self, work: impl FnOnce() -> Result<(), E>) -> Result<f64, Stop> {
        Ok(self.sample(Clock::Native, work)?.wall_ns as f64)
    }

    fn sample<E: Into<Stop>>(&self, chosen: Clock, work: impl FnOnce() -> Result<(), E>) -> Result<Sample, Stop> {
        let context = self.stream.context();
        // cudarc disables timing on its events by default.
        let event = || context.new_event(Some(CUevent_flags::CU_EVENT_DEFAULT));
        let (start, end) = (event()?, event()?);
        context.synchronize()?;
        start.record(&self.stream)?;
        let (result, host) = clock::time(|| {
            work().map_err(Into::into)?;
            end.record(&self.stream)?;
            // A launch returns at once. Without this, the host's clock would time the launch alone.
            Ok::<_, Stop>(context.synchronize()?)
        });
        result?;
        // Scheduler statistics do not apply, since the GPU keeps working while the host waits for a core.
        let host = Sample { scheduling: None, ..host };
        Ok(match chosen {
            Clock::Host => host,
            Clock::Native => Sample { wall_ns: (f64::from(start.elapsed_ms(&end)?) * 1e6) as u64, ..host },
        })
    }
}

impl Bencher<'_> {
    /// Times the work that `routine` puts on the GPU's stream. The device is synchronised before the
    /// clock starts and before it stops, so the routine need not wait.
    pub fn iter_cuda<E: Into<Stop>>(
        &mut self,
        gpu: &Gpu,
        mut routine: impl FnMut() -> Result<(), E>,
    ) -> Result<(), Stop> {
        gpu.sample(Clock::Host, &mut routine)?;
        let chosen = self.clock.unwrap_or(Clock::Native);
        self.take_samples(None, |batch| gpu.sample(chosen, || (0..batch).try_for_each(|_| routine())))
    }
}
