//! Enums and checked names are stored in their JSON spelling, which never changes.

use photofinish_core::config::Config;
use photofinish_core::planning::SideConfig;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::Result;

pub(crate) fn to_text(value: impl Serialize) -> Result<String> {
    Ok(serde_json::from_value(serde_json::to_value(value)?)?)
}

pub(crate) fn from_text<T: DeserializeOwned>(text: String) -> Result<T> {
    from_json(Value::String(text))
}

pub(crate) fn from_optional_text<T: DeserializeOwned>(text: Option<String>) -> Result<Option<T>> {
    text.map(from_text).transpose()
}

pub(crate) fn to_json(value: impl Serialize) -> Result<Value> {
    Ok(serde_json::to_value(value)?)
}

pub(crate) fn from_json<T: DeserializeOwned>(value: Value) -> Result<T> {
    Ok(serde_json::from_value(value)?)
}

/// Parses the repository's fallback config, which applies to commits that have none.
pub(crate) fn from_stored_config(text: Option<String>) -> SideConfig {
    text.map(|text| Config::parse("the repository's stored config", text.as_bytes()))
}
