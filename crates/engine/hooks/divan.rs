//! The hook in divan. `rustc-wrapper` adds it to a copy of the user's version, and has its sample loop call it.

use std::cell::RefCell;

use crate::alloc::AllocOp;
use crate::counter::{CounterCollection, KnownCounterKind};
use crate::stats::RawSample;

/// divan holds all inputs and outputs of one of its samples at once. The engine's batches are far longer than those,
/// and would not fit in the same caches, so each is split into about this many.
const PARTS_OF_A_BATCH: u64 = 32;
const RATES: [(KnownCounterKind, &str); 4] = [
    (KnownCounterKind::Bytes, "B/s"),
    (KnownCounterKind::Chars, "char/s"),
    (KnownCounterKind::Cycles, "Hz"),
    (KnownCounterKind::Items, "item/s"),
];

#[derive(Default)]
struct State {
    /// The names in divan's tree, down to the current leaf.
    parents: Vec<String>,
    leaf: String,
    batch: Option<Batch>,
}

#[derive(Default)]
struct Batch {
    calls: u64,
    left: u64,
    /// The size of the divan sample that is being taken.
    size: u64,
    picoseconds: u128,
    /// Sums over the calls: what each counter has counted, and the number and size of each kind of allocation.
    counts: [u128; RATES.len()],
    allocations: [[u128; 2]; AllocOp::ALL.len()],
}

thread_local! {
    static STATE: RefCell<State> = RefCell::default();
}

fn with_state<T>(change: impl FnOnce(&mut State) -> T) -> T {
    STATE.with(|state| change(&mut state.borrow_mut()))
}

pub(crate) fn is_active() -> bool {
    worker::is_active("divan")
}

pub(crate) fn enter(name: &str) {
    with_state(|state| state.parents.push(name.to_owned()));
}

pub(crate) fn leave() {
    with_state(|state| state.parents.pop());
}

pub(crate) fn name_leaf(name: &str) {
    with_state(|state| state.leaf = name.to_owned());
}

fn full_name() -> String {
    with_state(|state| format!("{}::{}", state.parents.join("::"), state.leaf))
}

pub(crate) fn ignore(name: &str) {
    if is_active() {
        name_leaf(name);
        worker::reach(&full_name(), "", || worker::ending("skipped", "ignored"));
    }
}

/// `benchmark` is the user's function, which ends up in divan's sample loop.
pub(crate) fn serve(threads: usize, benchmark: impl FnOnce()) {
    if !is_active() {
        return benchmark();
    }
    let details = if threads > 1 { r#","rounds_reason":"it runs on several threads""# } else { "" };
    worker::reach(&full_name(), details, || {
        benchmark();
        match with_state(|state| state.batch.take()) {
            Some(_) => r#"{"type":"finished"}"#.to_owned(),
            None => worker::ending("skipped", "divan shows no figures for it"),
        }
    });
}

/// The engine decides when sampling ends.
pub(crate) fn time_limits(least: u128, most: u128) -> (u128, u128) {
    if is_active() && most > 0 {
        (u128::MAX, u128::MAX)
    } else {
        (least, most)
    }
}

/// The size of divan's next sample, or `None` at the end. `own` is divan's choice, and `fixed` the benchmark's.
pub(crate) fn next_size<I, O>(own: u32, fixed: Option<u32>) -> Option<u32> {
    if !is_active() {
        return Some(own);
    }
    with_state(|state| {
        let batch = state.batch.get_or_insert_with(Batch::default);
        if batch.left == 0 {
            let calls = worker::next_batch(&batch.message())?;
            *batch = Batch { calls, left: calls, ..Batch::default() };
        }
        let holds_values = std::mem::size_of::<I>() > 0 || std::mem::needs_drop::<O>();
        let usual = if holds_values { batch.calls.div_ceil(PARTS_OF_A_BATCH) } else { batch.calls };
        batch.size = fixed.map_or(usual, u64::from).min(batch.left).min(u32::MAX.into());
        Some(batch.size as u32)
    })
}

/// Adds divan's sample to the engine's batch. False if the program runs without the engine.
pub(crate) fn add(samples: &[RawSample], counters: &CounterCollection) -> bool {
    with_state(|state| {
        let (batch, sample) = (state.batch.as_mut()?, samples.first()?);
        batch.left -= batch.size;
        batch.picoseconds += sample.duration().picos;
        for (sum, (kind, _)) in batch.counts.iter_mut().zip(RATES) {
            *sum += match counters.uses_input_counts(kind) {
                true => sample.counter_totals[kind as usize],
                false => counters.counts(kind).first().map_or(0, |count| *count as u128 * u128::from(batch.size)),
            };
        }
        for (sums, operation) in batch.allocations.iter_mut().zip(AllocOp::ALL) {
            let tally = sample.alloc_info.tallies.get(operation);
            *sums = [sums[0] + tally.count as u128, sums[1] + tally.size as u128];
        }
        Some(())
    })
    .is_some()
}

impl Batch {
    fn message(&self) -> String {
        if self.calls == 0 {
            return r#"{"type":"ready"}"#.to_owned();
        }
        let figure = |name: &str, unit: &str, sum: u128| {
            format!(r#"{{"name":"{name}","unit":"{unit}","each_call":{:e}}}"#, sum as f64 / self.calls as f64)
        };
        let mut figures = Vec::new();
        for (sum, (_, unit)) in self.counts.into_iter().zip(RATES).filter(|(sum, _)| *sum > 0) {
            figures.push(figure(if unit == "B/s" { "throughput" } else { unit }, unit, sum));
        }
        for ([count, size], operation) in self.allocations.into_iter().zip(AllocOp::ALL).filter(|(sums, _)| sums[0] > 0)
        {
            let name = operation.prefix().trim_end_matches(':');
            figures.extend([figure(&format!("{name} count"), "", count), figure(&format!("{name} size"), "B", size)]);
        }
        worker::end_sample((self.picoseconds / 1000) as u64, &format!(r#","figures":[{}]"#, figures.join(",")))
    }
}
