//! How speedups and quantities are written, everywhere.

use crate::model::units;

/// A number in a unit that has no multiples of its own gets a prefix from this size on.
const LEAST_WITH_PREFIX: f64 = 1e5;
/// The most digits that [`pair`] adds. Only a ratio on a rounding boundary needs them all.
const MOST_FURTHER_DIGITS: usize = 5;

/// `×7.2`, `+4%`, `−0.3%` or `×2.4 slower`. Where the metric is no time, the last is `worse`.
pub fn speedup(speedup: f64, unit: &str) -> String {
    if speedup >= 2.0 {
        format!("×{}", two_figures(speedup))
    } else if speedup <= 0.5 {
        format!("×{} {}", two_figures(1.0 / speedup), if unit == "ns" { "slower" } else { "worse" })
    } else {
        let change = percent((speedup - 1.0).abs());
        match change.as_str() {
            "0.0%" => change,
            _ if speedup > 1.0 => format!("+{change}"),
            _ => format!("−{change}"),
        }
    }
}

/// The speedup as it is shown, or `0 → 5` for values that have none.
pub fn change(shown: Option<&str>, [base, head]: [f64; 2], unit: &str) -> String {
    shown.map_or_else(|| pair(base, head, unit).join(" → "), str::to_owned)
}

/// What a speedup in time means for one call: `takes 33% longer` for −25%. A factor such as `×2.4 slower` needs none.
pub fn time_taken(speedup: f64) -> Option<String> {
    let change = percent((1.0 / speedup - 1.0).abs());
    let is_a_percentage = speedup > 0.5 && speedup < 2.0 && change != "0.0%";
    is_a_percentage.then(|| format!("takes {change} {}", if speedup < 1.0 { "longer" } else { "less time" }))
}

/// `+1% to +3%`, or `×3.7 to ×4.0 slower`.
pub fn interval([low, high]: [f64; 2], unit: &str) -> String {
    if high <= 0.5 {
        return format!("×{} to {}", two_figures(1.0 / high), speedup(low, unit));
    }
    format!("{} to {}", speedup(low, unit), speedup(high, unit))
}

/// `±7%`: half the width of an interval, which is about the smallest change it could have shown.
pub fn resolution([low, high]: [f64; 2]) -> String {
    format!("±{}", percent((high / low).sqrt() - 1.0))
}

/// `502.6 ms`, `1.2 GB/s`, `64 MiB`; other units get three significant figures or more, as in `12.3 M ops/s`.
pub fn quantity(value: f64, unit: &str) -> String {
    rounded(value, unit, 0).1
}

/// Like [`quantity`], with three significant figures or more, for values that are read against their neighbours.
pub fn precise(value: f64, unit: &str) -> String {
    let has_one_digit = multiples(unit).is_some() && (value / multiple_for(value, unit).0).abs() < 10.0;
    rounded(value, unit, has_one_digit.into()).1
}

/// Formats base's and head's values with enough digits that their ratio agrees with the speedup shown beside them.
pub fn pair(base: f64, head: f64, unit: &str) -> [String; 2] {
    let agrees = |shown: f64, exact: f64| {
        let is_alike = |shown, exact| speedup(shown, unit) == speedup(exact, unit);
        (shown / exact - 1.0).abs() < 0.005 && is_alike(shown, exact) && is_alike(1.0 / shown, 1.0 / exact)
    };
    let with = |more_digits| [base, head].map(|value| rounded(value, unit, more_digits));
    let is_enough =
        |[one, other]: &[(f64, String); 2]| !(base / head).is_normal() || agrees(one.0 / other.0, base / head);
    (0..MOST_FURTHER_DIGITS)
        .map(with)
        .find(is_enough)
        .unwrap_or_else(|| with(MOST_FURTHER_DIGITS))
        .map(|(_, text)| text)
}

/// Returns the rounded value and its text.
fn rounded(value: f64, unit: &str, more_digits: usize) -> (f64, String) {
    let Some((step, units)) = multiples(unit) else {
        let (size, name) = multiple_for(value, unit);
        let decimals = (2.0 - (value / size).abs().log10().floor()).clamp(0.0, 6.0) as usize + more_digits;
        let number = format!("{:.*}", if value == 0.0 { 0 } else { decimals }, value / size);
        return (
            number.parse::<f64>().map_or(value, |number| number * size),
            format!("{number} {name}").trim_end().to_owned(),
        );
    };
    let (mut size, mut index, scale) = (1.0, 0, 10_f64.powi(1 + more_digits as i32));
    // Compare what would be shown, or 999.96 µs becomes `1000 µs`.
    while (value / size * scale).round() >= step * scale && index + 1 < units.len() {
        size *= step;
        index += 1;
    }
    let number = format!("{:.*}", 1 + more_digits, value / size);
    let number = number.trim_end_matches('0').trim_end_matches('.');
    (number.parse::<f64>().map_or(value, |number| number * size), format!("{number} {}", units[index]))
}

/// The multiple of `unit` that suits `value`: its size and its name.
pub fn multiple_for(value: f64, unit: &str) -> (f64, String) {
    let largest = |step: f64, names: &[&'static str], value: f64| {
        let sized = (0..).zip(names).map(|(power, name)| (step.powi(power), *name));
        sized.take_while(|(size, _)| *size <= value.abs()).last().unwrap_or((1.0, names[0]))
    };
    if let Some((step, names)) = multiples(unit) {
        let (size, name) = largest(step, names, value);
        return (size, name.to_owned());
    }
    // A harness's own unit of bytes, such as `MiB/s`, keeps its kind of prefix and its divisor.
    let (amount, divisor) = unit.split_at(unit.find('/').unwrap_or(unit.len()));
    if let Some(bytes) = units::bytes(amount).filter(|_| value.abs() >= 1000.0) {
        let (size, name) = match amount.contains("iB") {
            true => largest(1024.0, &["B", "KiB", "MiB", "GiB", "TiB", "PiB"], value * bytes),
            false => largest(1000.0, &["B", "kB", "MB", "GB", "TB", "PB"], value * bytes),
        };
        return (size / bytes, format!("{name}{divisor}"));
    }
    if value.abs() < LEAST_WITH_PREFIX {
        return (1.0, unit.to_owned());
    }
    let (size, prefix) = largest(1000.0, &["", "k", "M", "G", "T", "P"], value);
    (size, format!("{prefix} {unit}").trim_end().to_owned())
}

fn multiples(unit: &str) -> Option<(f64, &'static [&'static str])> {
    match unit {
        "ns" => Some((1000.0, &["ns", "µs", "ms", "s"])),
        "B/s" => Some((1000.0, &["B/s", "kB/s", "MB/s", "GB/s", "TB/s"])),
        "B" => Some((1024.0, &["B", "KiB", "MiB", "GiB", "TiB"])),
        _ => None,
    }
}

fn percent(fraction: f64) -> String {
    let tenths = (fraction * 1000.0).round();
    if tenths < 10.0 { format!("{:.1}%", tenths / 10.0) } else { format!("{}%", (fraction * 100.0).round()) }
}

fn two_figures(factor: f64) -> String {
    if (factor * 10.0).round() < 100.0 {
        return format!("{:.1}", (factor * 10.0).round() / 10.0);
    }
    let step = 10_f64.powf((factor.log10().floor() - 1.0).max(0.0));
    let digits = format!("{:.0}", (factor / step).round() * step);
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}
