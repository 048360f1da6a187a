//! JSON values that harnesses write loosely.

use std::collections::BTreeMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{Deserialize, Deserializer, Error, MapAccess, Visitor};
use serde_json::Value;

/// A number, perhaps in quotes. `null` and any other text are NaN, which the collector reports.
#[derive(Clone, Copy)]
pub(crate) struct Number(pub f64);

impl Number {
    pub fn of(value: &Value) -> Option<f64> {
        value.as_f64().or_else(|| crate::numbers::parse(value.as_str()?))
    }
}

impl<'de> Deserialize<'de> for Number {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct Loose;
        impl Visitor<'_> for Loose {
            type Value = f64;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("a number")
            }

            fn visit_f64<E: Error>(self, value: f64) -> Result<f64, E> {
                Ok(value)
            }

            fn visit_i64<E: Error>(self, value: i64) -> Result<f64, E> {
                Ok(value as f64)
            }

            fn visit_u64<E: Error>(self, value: u64) -> Result<f64, E> {
                Ok(value as f64)
            }

            fn visit_unit<E: Error>(self) -> Result<f64, E> {
                Ok(f64::NAN)
            }

            fn visit_str<E: Error>(self, text: &str) -> Result<f64, E> {
                Ok(crate::numbers::parse(text).unwrap_or(f64::NAN))
            }
        }
        deserializer.deserialize_any(Loose).map(Self)
    }
}

pub(crate) fn numbers(list: Option<Vec<Number>>) -> Vec<f64> {
    list.unwrap_or_default().into_iter().map(|number| number.0).collect()
}

/// An object's entries in their order. Unlike a map, it loses none whose key repeats.
pub(crate) struct Entries<T>(pub Vec<(String, T)>);

impl<T> Default for Entries<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Entries<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        struct InOrder<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for InOrder<T> {
            type Value = Vec<(String, T)>;

            fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str("an object")
            }

            fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
                std::iter::from_fn(|| map.next_entry().transpose()).collect()
            }
        }
        deserializer.deserialize_map(InOrder(PhantomData)).map(Self)
    }
}

/// A string without its quotes, and anything else as JSON.
pub(crate) fn plain_text(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub(crate) fn parameters(values: Option<BTreeMap<String, Value>>) -> BTreeMap<String, String> {
    values.into_iter().flatten().map(|(name, value)| (name, plain_text(&value))).collect()
}
