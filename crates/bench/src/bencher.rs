//! [`Bencher`], through which a benchmark's function times its routine and reports metrics.

use std::hint::black_box;

use photofinish_protocol::{Better, Metric, Ready, Sample};

use crate::outcome::without_panic;
use crate::{Clock, Stop, clock};

/// Times a batch of the given size. `None` if the benchmark has failed.
pub(crate) type Sampler<'a> = dyn FnMut(u64) -> Option<Sample> + 'a;

/// Decides which samples are taken: the engine, or a loop in this process.
pub(crate) trait Driver {
    fn drive(&mut self, ready: Ready, sampler: &mut Sampler<'_>);
}

pub struct Bencher<'a> {
    driver: &'a mut dyn Driver,
    pub(crate) clock: Option<Clock>,
    bytes: Option<u64>,
    metrics: Vec<Metric>,
    timed_routines: u32,
    /// The sampling error, kept so that the benchmark fails even if its function ignores the error.
    failure: Option<Stop>,
}

impl<'a> Bencher<'a> {
    pub(crate) fn new(driver: &'a mut dyn Driver) -> Self {
        Self { driver, clock: None, bytes: None, metrics: Vec::new(), timed_routines: 0, failure: None }
    }

    /// States the bytes that one call processes, which adds the metric `throughput`.
    /// Call it before [`iter`](Self::iter).
    pub fn bytes(&mut self, bytes: u64) -> &mut Self {
        self.bytes = Some(bytes);
        self
    }

    /// Chooses the clock. The default is [`Clock::Host`] on the CPU, and [`Clock::Native`] on a GPU.
    pub fn clock(&mut self, clock: Clock) -> &mut Self {
        self.clock = Some(clock);
        self
    }

    /// Reports a further figure, such as a compression ratio. A change for the worse is a regression.
    pub fn metric(&mut self, name: &str, value: f64, unit: &str, better: Better) -> &mut Self {
        self.metrics.push(Metric { name: name.to_owned(), unit: unit.to_owned(), better, value, gated: true });
        self
    }

    /// Reports a figure that is shown, and never judged.
    pub fn detail(&mut self, name: &str, value: f64, unit: &str, better: Better) -> &mut Self {
        self.metrics.push(Metric { name: name.to_owned(), unit: unit.to_owned(), better, value, gated: false });
        self
    }

    /// Times `routine`, dropping its output included, and returns one output for checking.
    pub fn iter<T>(&mut self, mut routine: impl FnMut() -> T) -> T {
        let output = routine();
        self.sample_on_cpu(None, |batch| clock::time(|| (0..batch).for_each(|_| drop(black_box(routine())))).1);
        output
    }

    /// Like [`iter`](Self::iter), for a routine that can fail. Any call's error ends the benchmark.
    pub fn try_iter<T, E: Into<Stop>>(&mut self, mut routine: impl FnMut() -> Result<T, E>) -> Result<T, Stop> {
        let output = routine().map_err(Into::into)?;
        let chosen = self.clock;
        self.take_samples(None, |batch| {
            let (result, sample) =
                clock::time(|| (0..batch).try_for_each(|_| routine().map(|output| drop(black_box(output)))));
            result.map(|()| by_clock(sample, chosen)).map_err(Into::into)
        })?;
        Ok(output)
    }

    /// Like [`iter`](Self::iter), with a fresh input from `setup`, which is not timed, for each call.
    pub fn iter_with_setup<I, T>(&mut self, mut setup: impl FnMut() -> I, mut routine: impl FnMut(I) -> T) -> T {
        // Batches stay small, because all of a batch's inputs are in memory at once.
        const MAX_BATCH: u64 = 64;
        let output = routine(setup());
        self.sample_on_cpu(Some(MAX_BATCH), |batch| {
            let mut inputs: Vec<I> = (0..batch).map(|_| setup()).collect();
            clock::time(|| inputs.drain(..).for_each(|input| drop(black_box(routine(black_box(input)))))).1
        });
        output
    }

    fn sample_on_cpu(&mut self, max_batch: Option<u64>, mut sample: impl FnMut(u64) -> Sample) {
        let chosen = self.clock;
        // A failure is kept, and reported when the benchmark's function returns.
        let _ = self.take_samples(max_batch, |batch| Ok(by_clock(sample(batch), chosen)));
    }

    pub(crate) fn take_samples(
        &mut self,
        max_batch: Option<u64>,
        mut sample: impl FnMut(u64) -> Result<Sample, Stop>,
    ) -> Result<(), Stop> {
        self.timed_routines += 1;
        if self.timed_routines == 1 {
            let ready = Ready { max_batch, max_samples: None, bytes: self.bytes };
            // A panic is caught here, or it would unwind through the functions of the other variants in its group.
            self.driver.drive(ready, &mut |batch| {
                without_panic(|| sample(batch)).map_err(|stop| self.failure = Some(stop)).ok()
            });
        }
        self.failure.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn finish(self) -> Result<Vec<Metric>, Stop> {
        if let Some(metric) = self.metrics.iter().find(|metric| !metric.value.is_finite()) {
            return Err(Stop::Failed(format!("the metric {} is {}", metric.name, metric.value)));
        }
        match (self.failure, self.timed_routines) {
            (Some(failure), _) => Err(failure),
            (None, 0) => Err(Stop::Failed("it never called `iter`, so nothing was timed".to_owned())),
            (None, 1) => Ok(self.metrics),
            (None, _) => Err(Stop::Failed("it called `iter` twice; make that two benchmarks".to_owned())),
        }
    }
}

fn by_clock(sample: Sample, clock: Option<Clock>) -> Sample {
    match (clock, sample.cpu_ns) {
        (Some(Clock::Native), Some(cpu_ns)) => Sample { wall_ns: cpu_ns, scheduling: None, ..sample },
        _ => sample,
    }
}
