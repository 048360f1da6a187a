//! nvCOMP 6's algorithms, and the 64-byte option blocks that they take by value.

use crate::element::ElementType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithm {
    Lz4,
    Snappy,
    Cascaded,
    Gdeflate,
    Bitcomp,
    Zstd,
}

/// Every `nvcompBatched…Opts_t`, as 32-bit words. Unused ones must be zero.
#[derive(Clone, Copy)]
#[repr(C, align(8))]
pub(super) struct Options([u32; 16]);

impl Options {
    fn starting(words: &[u32]) -> Self {
        let mut all = [0; 16];
        all[..words.len()].copy_from_slice(words);
        Self(all)
    }
}

// Values of nvcompType_t and of Cascaded's enums.
const TYPE_BITS: u32 = 0xff;
const CASCADED_ASYMMETRIC: u32 = 1;
const CASCADED_BITPACK: u32 = 1;
const CASCADED_ALL_ENCODINGS: u32 = 0b111;
const CASCADED_LEVEL: u32 = 3;

impl Algorithm {
    /// The algorithm's name as it appears in nvCOMP's function names.
    pub(super) fn symbol(self) -> &'static str {
        match self {
            Self::Lz4 => "LZ4",
            Self::Snappy => "Snappy",
            Self::Cascaded => "Cascaded",
            Self::Gdeflate => "Gdeflate",
            Self::Bitcomp => "Bitcomp",
            Self::Zstd => "Zstd",
        }
    }

    /// The library's defaults, but for the element type, which Bitcomp and Cascaded need to do well.
    pub(super) fn compress_options(self, element: ElementType) -> Options {
        match self {
            Self::Lz4 | Self::Snappy | Self::Zstd => Options::starting(&[]),
            // algorithm
            Self::Gdeflate => Options::starting(&[1]),
            // algorithm, data_type
            Self::Bitcomp => Options::starting(&[0, type_code(element)]),
            // data_type, mode, then three 64-bit masks, then compression_level. It takes no floats.
            Self::Cascaded => {
                let integers = match element {
                    ElementType::Float32 => ElementType::Uint32,
                    ElementType::Float64 => ElementType::Uint64,
                    integers => integers,
                };
                Options::starting(&[
                    type_code(integers),
                    CASCADED_ASYMMETRIC,
                    CASCADED_BITPACK,
                    0,
                    0,
                    0,
                    CASCADED_ALL_ENCODINGS,
                    0,
                    CASCADED_LEVEL,
                ])
            }
        }
    }

    /// The library's defaults.
    pub(super) fn decompress_options(self) -> Options {
        match self {
            // backend, padding, data_type
            Self::Cascaded => Options::starting(&[0, 0, TYPE_BITS]),
            _ => Options::starting(&[]),
        }
    }
}

fn type_code(element: ElementType) -> u32 {
    match element {
        ElementType::Int8 => 0,
        ElementType::Uint8 => 1,
        ElementType::Int16 => 2,
        ElementType::Uint16 => 3,
        ElementType::Int32 => 4,
        ElementType::Uint32 => 5,
        ElementType::Int64 => 6,
        ElementType::Uint64 => 7,
        ElementType::Float32 => 11,
        ElementType::Float64 => 12,
    }
}
