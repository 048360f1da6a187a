//! A number of bytes, as people write it.

use std::fmt;
use std::str::FromStr;

const UNITS: [(&str, u64); 9] = [
    ("TiB", 1 << 40),
    ("GiB", 1 << 30),
    ("MiB", 1 << 20),
    ("KiB", 1 << 10),
    ("TB", 1_000_000_000_000),
    ("GB", 1_000_000_000),
    ("MB", 1_000_000),
    ("kB", 1000),
    ("B", 1),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let digits = text.trim().trim_end_matches(|c: char| c.is_ascii_alphabetic());
        let unit = text.trim()[digits.len()..].to_ascii_lowercase();
        // As in `dd`, `10M` is 10 MiB.
        let is_unit = |name: &str| name.eq_ignore_ascii_case(&unit) || name.eq_ignore_ascii_case(&format!("{unit}iB"));
        let named = UNITS.iter().find(|(name, _)| is_unit(name)).map(|(_, factor)| *factor);
        let factor = if unit.is_empty() { Some(1) } else { named };
        let number = digits.trim().replace('_', "").parse::<f64>().ok();
        match number.zip(factor).map(|(number, factor)| number * factor as f64) {
            Some(bytes) if bytes >= 1e18 => Err(format!("{text:?} is beyond any machine's memory")),
            Some(bytes) if bytes >= 1.0 => Ok(Self(bytes as u64)),
            _ => Err(format!("{text:?} is not a size above zero, such as 4096, 64KiB or 10MiB")),
        }
    }
}

impl<'de> serde::Deserialize<'de> for Size {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = match toml::Value::deserialize(deserializer)? {
            toml::Value::String(text) => text,
            other => other.to_string(),
        };
        text.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Size {
    /// Writes the size without rounding, since it is part of a benchmark's name.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let exact = UNITS.into_iter().filter(|(_, factor)| self.0.is_multiple_of(*factor));
        let (name, factor) = exact.max_by_key(|(_, factor)| *factor).unwrap_or(("B", 1));
        write!(f, "{}{name}", self.0 / factor)
    }
}
