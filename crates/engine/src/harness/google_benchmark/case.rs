//! What a case's name says of how Google Benchmark runs it. Settings in the source beat the flags, and show there.

pub(super) struct Case {
    threads: u64,
    pub repetitions: Option<u32>,
    /// An argument may have this name too.
    pub iterations: Option<u64>,
    pub has_min_time: bool,
    has_warm_up: bool,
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
            iterations: setting("iterations").and_then(|count| count.parse().ok()),
            has_warm_up: setting("min_warmup_time").is_some(),
            has_min_time: setting("min_time").is_some(),
            clock: match (has("manual_time"), has("real_time")) {
                (true, _) => Clock::Manual,
                (false, true) => Clock::Real,
                (false, false) => Clock::Cpu,
            },
        }
    }

    /// Why lockstep would change what it measures.
    pub fn rounds_reason(&self) -> Option<&'static str> {
        match self {
            Self { threads: 2.., .. } => Some("it runs on several threads"),
            Self { iterations: Some(1), repetitions: None, .. } => Some("it is meant to run once in a process"),
            Self { has_warm_up: true, .. } => Some("it has a warm-up time of its own"),
            _ => None,
        }
    }
}
