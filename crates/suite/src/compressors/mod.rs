//! Encoding and decoding, by codec, size, element type and kind of data.

mod codec;
mod cpu;
mod data;
mod input;
pub mod nvcomp;
mod operation;

pub use codec::Codec;
use codec::Library;
pub use cpu::CpuCodec;
pub use data::DataKind;
use input::InputFile;
pub use operation::Operation;
use photofinish_bench::{Bencher, Better, Stop, check};
use photofinish_core::config::Label;
use photofinish_core::model::size::Size;
use serde::Deserialize;

use crate::case::{Case, Device, Family};
use crate::element::ElementType;
use crate::options::Options;

const DEFAULT_SIZE: Size = Size(10 << 20);

/// A `[[compressor]]` of a cases file. What it leaves out comes from the flags.
#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Entry {
    /// A fixed name, which keeps the case's history while its settings change.
    name: Option<Label>,
    codec: Codec,
    level: Option<i32>,
    /// If absent, both encoding and decoding are measured.
    operation: Option<Operation>,
    data: Option<DataKind>,
    #[serde(rename = "type")]
    element: Option<ElementType>,
    size: Option<Size>,
}

#[derive(Clone)]
enum Source {
    Generated(DataKind),
    File(InputFile),
}

pub(crate) fn built_in(options: &Options) -> Result<Vec<Case>, String> {
    let chosen: Vec<Vec<Codec>> =
        options.codecs.iter().map(|word| Codec::named(word, options.device)).collect::<Result<_, _>>()?;
    let kinds: Vec<Option<DataKind>> = match options.input {
        Some(_) => vec![None],
        None => DataKind::ALL
            .iter()
            .filter(|kind| options.data.is_empty() || options.data.contains(kind))
            .copied()
            .map(Some)
            .collect(),
    };
    let mut cases = Vec::new();
    for data in kinds {
        for &codec in Codec::ALL
            .iter()
            .filter(|codec| chosen.is_empty() || chosen.iter().flatten().any(|chosen| chosen == *codec))
        {
            cases.extend(
                Entry { name: None, codec, level: None, operation: None, data, element: None, size: None }
                    .cases(options)?,
            );
        }
    }
    Ok(cases)
}

impl Entry {
    pub(crate) fn cases(&self, options: &Options) -> Result<Vec<Case>, String> {
        let codec = self.codec;
        let (level, label) = self.level()?;
        let (source, element, size) = self.source(options)?;
        let data = match &source {
            Source::Generated(kind) => kind.to_string(),
            Source::File(file) => file.name(),
        };
        let operations =
            Operation::ALL.iter().copied().filter(|operation| self.operation.is_none_or(|only| only == *operation));
        let case = |operation| {
            let name = match (&self.name, self.operation) {
                (Some(name), Some(_)) => name.to_string(),
                (Some(name), None) => format!("{name}/{operation}"),
                (None, _) => format!("compressors/{label}/{operation}/{data}/{element}/{size}"),
            };
            let source = source.clone();
            let load = move || match &source {
                Source::Generated(kind) => Ok(kind.generate(element, size.0.try_into()?)),
                Source::File(file) => Ok(file.read(size.0.try_into()?)?),
            };
            // Memory for four buffers: the input, the encoded bytes, the decoded ones, and one being replaced.
            let case =
                Case::new(name, Family::Compressors, size.0.saturating_mul(4), move |bench| match codec.library() {
                    Library::Nvcomp(algorithm) => nvcomp::round_trip(bench, algorithm, element, operation, &load),
                    _ if size.0 > codec.most_bytes() => {
                        Err(Stop::Skipped(format!("{codec} takes under 2 GiB at once; choose a smaller size")))
                    }
                    _ => round_trip(bench, &mut *codec.open_on_cpu(level, element)?, operation, &load()?),
                });
            Case {
                device: if matches!(codec.library(), Library::Nvcomp(_)) { Device::Gpu } else { Device::Cpu },
                ..case
            }
        };
        Ok(operations.map(case).collect())
    }

    /// The level, and the codec's name with any level that is not its default.
    fn level(&self) -> Result<(i32, String), String> {
        let codec = self.codec;
        match (codec.levels(), self.level) {
            (None, None) => Ok((0, codec.to_string())),
            (None, Some(_)) => Err(format!("{codec} takes no level")),
            (Some((range, _)), Some(level)) if !range.contains(&level) => {
                Err(format!("{codec} takes a level from {} to {}", range.start(), range.end()))
            }
            (Some((_, default)), Some(level)) if level != default => Ok((level, format!("{codec}-level{level}"))),
            (Some((_, default)), _) => Ok((default, codec.to_string())),
        }
    }

    fn source(&self, options: &Options) -> Result<(Source, ElementType, Size), String> {
        let (element, size) = (self.element.or(options.element), self.size.or(options.size));
        let (source, element, size) = match (self.data, &options.input) {
            (None, Some(path)) => {
                let file = InputFile::open(path)?;
                let size = Size(size.map_or(file.length, |size| size.0.min(file.length)));
                let element = element.or(file.element).unwrap_or(ElementType::Uint8);
                (Source::File(file), element, size)
            }
            (kind, _) => {
                let kind = kind.unwrap_or(DataKind::Uniform);
                (Source::Generated(kind), element.unwrap_or(kind.natural_type()), size.unwrap_or(DEFAULT_SIZE))
            }
        };
        if !size.0.is_multiple_of(element.size() as u64) {
            return Err(format!("{} bytes are not a whole number of {element} elements", size.0));
        }
        Ok((source, element, size))
    }
}

/// Times one half of a round trip, and checks the whole.
pub fn round_trip(
    bench: &mut Bencher<'_>,
    codec: &mut dyn CpuCodec,
    operation: Operation,
    input: &[u8],
) -> Result<(), Stop> {
    let (mut encoded, mut decoded) = (vec![0; codec.bound(input.len())?], vec![0; input.len()]);
    bench.bytes(input.len() as u64);
    let mut encode = || codec.encode(input, &mut encoded);
    let encoded_length = if operation == Operation::Encode { bench.try_iter(encode)? } else { encode()? };
    let mut decode = || codec.decode(&encoded[..encoded_length], &mut decoded);
    let decoded_length = if operation == Operation::Decode { bench.try_iter(decode)? } else { decode()? };
    bench.metric("ratio", input.len() as f64 / encoded_length as f64, "", Better::Higher);
    check(decoded_length == input.len() && decoded == input, "the decoded bytes differ from the input")
}
