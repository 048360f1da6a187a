//! Encoding and decoding, by codec, size, element type and kind of data.

mod codec;
mod cpu;
mod data;

pub use codec::Codec;
pub use data::DataKind;
use photofinish_bench::{Bencher, Better, Stop};
use photofinish_core::config::Label;
use serde::Deserialize;

use crate::case::{Case, Family, check, named_enum};
use crate::element::ElementType;
use crate::memory::Size;

const DEFAULT_SIZE: Size = Size(10 << 20);

named_enum!(Operation, "operation" { Encode = "encode", Decode = "decode" });

/// A `[[compressor]]` of a cases file.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    /// With a name, a case can be followed while its settings change.
    name: Option<Label>,
    codec: Codec,
    level: Option<i32>,
    /// Both, if absent.
    operation: Option<Operation>,
    data: Option<DataKind>,
    #[serde(rename = "type")]
    element: Option<ElementType>,
    size: Option<Size>,
}

pub fn built_in() -> Result<Vec<Case>, String> {
    let mut cases = Vec::new();
    for &data in DataKind::ALL {
        for &codec in Codec::ALL {
            cases.extend(
                Entry { name: None, codec, level: None, operation: None, data: Some(data), element: None, size: None }
                    .cases()?,
            );
        }
    }
    Ok(cases)
}

impl Entry {
    pub(crate) fn cases(&self) -> Result<Vec<Case>, String> {
        let Self { codec, .. } = *self;
        let (level, label) = match (codec.levels(), self.level) {
            (None, None) => (0, codec.to_string()),
            (None, Some(_)) => return Err(format!("{codec} takes no level")),
            (Some((range, _)), Some(level)) if !range.contains(&level) => {
                return Err(format!("{codec} takes a level from {} to {}", range.start(), range.end()));
            }
            (Some((_, default)), Some(level)) if level != default => (level, format!("{codec}-level{level}")),
            (Some((_, default)), _) => (default, codec.to_string()),
        };
        let data = self.data.unwrap_or(DataKind::Uniform);
        let (element, size) = (self.element.unwrap_or(data.natural_type()), self.size.unwrap_or(DEFAULT_SIZE));
        let operations =
            Operation::ALL.iter().copied().filter(|operation| self.operation.is_none_or(|only| only == *operation));
        let case = |operation| {
            let name = match (&self.name, self.operation) {
                (Some(name), Some(_)) => name.to_string(),
                (Some(name), None) => format!("{name}/{operation}"),
                (None, _) => format!("compressors/{label}/{operation}/{data}/{element}/{size}"),
            };
            // The input, the encoded bytes and the decoded ones.
            Case::new(name, Family::Compressors, size.0.saturating_mul(3), move |bench| {
                round_trip(bench, &mut *codec.open(level)?, operation, &data.generate(element, size.0.try_into()?))
            })
        };
        Ok(operations.map(case).collect())
    }
}

/// Times one half of a round trip, and checks the whole.
fn round_trip(
    bench: &mut Bencher<'_>,
    codec: &mut dyn cpu::CpuCodec,
    operation: Operation,
    input: &[u8],
) -> Result<(), Stop> {
    let (mut encoded, mut decoded) = (vec![0; codec.bound(input.len())?], vec![0; input.len()]);
    bench.bytes(input.len() as u64);
    let mut encode = || codec.encode(input, &mut encoded);
    let encoded_length = if operation == Operation::Encode { bench.iter(encode) } else { encode() }?;
    let mut decode = || codec.decode(&encoded[..encoded_length], &mut decoded);
    let decoded_length = if operation == Operation::Decode { bench.iter(decode) } else { decode() }?;
    bench.metric("ratio", input.len() as f64 / encoded_length as f64, "", Better::Higher);
    check(decoded_length == input.len() && decoded == input, "the decoded bytes differ from the input")
}
