//! What a case's name says of how Google Benchmark runs it. Settings in the source beat the flags, and show there.

pub(super) struct Case {
    pub threads: u64,
    pub repetitions: Option<u32>,
    pub has_iterations: bool,
    pub has_min_time: bool,
    pub clock: Clock,
}

/// The clock by which the library chooses its number of iterations.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Clock {
    Cpu,
    Real,
    Manual,
}

impl Case {
    pub fn named(name: &str) -> Self {
        let parts = || name.split('/').skip(1);
        let setting = |key: &str| parts().filter_map(|part| part.strip_prefix(key)?.strip_prefix(':')).last();
        let has = |word: &str| parts().any(|part| part == word);
        Self {
            threads: setting("threads").and_then(|count| count.parse().ok()).unwrap_or(1),
            repetitions: setting("repeats").and_then(|count| count.parse().ok()),
            has_iterations: setting("iterations").is_some(),
            has_min_time: setting("min_time").is_some(),
            clock: match (has("manual_time"), has("real_time")) {
                (true, _) => Clock::Manual,
                (false, true) => Clock::Real,
                (false, false) => Clock::Cpu,
            },
        }
    }
}
