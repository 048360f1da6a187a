//! The hook in criterion. `rustc-wrapper` adds it to a copy of the user's version, and has `run_bench` call it.

use crate::measurement::Measurement;
use crate::report::BenchmarkId;
use crate::routine::Routine;

/// Calls that take this long cannot have a time of zero, however coarse the clock is.
const SURELY_TIMED_NS: u64 = 100_000;

/// Gives the engine its samples of one benchmark. False if the program runs without the engine.
pub(crate) fn serve<M: Measurement, T: ?Sized>(
    id: &BenchmarkId,
    routine: &mut dyn Routine<M, T>,
    measurement: &M,
    input: &T,
) -> bool {
    if !worker::is_active("criterion") {
        return false;
    }
    let mut details = format!(r#","criterion":{}"#, serde_json::to_string(id).unwrap_or_else(|_| "null".to_owned()));
    let mut one = [1.0];
    if measurement.formatter().scale_for_machines(&mut one) != "ns" || one != [1.0] {
        details += r#","rounds_reason":"its `Measurement` is not a time""#;
    }
    worker::reach(id.id(), &details, || {
        let mut message = r#"{"type":"ready"}"#.to_owned();
        while let Some(batch) = worker::next_batch(&message) {
            let time: f64 = routine.bench(measurement, &[batch], input).iter().sum();
            if time <= 0.0 && worker::loop_ns() > Some(SURELY_TIMED_NS) {
                return worker::ending("needs_rounds", "it does not time the calls that it is asked for");
            }
            message = worker::end_sample(time as u64, "");
        }
        r#"{"type":"finished"}"#.to_owned()
    });
    true
}
