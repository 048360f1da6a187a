//! What a harness's unit means: which quantity, which way is better, and how to convert it.

use super::{Better, TIME};

/// The micro sign and the Greek letter, their stand-ins, and what wrong code pages make of both.
const MICRO: [&str; 11] = ["µ", "μ", "u", "mu", "\u{fffd}", "Âµ", "Î¼", "┬╡", "┬Á", "╬╝", "?"];

#[derive(Clone, Debug, PartialEq)]
pub struct Unit {
    /// The name for a metric in this unit that has none of its own.
    pub quantity: &'static str,
    /// `ns` for every time, and `B` for plain bytes. Others stay as they were written.
    pub name: String,
    /// The factor that converts a written value into the unit `name`.
    pub factor: f64,
    /// `None` where the unit does not tell.
    pub better: Option<Better>,
}

impl Unit {
    pub fn of(written: &str) -> Self {
        let written = written.trim();
        let kept = |quantity, better| Self { quantity, name: written.to_owned(), factor: 1.0, better };
        let (amount, per) = written.rsplit_once('/').map_or((written, None), |(amount, per)| (amount, Some(per)));
        let is_per_call = per.is_none_or(|per| ["op", "iter", "iteration", "call", "run"].contains(&per.trim()));
        match nanoseconds(amount) {
            Some(factor) if is_per_call => {
                Self { quantity: TIME, name: "ns".to_owned(), factor, better: Some(Better::Lower) }
            }
            _ if is_per_call && bytes(amount) == Some(1.0) => {
                Self { name: "B".to_owned(), ..kept("memory", Some(Better::Lower)) }
            }
            _ if per.and_then(nanoseconds).is_some() || is_rate(written) => kept("throughput", Some(Better::Higher)),
            Some(_) => kept("value", Some(Better::Lower)),
            _ if is_per_call && is_cost(amount) => kept("value", Some(Better::Lower)),
            _ => kept("value", None),
        }
    }
}

/// The nanoseconds in a unit of time. Case is significant: `MS` is a million samples.
pub fn nanoseconds(unit: &str) -> Option<f64> {
    let unit = unit.trim();
    let word = unit.to_lowercase();
    let prefix = (unit.strip_suffix('s').filter(|prefix| prefix.is_empty() || scale(prefix).is_some()))
        .or_else(|| ["seconds", "second", "secs", "sec"].iter().find_map(|name| word.strip_suffix(name)));
    match (prefix, word.as_str()) {
        (Some(""), _) => Some(1e9),
        (Some(prefix), _) => scale(prefix),
        (None, "min" | "mins" | "minute" | "minutes") => Some(60e9),
        (None, "hr" | "hour" | "hours") => Some(3600e9),
        _ => None,
    }
}

fn scale(prefix: &str) -> Option<f64> {
    match prefix {
        "p" | "pico" => Some(1e-3),
        "n" | "nano" => Some(1.0),
        "m" | "milli" => Some(1e6),
        _ => (prefix == "micro" || MICRO.contains(&prefix)).then_some(1e3),
    }
}

/// The size of `B`, `kB`, `MiB` and the like.
pub fn bytes(unit: &str) -> Option<f64> {
    let unit = unit.trim();
    if unit.eq_ignore_ascii_case("bytes") || unit.eq_ignore_ascii_case("byte") {
        return Some(1.0);
    }
    multiple(unit.strip_suffix('B')?)
}

/// The factor of a prefix such as `K` or `Mi`.
pub fn multiple(prefix: &str) -> Option<f64> {
    let (letter, step) = prefix.strip_suffix('i').map_or((prefix, 1000.0_f64), |letter| (letter, 1024.0));
    let power = ["", "K", "M", "G", "T", "P"].iter().position(|known| *known == letter.replace('k', "K"))?;
    Some(step.powi(power as i32))
}

/// The factor from one unit to another of the same quantity, as from `MB/s` to `GB/s`.
pub fn conversion(from: &str, to: &str) -> Option<f64> {
    if from == to {
        return Some(1.0);
    }
    let in_plain_units = |unit: &str| {
        let (amount, time) = match unit.rsplit_once('/') {
            Some((amount, per)) => (amount, Some(nanoseconds(per)?)),
            None => (unit, None),
        };
        let (counted, size) = bytes(amount).map_or((amount, 1.0), |size| ("B", size));
        Some((counted.to_owned(), time.is_some(), size / time.unwrap_or(1.0)))
    };
    let (from, to) = (in_plain_units(from)?, in_plain_units(to)?);
    (from.0 == to.0 && from.1 == to.1).then(|| from.2 / to.2)
}

fn is_rate(unit: &str) -> bool {
    let unit = unit.to_lowercase();
    ["hz", "flops", "per second", "per_second", "bps"].iter().any(|end| unit.ends_with(end))
        || ["fps", "rps", "qps", "tps", "iops"].contains(&unit.as_str())
}

fn is_cost(amount: &str) -> bool {
    ["cycles", "instructions", "allocs", "allocations"].contains(&amount.to_lowercase().as_str())
}
