//! One worker at one benchmark, and how the two sides' workers take turns.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use photofinish_core::model::Side;
use photofinish_core::{display, text};
use photofinish_launcher::describe_exit;
use photofinish_protocol::extensions::{Outside, RequestFlags, SetUpCheck, SetUpFlags, Terms, Timeouts, Value};
use photofinish_protocol::{FromEngine, FromWorker, Metric, Ready, Sample};

use super::rules::SamplingRules;
use super::steady;
use crate::EngineError;
use crate::lockstep::worker::connection::SET_UP_TIMEOUTS;
use crate::lockstep::worker::{self, Conclusion, Fault, ReplyDeadline, Times, Worker};

/// Once an untimed step has taken this long, the other side starts its own step alongside.
const LONG_STEP: Duration = Duration::from_millis(200);

pub(crate) struct Sampler<'a> {
    pub(crate) worker: &'a mut dyn Worker,
    pub(crate) start: FromEngine,
    pub(crate) ready: Ready,
    pub(crate) terms: Terms,
    /// The process that runs the benchmark.
    pub(crate) pid: Option<i32>,
    timeouts: Timeouts,
    pub(crate) flags: SetUpFlags,
    pub(crate) is_profiled: bool,
    /// Whether a check has shown that a call leaves its set-up as it was.
    pub(crate) leaves_set_up_unchanged: bool,
    /// The latest sample, and how long the engine waited for it.
    pub(crate) latest: Option<(Sample, Duration)>,
    /// The part of that wait which a larger batch would not make longer.
    pub(crate) outside: Duration,
    /// Whether any of its calls ran while the other side's did.
    has_overlapped: bool,
    pub(crate) result: PairResult,
}

#[derive(Default)]
pub(crate) struct PairResult {
    /// Wall times of the plain calls (those that ran while the other side was stopped), in nanoseconds a call.
    pub samples: Vec<f64>,
    /// The times with waits for a core taken out, if the worker reports enough for that. These are judged.
    pub steady: Vec<f64>,
    /// The steady time of the process's first call, which may have done work that the later ones skip.
    pub first_call: Option<f64>,
    pub shared_core: bool,
    /// Set if `steady` is CPU time: the largest change in waiting or parallelism that plain calls leave possible.
    pub waiting_within: Option<f64>,
    /// Set if these are plain calls of a benchmark that is judged by CPU time. They are shown, and not judged.
    pub is_only_shown: bool,
    /// How many calls were timed.
    pub calls: u64,
    pub peak_memory: Option<u64>,
    pub bytes: Option<u64>,
    /// The result of a benchmark that has no samples, with its unit.
    pub value: Option<(f64, String)>,
    pub parameters: BTreeMap<String, String>,
    /// Set if its samples cannot be compared, through no fault of the benchmark.
    pub is_unusable: bool,
    pub origins: Vec<String>,
    /// Whether the benchmark got through its set-up.
    pub was_ready: bool,
    pub ending: Option<Ending>,
    /// Whether the benchmark ended while the other side was running too.
    pub ended_in_overlap: bool,
    /// Whether it ended in a call that found the set-up as an earlier call had left it.
    pub ended_on_kept_set_up: bool,
}

impl PairResult {
    fn conclude(&mut self, Conclusion { times, parameters }: Conclusion) {
        self.parameters = parameters;
        match times {
            Times::AsSampled => {}
            Times::Scaled(factor) => self.samples.iter_mut().chain(&mut self.steady).for_each(|time| *time *= factor),
            Times::Replaced(own) => match own.len().checked_sub(self.samples.len()) {
                Some(warm_ups) => self.samples = own[warm_ups..].to_vec(),
                None => self.is_unusable = true,
            },
            Times::Unusable => self.is_unusable = true,
        }
    }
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
        hung: bool,
    },
    NeedsRounds(String),
    /// The budget ended in the middle of a step.
    CutOff,
}

impl Ending {
    /// Why a benchmark that has ended too early has no profile.
    pub fn describe(&self, side: Side) -> String {
        match self {
            Self::Finished(_) | Self::Skipped(_) => format!("it was skipped on {side} this time"),
            Self::Failed { reason, .. } | Self::Lost { reason, .. } => {
                format!("it failed on {side} this time: {reason}")
            }
            Self::NeedsRounds(reason) => format!("it did not run in lockstep on {side} this time: {reason}"),
            Self::CutOff => "it does not fit the time for profiles".to_owned(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overlap {
    Never,
    /// Overlap once the first side has taken [`LONG_STEP`]. Only for steps that are not timed.
    IfLong,
    Always,
}

impl<'a> Sampler<'a> {
    pub fn new(worker: &'a mut dyn Worker, name: String, next: Option<String>) -> Self {
        Self {
            pid: None,
            timeouts: worker.timeouts(&name),
            worker,
            start: FromEngine::Start { name, next },
            ready: Ready::default(),
            terms: Terms::default(),
            flags: SetUpFlags::default(),
            is_profiled: false,
            leaves_set_up_unchanged: false,
            latest: None,
            outside: Duration::ZERO,
            has_overlapped: false,
            result: PairResult::default(),
        }
    }

    pub(crate) fn is_running(&self) -> bool {
        self.result.ending.is_none()
    }

    /// How long the latest turn took, without what any batch would cost.
    pub(crate) fn time_of_batch(&self) -> Option<Duration> {
        self.latest.map(|(_, waited)| waited.saturating_sub(self.outside))
    }

    fn ask(&mut self, request: &FromEngine) {
        let mut flags = RequestFlags::default();
        (flags.set_up, flags.profile) = (self.flags, self.is_profiled);
        self.worker.request(request, flags);
    }

    /// How long the answer may take, and which limit that is.
    fn timeout(&self, is_set_up: bool, rules: &SamplingRules) -> (Duration, impl Fn() -> String + use<>) {
        let own = if is_set_up { self.timeouts.set_up_timeout } else { self.timeouts.timeout };
        let (own, suites) = (own.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()), rules.timeout);
        let name = move || match own {
            Some(own) => format!("its own timeout of {}", display::quantity(own.as_nanos() as f64, "ns")),
            None if is_set_up => format!("{SET_UP_TIMEOUTS} times the suite's timeout of {suites}"),
            None => format!("the suite's timeout of {suites}"),
        };
        (own.unwrap_or(suites.duration() * if is_set_up { SET_UP_TIMEOUTS } else { 1 }), name)
    }

    /// Waits for the reply, and keeps its further fields.
    fn reply(&mut self, limit: ReplyDeadline) -> Result<FromWorker, Fault> {
        let reply = self.worker.reply(limit)?;
        self.pid = self.worker.benchmark_process();
        if let FromWorker::Sample(_) = reply {
            self.outside = Duration::from_nanos(self.worker.further_fields::<Outside>()?.outside_ns);
        }
        match reply {
            FromWorker::Ready(_) => self.terms = self.worker.further_fields()?,
            FromWorker::Sample(_) if self.flags.check_set_up => {
                self.leaves_set_up_unchanged = self.worker.further_fields::<SetUpCheck>()?.left_set_up_unchanged;
            }
            FromWorker::Finished { .. } if self.terms.unit.is_some() => {
                self.result.value = self.worker.further_fields::<Value>()?.value.zip(self.terms.unit.clone());
            }
            _ => {}
        }
        Ok(reply)
    }

    fn collect(
        &mut self,
        request: &FromEngine,
        asked: Instant,
        rules: &SamplingRules,
        in_overlap: bool,
    ) -> Result<(), EngineError> {
        let is_set_up = matches!(request, FromEngine::Start { .. });
        let (timeout, name_of_timeout) = self.timeout(is_set_up, rules);
        let limit = ReplyDeadline {
            timeout: timeout.saturating_mul(if in_overlap { 2 } else { 1 }),
            cutoff: Some(rules.cutoff),
        };
        let lost = |reason, hung| Ending::Lost { reason, waited: asked.elapsed(), hung };
        let ending = match (request, self.reply(limit)) {
            (FromEngine::Start { .. }, Ok(FromWorker::Ready(ready))) => {
                (self.ready, self.result.bytes, self.result.was_ready) = (ready, ready.bytes, true);
                return Ok(());
            }
            (FromEngine::Sample { batch }, Ok(FromWorker::Sample(sample))) => {
                let sample = Sample { scheduling: sample.scheduling.filter(|_| !rules.uses_gpu), ..sample };
                if self.worker.times_first_call() {
                    self.result.first_call.get_or_insert_with(|| steady::of_one_call(&sample) / *batch as f64);
                }
                self.latest = Some((sample, asked.elapsed()));
                self.has_overlapped |= in_overlap;
                return Ok(());
            }
            (FromEngine::Trim, Ok(FromWorker::Trimmed)) => return Ok(()),
            (FromEngine::Finish, Ok(FromWorker::Finished { metrics, bytes, origins })) => {
                (self.result.bytes, self.result.origins) = (bytes.or(self.result.bytes), origins);
                self.result.conclude(self.worker.conclusion());
                Ending::Finished(metrics)
            }
            (_, Ok(FromWorker::Skipped { reason })) => Ending::Skipped(reason),
            (_, Ok(FromWorker::Failed { reason, details })) => Ending::Failed { reason, details },
            (_, Ok(other)) => lost(worker::out_of_turn(&other), false),
            (_, Err(Fault::Lost(reason))) => lost(reason, false),
            (_, Err(Fault::Exited(status))) => lost(format!("the process {}", describe_exit(status)), false),
            (_, Err(Fault::NeedsRounds(reason))) => Ending::NeedsRounds(text::one_line(&reason, 300)),
            (_, Err(Fault::Overdue)) => lost(format!("it hung: no answer within {}", name_of_timeout()), true),
            (_, Err(Fault::CutOff)) => Ending::CutOff,
            (_, Err(Fault::Engine(error))) => return Err(error),
        };
        // A check after the timed calls fails only now, if the sides spoiled each other's files in them.
        let follows_overlap =
            self.has_overlapped && matches!((request, &ending), (FromEngine::Finish, Ending::Failed { .. }));
        self.result.ended_on_kept_set_up =
            self.flags.keep_set_up && !matches!(ending, Ending::Finished(_) | Ending::CutOff);
        (self.result.ending, self.result.ended_in_overlap) = (Some(ending), in_overlap || follows_overlap);
        Ok(())
    }
}

/// Sends each sampler one request, in random order, so that neither side always follows the other.
pub(crate) fn take_turns(
    samplers: &mut [Sampler<'_>],
    rules: &SamplingRules,
    overlap: Overlap,
    request: impl Fn(&Sampler<'_>) -> FromEngine,
) -> Result<(), EngineError> {
    take_turns_in_order(samplers, rules, overlap, fastrand::bool(), request)
}

pub(crate) fn take_turns_in_order(
    samplers: &mut [Sampler<'_>],
    rules: &SamplingRules,
    overlap: Overlap,
    head_first: bool,
    request: impl Fn(&Sampler<'_>) -> FromEngine,
) -> Result<(), EngineError> {
    let mut order: Vec<&mut Sampler<'_>> = samplers.iter_mut().filter(|sampler| sampler.is_running()).collect();
    if head_first {
        order.reverse();
    }
    let mut order = order.into_iter().peekable();
    while let Some(first) = order.next() {
        let (first_request, asked) = (request(first), Instant::now());
        first.ask(&first_request);
        let second = order.next_if(|_| match overlap {
            Overlap::Never => false,
            Overlap::IfLong => rules.may_overlap && !first.worker.replies_within(LONG_STEP),
            Overlap::Always => true,
        });
        let Some(second) = second else {
            first.collect(&first_request, asked, rules, false)?;
            continue;
        };
        let (second_request, second_asked) = (request(second), Instant::now());
        second.ask(&second_request);
        first.collect(&first_request, asked, rules, true)?;
        second.collect(&second_request, second_asked, rules, true)?;
    }
    Ok(())
}

pub(crate) fn running<'a, 'w>(samplers: &'a [Sampler<'w>]) -> impl Iterator<Item = &'a Sampler<'w>> {
    samplers.iter().filter(|sampler| sampler.is_running())
}
