//! Numbers as harnesses and locales write them.

use lazy_regex::{regex_captures, regex_is_match};
use photofinish_core::model::units;

/// Parses a number, with thousands separators, an unambiguous decimal comma, `NaN` or `inf`.
pub(crate) fn parse(written: &str) -> Option<f64> {
    let written = written.trim();
    if let Ok(plain) = written.parse() {
        return Some(plain);
    }
    let text = written.replace('−', "-");
    let plain = if regex_is_match!(r"^[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?$", &text) {
        text.replace(',', "")
    } else if regex_is_match!(r"^[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]+)?$", &text) {
        text.replace('.', "").replace(',', ".")
    } else if regex_is_match!(r"^[+-]?[0-9]+([_'’ \x{a0}\x{2009}\x{202f}][0-9]{3})*([.,][0-9]+)?$", &text) {
        text.replace(',', ".").chars().filter(|c| c.is_ascii_digit() || ['.', '-'].contains(c)).collect()
    } else {
        text
    };
    plain.parse().ok()
}

/// Splits `1,204.5 ns/iter` into its number and its unit, which may be empty.
pub(crate) fn quantity(written: &str) -> Option<(f64, &str)> {
    let (_, number, unit) = regex_captures!(
        r"^([+−-]?[0-9](?:[0-9.,_'’]|[ \x{a0}\x{2009}\x{202f}][0-9]{3})*(?:[eE][+-]?[0-9]+)?|NaN|inf)\s*([^0-9.,].*)?$",
        written.trim()
    )?;
    Some((parse(number)?, unit.trim()))
}

/// Parses a time such as `4.2 µs` into nanoseconds. The text is known to be a time, so `m` means minutes.
pub(crate) fn time(written: &str) -> Option<f64> {
    let (value, unit) = quantity(written)?;
    let long = [("m", 60e9), ("h", 3600e9), ("d", 86_400e9)].into_iter().find(|(name, _)| *name == unit);
    Some(value * units::nanoseconds(unit).or(long.map(|(_, length)| length))?)
}

/// Converts a figure with a scale prefix, such as `2.7 Melem/s` or `8 KiB`, to the plain unit.
pub(crate) fn unscaled(written: &str) -> Option<(f64, String)> {
    let (value, unit) = quantity(written)?;
    let scaled = regex_captures!(r"^([kKMGTP]i?)((?:B|b|elem|item|char|Hz)(?:/s)?)$", unit);
    Some(match scaled.and_then(|(_, prefix, plain)| Some((units::multiple(prefix)?, plain))) {
        Some((factor, plain)) => (value * factor, plain.to_owned()),
        None => (value, unit.to_owned()),
    })
}
