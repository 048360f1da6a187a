//! What a benchmark's function is given, and what it may return.

use std::fmt::Display;
use std::hint::black_box;

use photofinish_protocol::{Better, Metric, Ready, Sample};

use crate::clock;

/// Decides how many samples are taken: the engine, or a loop in this process.
pub(crate) trait Driver {
    fn ready(&mut self, ready: Ready);
    /// The size of the next batch, or `None` when there are enough samples.
    fn next_batch(&mut self) -> Option<u64>;
    fn record(&mut self, sample: Sample);
}

pub struct Bencher<'a> {
    driver: &'a mut dyn Driver,
    bytes: Option<u64>,
    metrics: Vec<Metric>,
    timed_routines: u32,
}

impl<'a> Bencher<'a> {
    pub(crate) fn new(driver: &'a mut dyn Driver) -> Self {
        Self { driver, bytes: None, metrics: Vec::new(), timed_routines: 0 }
    }

    /// States the bytes that one call processes, which adds the metric `throughput`. Call it before
    /// [`iter`](Self::iter).
    pub fn bytes(&mut self, bytes: u64) -> &mut Self {
        self.bytes = Some(bytes);
        self
    }

    /// Reports a further figure, such as a compression ratio.
    pub fn metric(&mut self, name: &str, value: f64, unit: &str, better: Better) -> &mut Self {
        self.metrics.push(Metric { name: name.to_owned(), unit: unit.to_owned(), better, value });
        self
    }

    /// Times `routine`, dropping its output included, and returns one output for checking.
    pub fn iter<T>(&mut self, mut routine: impl FnMut() -> T) -> T {
        let output = routine();
        self.take_samples(None, |batch| clock::time(|| (0..batch).for_each(|_| drop(black_box(routine())))).1);
        output
    }

    /// Like [`iter`](Self::iter), with a fresh input from `setup`, which is not timed, for each call.
    pub fn iter_with_setup<I, T>(&mut self, mut setup: impl FnMut() -> I, mut routine: impl FnMut(I) -> T) -> T {
        // A batch's inputs are all in memory at once.
        const MAX_BATCH: u64 = 64;
        let output = routine(setup());
        self.take_samples(Some(MAX_BATCH), |batch| {
            let mut inputs: Vec<I> = (0..batch).map(|_| setup()).collect();
            clock::time(|| inputs.drain(..).for_each(|input| drop(black_box(routine(black_box(input)))))).1
        });
        output
    }

    fn take_samples(&mut self, max_batch: Option<u64>, mut sample: impl FnMut(u64) -> Sample) {
        self.timed_routines += 1;
        if self.timed_routines > 1 {
            return;
        }
        self.driver.ready(Ready { max_batch, max_samples: None, bytes: self.bytes });
        while let Some(batch) = self.driver.next_batch() {
            let sample = sample(batch);
            self.driver.record(sample);
        }
    }

    pub(crate) fn finish(self) -> Result<Vec<Metric>, Stop> {
        if let Some(metric) = self.metrics.iter().find(|metric| !metric.value.is_finite()) {
            return Err(Stop::Failed(format!("the metric {} is {}", metric.name, metric.value)));
        }
        match self.timed_routines {
            0 => Err(Stop::Failed("it never called `iter`, so nothing was timed".to_owned())),
            1 => Ok(self.metrics),
            _ => Err(Stop::Failed("it called `iter` twice; make that two benchmarks".to_owned())),
        }
    }
}

/// Why a benchmark has no result. Any error becomes one through `?`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Stop {
    Skipped(String),
    Failed(String),
}

impl<E: Display> From<E> for Stop {
    fn from(error: E) -> Self {
        Self::Failed(format!("{error:#}"))
    }
}

/// Return this from a benchmark that cannot run here.
pub fn skip(reason: impl Into<String>) -> Result<(), Stop> {
    Err(Stop::Skipped(reason.into()))
}

/// What a benchmark's function may return: nothing, or a `Result`.
pub trait IntoOutcome {
    fn into_outcome(self) -> Result<(), Stop>;
}

impl IntoOutcome for () {
    fn into_outcome(self) -> Result<(), Stop> {
        Ok(())
    }
}

impl<E: Into<Stop>> IntoOutcome for Result<(), E> {
    fn into_outcome(self) -> Result<(), Stop> {
        self.map_err(Into::into)
    }
}
