//! What the hooks in criterion and divan share: the connection to the engine, and the clocks around a sample.
//!
//! It is compiled inside the user's copy of the harness, so it needs no crate and no recent compiler.

use std::cell::RefCell;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::os::raw::{c_int, c_long};
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::time::Duration;

const MONOTONIC: c_int = 1;
const PROCESS_CPU: c_int = 2;
const THREAD_CPU: c_int = 3;
/// Reading the CPU clocks disturbs very short timed sections, so a sample that has more of them goes without.
const MOST_CPU_READINGS: usize = 512;
const MOST_SPANS: usize = 20_000;

extern "C" {
    fn clock_gettime(clock: c_int, time: *mut [c_long; 2]) -> c_int;
    fn getrusage(who: c_int, usage: *mut [c_long; 18]) -> c_int;
}

thread_local! {
    static ENGINE: RefCell<Option<BufReader<UnixStream>>> = const { RefCell::new(None) };
    static SAMPLE: RefCell<Option<Sample>> = const { RefCell::new(None) };
}

/// Whether the engine has started this process for the benchmarks of `harness`.
pub fn is_active(harness: &str) -> bool {
    std::env::var_os("PHOTOFINISH_HOOK").as_deref() == Some(harness.as_ref())
}

/// Tells the engine that the program has come to a benchmark. If the engine wants it, `measure` runs, and returns its
/// last message. `details` are further fields, each with a comma before it.
pub fn reach(name: &str, details: &str, measure: impl FnOnce() -> String) {
    let message = format!(r#"{{"type":"reached","name":{}{}}}"#, quote(name), details);
    let socket = match std::env::var_os("PHOTOFINISH_WORKER_SOCKET") {
        Some(socket) => socket,
        None => return println!("\nphotofinish-hook {}", message),
    };
    ENGINE.with(|engine| {
        let mut engine = engine.borrow_mut();
        *engine = engine.take().or_else(|| UnixStream::connect(socket).ok().map(BufReader::new));
    });
    let mut request = ask(&message);
    if request == "start" {
        request = ask(&measure());
    }
    if request != "next" {
        // Unwinding spares the later benchmarks' set-ups, and still lets the earlier ones remove their files.
        std::panic::resume_unwind(Box::new(()));
    }
}

/// Sends `message`, and returns the number of calls that the engine then wants timed.
pub fn next_batch(message: &str) -> Option<u64> {
    let request = ask(message);
    let (kind, batch) = request.split_once(' ')?;
    let spans = (kind == "profile").then(|| Vec::with_capacity(MOST_SPANS));
    SAMPLE.with(|sample| *sample.borrow_mut() = Some(Sample::new(spans)));
    batch.parse().ok()
}

pub fn ending(kind: &str, reason: &str) -> String {
    format!(r#"{{"type":"{}","reason":{}}}"#, kind, quote(reason))
}

pub fn quote(text: &str) -> String {
    let escape = |letter: char| match letter {
        '"' | '\\' | '\0'..='\x1f' => format!("\\u{:04x}", u32::from(letter)),
        _ => letter.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}

/// The answer is empty if the engine has gone.
fn ask(message: &str) -> String {
    let mut answer = String::new();
    ENGINE.with(|engine| {
        let mut engine = engine.borrow_mut();
        let engine = engine.as_mut()?;
        engine.get_mut().write_all(format!("{}\n", message).as_bytes()).ok()?;
        engine.read_line(&mut answer).ok()
    });
    answer.trim_end().to_owned()
}

/// What is known of the sample that is being taken. Nothing in it allocates meanwhile, since divan counts allocations.
struct Sample {
    schedstat: Option<File>,
    began: Clocks,
    /// The scheduler's figures when the timer first started.
    scheduling: Option<[u64; 3]>,
    /// How often the timer has run, and the clocks' sums over those runs.
    runs: usize,
    timed: Clocks,
    started: Clocks,
    /// When the timer ran, if the sample is profiled.
    spans: Option<Vec<[u64; 2]>>,
    loop_ns: Option<u64>,
}

#[derive(Clone, Copy, Default)]
struct Clocks {
    wall: u64,
    process: u64,
    thread: u64,
}

impl Clocks {
    fn now() -> Self {
        Self { process: read(PROCESS_CPU), thread: read(THREAD_CPU), wall: read(MONOTONIC) }
    }

    /// Adds the time since `then`. The clocks are read in the reverse order, so that each reading encloses the last.
    fn add_since(&mut self, then: Self) {
        self.wall += read(MONOTONIC).saturating_sub(then.wall);
        self.thread += read(THREAD_CPU).saturating_sub(then.thread);
        self.process += read(PROCESS_CPU).saturating_sub(then.process);
    }
}

impl Sample {
    fn new(spans: Option<Vec<[u64; 2]>>) -> Self {
        let (schedstat, none) = (File::open("/proc/thread-self/schedstat").ok(), Clocks::default());
        let began = Clocks::now();
        Self { schedstat, began, scheduling: None, runs: 0, timed: none, started: none, spans, loop_ns: None }
    }

    /// How long this thread has waited for a core, how often the process has slept, and the time.
    fn read_scheduling(&self) -> Option<[u64; 3]> {
        let (mut text, mut usage) = ([0; 96], [0; 18]);
        let length = self.schedstat.as_ref()?.read_at(&mut text, 0).ok()?;
        let waited = std::str::from_utf8(&text[..length]).ok()?.split(' ').nth(1)?.parse().ok()?;
        // SAFETY: Linux's `struct rusage` is 18 longs, of which the last but one counts voluntary switches.
        (unsafe { getrusage(0, &mut usage) } == 0).then(|| [waited, usage[16] as u64, read(MONOTONIC)])
    }

    fn reads_cpu_clocks(&self) -> bool {
        self.runs <= MOST_CPU_READINGS && self.spans.is_none()
    }
}

fn read(clock: c_int) -> u64 {
    let mut time = [0; 2];
    // SAFETY: Linux's `struct timespec` is two longs.
    unsafe { clock_gettime(clock, &mut time) };
    time[0] as u64 * 1_000_000_000 + time[1] as u64
}

fn with_sample(change: impl FnOnce(&mut Sample)) {
    SAMPLE.with(|sample| sample.borrow_mut().as_mut().map(change));
}

#[inline(never)]
pub fn timer_starts() {
    with_sample(|sample| {
        if sample.runs == 0 {
            sample.scheduling = sample.read_scheduling();
        }
        sample.runs += 1;
        if sample.reads_cpu_clocks() {
            sample.started = Clocks::now();
        } else if sample.spans.is_some() {
            sample.started.wall = read(MONOTONIC);
        }
    });
}

#[inline(never)]
pub fn timer_stops() {
    with_sample(|sample| {
        if sample.reads_cpu_clocks() {
            sample.timed.add_since(sample.started);
        } else if let Some(spans) = sample.spans.as_mut().filter(|spans| spans.len() < MOST_SPANS) {
            spans.push([sample.started.wall, read(MONOTONIC)]);
        }
    });
}

/// Notes the time of the harness's loop, with each call's untimed set-up. The rest does not grow with the batch.
pub fn loop_took(time: Duration) {
    with_sample(|sample| sample.loop_ns = Some(time.as_nanos() as u64));
}

pub fn loop_ns() -> Option<u64> {
    SAMPLE.with(|sample| sample.borrow().as_ref()?.loop_ns)
}

/// Ends the sample, whose calls took `wall_ns` by the harness's own timer, and returns the message about it.
pub fn end_sample(wall_ns: u64, details: &str) -> String {
    let mut fields = format!(r#""type":"sample","wall_ns":{}{}"#, wall_ns, details);
    if let Some(sample) = SAMPLE.with(|sample| sample.borrow_mut().take()) {
        let mut whole = Clocks::default();
        whole.add_since(sample.began);
        // Where the timed calls' own CPU time is unknown, that of the whole still shows whether they use threads.
        let is_exact = sample.runs > 0 && sample.reads_cpu_clocks();
        let clocks = if is_exact { sample.timed } else { whole };
        let share = if is_exact { 1.0 } else { wall_ns as f64 / whole.wall.max(1) as f64 };
        let thread = (clocks.thread as f64 * share) as u64;
        // The process's clock also counts the readings of the others, so the whole limits what other threads did.
        let others = clocks.process.saturating_sub(clocks.thread).min(whole.process.saturating_sub(whole.thread));
        let process = thread + (others as f64 * share) as u64;
        fields += &format!(r#","cpu_ns":{},"thread_cpu_ns":{}"#, process, thread);
        if let (true, Some(before), Some(after)) = (is_exact, sample.scheduling, sample.read_scheduling()) {
            let [waited, sleeps, span] = [0, 1, 2].map(|figure| after[figure].saturating_sub(before[figure]));
            // A wait that may have been in untimed work must not cancel a sleep in the timed calls.
            let untimed = if sleeps > 0 { span.saturating_sub(clocks.wall) } else { 0 };
            let waited = waited.saturating_sub(untimed).min(clocks.wall.saturating_sub(thread));
            fields += &format!(r#","scheduling":{{"run_ns":{},"wait_ns":{},"sleeps":{}}}"#, thread, waited, sleeps);
        }
        let outside = sample.loop_ns.map_or(0, |inside| whole.wall.saturating_sub(inside));
        fields += &format!(r#","outside_ns":{}"#, outside);
        if let Some(mut spans) = sample.spans {
            // A benchmark with its own timer does not say when that runs.
            if sample.runs == 0 {
                spans.push([sample.began.wall, sample.began.wall + whole.wall]);
            }
            fields += &format!(r#","timed_spans":{:?}"#, spans);
        }
    }
    format!("{{{}}}", fields)
}
