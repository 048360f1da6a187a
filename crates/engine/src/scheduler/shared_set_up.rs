//! Work that a process does once, in whichever benchmark runs first: a session's fixture, a late import, a CUDA context.
//! Leaving that benchmark out of a pair saves none of it, so it counts as part of starting the processes.

use std::collections::HashMap;
use std::time::Duration;

use super::budget::Spent;

#[derive(Default)]
pub(crate) struct SharedSetUp {
    pub time: Duration,
    benchmarks: HashMap<String, Preparation>,
}

#[derive(Default)]
struct Preparation {
    was_first: bool,
    /// Its set-up and warm-up when it last followed another benchmark.
    when_later: Option<Duration>,
}

impl SharedSetUp {
    pub fn record(&mut self, name: &str, is_first: bool, spent: Spent) {
        let (benchmark, took) = (self.benchmarks.entry(name.to_owned()).or_default(), spent.setting_up + spent.warming);
        benchmark.was_first = is_first;
        if !is_first {
            benchmark.when_later = Some(took);
        } else if let Some(own) = benchmark.when_later {
            // A smaller difference may be the noise of a long set-up.
            self.time = if took > 2 * own { took - own } else { Duration::ZERO };
        }
    }

    /// The part of a benchmark's last pair that was its own.
    pub fn own_part(&self, name: &str, spent: Spent) -> Spent {
        let was_first = self.benchmarks.get(name).is_some_and(|benchmark| benchmark.was_first);
        let shared = if was_first { self.time } else { Duration::ZERO };
        let warming = spent.warming.saturating_sub(shared.saturating_sub(spent.setting_up));
        Spent { setting_up: spent.setting_up.saturating_sub(shared), warming, ..spent }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spent(set_up_seconds: u64) -> Spent {
        let second = Duration::from_secs(1);
        Spent { setting_up: Duration::from_secs(set_up_seconds), warming: second, sampling: second, turns: 1 }
    }

    /// What `a` is taken to cost after a pair of `a` and `b`, and then one of `b` alone, with these set-ups.
    fn seconds(a: u64, b_later: u64, b_first: u64) -> (u64, u64) {
        let mut shared = SharedSetUp::default();
        shared.record("a", true, spent(a));
        shared.record("b", false, spent(b_later));
        shared.record("b", true, spent(b_first));
        (shared.own_part("a", spent(a)).total().as_secs(), shared.time.as_secs())
    }

    #[test]
    fn a_cost_that_moves_to_whichever_benchmark_is_first_belongs_to_none() {
        assert_eq!(seconds(6, 0, 6), (2, 6));
        assert_eq!(seconds(6, 0, 0), (8, 0));
        assert_eq!(seconds(6, 30, 40), (8, 0));
    }
}
