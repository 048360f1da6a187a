//! One benchmark in one pair: both workers stand at it, and take single samples in turns.

use std::time::{Duration, Instant};

use photofinish_core::config::TimeLimit;
use photofinish_protocol::{FromEngine, FromWorker, Metric, Ready, Sample};

use crate::EngineError;
use crate::machine::Pinned;
use crate::worker::{self, Fault, Worker};

const SAMPLES_PER_PAIR: usize = 24;
/// The fewest samples that have a useful median.
const FEW_SAMPLES: usize = 3;
/// Short calls are batched up to this, so that the clock and the switch of process do not count.
const TARGET_SAMPLE_NS: f64 = 500_000.0;
/// Both sides use one batch size, so a much slower side bounds it.
const LONGEST_BATCH_NS: f64 = 50_000_000.0;
const WARM_UP_TURNS: u32 = 3;
const LONG_WARM_UP: Duration = Duration::from_millis(300);

pub(crate) struct Entrant<'a> {
    worker: &'a mut Worker,
    start: FromEngine,
    ready: Ready,
    /// The latest sample, and how long the engine waited for it.
    latest: Option<(Sample, Duration)>,
    result: PairResult,
}

#[derive(Default)]
pub(crate) struct PairResult {
    /// Nanoseconds a call.
    pub samples: Vec<f64>,
    /// The calls in each sample.
    pub batch: u64,
    pub bytes: Option<u64>,
    pub origins: Vec<String>,
    /// Whether it got as far as being timed.
    pub was_ready: bool,
    pub ending: Option<Ending>,
}

pub(crate) enum Ending {
    Finished(Vec<Metric>),
    Skipped(String),
    Failed {
        reason: String,
        details: String,
    },
    /// The worker must be replaced. `waited` is the time that finding this out took.
    Lost {
        reason: String,
        waited: Duration,
    },
}

pub(crate) struct Rules {
    pub timeout: TimeLimit,
    /// The time after which a few samples are enough.
    pub allowance: Duration,
    /// The time after which one sample is enough.
    pub deadline: Instant,
    pub pair: u16,
    pub is_known_to_be_slow: bool,
    /// In rounds, the batch size that the other side has used.
    pub batch: Option<u64>,
}

impl<'a> Entrant<'a> {
    pub fn new(worker: &'a mut Worker, start: FromEngine) -> Self {
        Self { worker, start, ready: Ready::default(), latest: None, result: PairResult::default() }
    }

    fn is_running(&self) -> bool {
        self.result.ending.is_none()
    }

    fn exchange(&mut self, request: &FromEngine, timeout: TimeLimit) -> Result<(), EngineError> {
        let asked = Instant::now();
        let fault = match (request, self.worker.ask(request, timeout)) {
            (FromEngine::Start { .. }, Ok(FromWorker::Ready(ready))) => {
                (self.ready, self.result.bytes, self.result.was_ready) = (ready, ready.bytes, true);
                return Ok(());
            }
            (FromEngine::Sample { batch }, Ok(FromWorker::Sample(sample))) => {
                self.latest = Some((sample, asked.elapsed()));
                self.result.samples.push(sample.wall_ns.max(1) as f64 / *batch as f64);
                return Ok(());
            }
            (FromEngine::Finish, Ok(FromWorker::Finished { metrics, bytes, origins })) => {
                (self.result.bytes, self.result.origins) = (bytes.or(self.result.bytes), origins);
                return self.end(Ending::Finished(metrics));
            }
            (_, Ok(FromWorker::Skipped { reason })) => return self.end(Ending::Skipped(reason)),
            (_, Ok(FromWorker::Failed { reason, details })) => return self.end(Ending::Failed { reason, details }),
            (_, Ok(other)) => worker::unexpected(&other),
            (_, Err(fault)) => fault,
        };
        match fault {
            Fault::Cancelled => Err(EngineError::Cancelled),
            Fault::Lost(reason) => self.end(Ending::Lost { reason, waited: asked.elapsed() }),
        }
    }

    fn end(&mut self, ending: Ending) -> Result<(), EngineError> {
        self.result.ending = Some(ending);
        Ok(())
    }

    /// Whether the main thread did the work. Pinning anything else would hide a change in its
    /// parallelism, or in that of its child processes.
    fn is_single_threaded(&self) -> bool {
        let Some((Sample { wall_ns, cpu_ns: Some(all), thread_cpu_ns: Some(main) }, _)) = self.latest else {
            return false;
        };
        main >= wall_ns / 3 && all.saturating_sub(main) <= all / 20
    }
}

/// Returns a result for each entrant, in their order.
pub(crate) fn race(mut entrants: Vec<Entrant<'_>>, rules: &Rules) -> Result<Vec<PairResult>, EngineError> {
    take_turns(&mut entrants, rules, |entrant| entrant.start.clone())?;
    let limit = running(&entrants).filter_map(|entrant| entrant.ready.max_samples).min().unwrap_or(u32::MAX).max(1);
    let (batch, turns_used) = warm_up(&mut entrants, rules, limit / 2)?;
    let wanted = SAMPLES_PER_PAIR.min((limit - turns_used) as usize);

    let pids: Vec<i32> = running(&entrants).map(|entrant| entrant.worker.pid).collect();
    let may_pin = running(&entrants).all(Entrant::is_single_threaded);
    let pinned = may_pin.then(|| Pinned::together(&pids, rules.pair.into()));
    let started = Instant::now();
    for taken in 1..=wanted {
        take_turns(&mut entrants, rules, |_| FromEngine::Sample { batch })?;
        let allowance = if taken < FEW_SAMPLES { rules.allowance * 4 } else { rules.allowance };
        if started.elapsed() > allowance || Instant::now() > rules.deadline {
            break;
        }
    }
    drop(pinned);

    take_turns(&mut entrants, rules, |_| FromEngine::Finish)?;
    Ok(entrants.into_iter().map(|entrant| PairResult { batch, ..entrant.result }).collect())
}

/// Warms both sides while it finds their batch size. Returns that, and the turns it took.
fn warm_up(entrants: &mut [Entrant<'_>], rules: &Rules, most_turns: u32) -> Result<(u64, u32), EngineError> {
    let started = Instant::now();
    // A benchmark that counts its samples has also chosen their size.
    let chosen = running(entrants).filter_map(|entrant| entrant.ready.max_samples.and(entrant.ready.max_batch)).min();
    let (mut batch, mut turns) = (chosen.unwrap_or(1).max(1), 0);
    while turns < most_turns && running(entrants).next().is_some() {
        take_turns(entrants, rules, |_| FromEngine::Sample { batch })?;
        turns += 1;
        let previous = batch;
        batch = if chosen.is_some() { batch } else { batch_size(entrants, previous, rules.batch) };
        // A slow first call may be a cache filling or a compiler running, so it settles nothing,
        // unless earlier pairs have shown that every call is slow.
        let fewest_turns = if rules.is_known_to_be_slow { 1 } else { 2 };
        let is_warm = turns >= WARM_UP_TURNS || (turns >= fewest_turns && started.elapsed() > LONG_WARM_UP);
        if (is_warm && batch <= 2 * previous) || Instant::now() > rules.deadline {
            break;
        }
    }
    entrants.iter_mut().for_each(|entrant| entrant.result.samples.clear());
    Ok((batch, turns))
}

fn batch_size(entrants: &[Entrant<'_>], current: u64, other_sides: Option<u64>) -> u64 {
    let (mut wanted, mut allowed) = (1.0_f64, 100.0 * current as f64);
    for entrant in running(entrants) {
        let Some((sample, waited)) = entrant.latest else { continue };
        wanted = wanted.max(TARGET_SAMPLE_NS * current as f64 / sample.wall_ns.max(1) as f64);
        // The wait includes any untimed set-up between the calls.
        allowed = allowed.min(LONGEST_BATCH_NS * current as f64 / waited.as_nanos() as f64);
        allowed = allowed.min(entrant.ready.max_batch.unwrap_or(1 << 30) as f64);
    }
    (other_sides.map_or(wanted.ceil(), |batch| batch as f64).min(allowed) as u64).max(1)
}

fn running<'a, 'w>(entrants: &'a [Entrant<'w>]) -> impl Iterator<Item = &'a Entrant<'w>> {
    entrants.iter().filter(|entrant| entrant.is_running())
}

/// One request each, in random order, so that neither side always follows the other.
fn take_turns(
    entrants: &mut [Entrant<'_>],
    rules: &Rules,
    request: impl Fn(&Entrant<'_>) -> FromEngine,
) -> Result<(), EngineError> {
    let mut order: Vec<&mut Entrant<'_>> = entrants.iter_mut().filter(|entrant| entrant.is_running()).collect();
    fastrand::shuffle(&mut order);
    order.into_iter().try_for_each(|entrant| entrant.exchange(&request(entrant), rules.timeout))
}
