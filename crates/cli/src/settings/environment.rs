//! Reads settings from environment variables.

use std::fmt::Display;
use std::io::Read;
use std::str::FromStr;

use anyhow::{Context, anyhow, ensure};
use photofinish_core::text;
use photofinish_core::timings::Timings;

const MAX_SECRET_BYTES: u64 = 64 << 10;

/// An empty variable counts as unset, which is how Compose and CI pass one that is not set.
pub fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|value| value.trim().to_owned()).filter(|value| !value.is_empty())
}

pub fn parsed<T: FromStr<Err: Display>>(name: &str, default: T) -> anyhow::Result<T> {
    variable(name).map_or(Ok(default), |value| value.parse().map_err(|error| anyhow!("{name}={value}: {error}")))
}

/// Reads a secret from the variable `NAME`, or else from the file that `NAME_FILE` names.
pub fn secret(name: &str) -> anyhow::Result<Option<String>> {
    let Some(path) = variable(&format!("{name}_FILE")).filter(|_| variable(name).is_none()) else {
        return Ok(variable(name));
    };
    let mut bytes = Vec::new();
    (std::fs::File::open(&path).and_then(|file| file.take(MAX_SECRET_BYTES).read_to_end(&mut bytes)))
        .with_context(|| format!("{name}_FILE: cannot read {path}"))?;
    let text = text::decode(&bytes).unwrap_or_default();
    let is_one_line = !text.trim().is_empty() && !text.trim().contains(char::is_control);
    ensure!(is_one_line && (bytes.len() as u64) < MAX_SECRET_BYTES, "{name}_FILE: {path} must hold one line of text");
    Ok(Some(text.trim().to_owned()))
}

pub fn web_address(name: &str) -> anyhow::Result<Option<String>> {
    let Some(value) = variable(name) else { return Ok(None) };
    let is_valid = url::Url::parse(&value).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
    ensure!(is_valid, "{name} must be an address that starts with http:// or https://, not {value:?}");
    Ok(Some(value.trim_end_matches('/').to_owned()))
}

/// Tests shorten the lease, so that none waits for a real one. A server and its runners must agree on it.
pub fn timings() -> anyhow::Result<Timings> {
    let lease = variable("PHOTOFINISH_TEST_LEASE").map(|lease| humantime::parse_duration(&lease)).transpose();
    Ok(lease.context("PHOTOFINISH_TEST_LEASE")?.map(|lease| Timings { lease }).unwrap_or_default())
}
