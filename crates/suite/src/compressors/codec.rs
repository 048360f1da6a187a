//! The list of codecs. A setting that changes the result is part of the name.

use std::io;
use std::ops::RangeInclusive;

use zarrs::array::codec::bytes_to_bytes::blosc::{BloscCompressionLevel, BloscCompressor, BloscShuffleMode};

use super::cpu::{Blosc, CpuCodec, Gzip, Lz4, Snappy, Zstd};
use super::nvcomp::Algorithm;
use crate::case::Device;
use crate::element::ElementType;
use crate::names::named_enum;

/// lz4's limit on one block; Blosc's and Snappy's lie a little higher.
const MOST_BYTES_IN_A_BLOCK: u64 = 0x7E00_0000;

named_enum!(Codec, "codec" {
    Lz4 = "lz4",
    BloscLz4 = "blosc-lz4-noshuffle", BloscLz4Shuffle = "blosc-lz4-shuffle", BloscLz4Bitshuffle = "blosc-lz4-bitshuffle",
    BloscZstd = "blosc-zstd-noshuffle", BloscZstdShuffle = "blosc-zstd-shuffle", BloscZstdBitshuffle = "blosc-zstd-bitshuffle",
    Zstd = "zstd", Gzip = "gzip", Snappy = "snappy",
    NvcompLz4 = "nvcomp-lz4", NvcompSnappy = "nvcomp-snappy", NvcompCascaded = "nvcomp-cascaded",
    NvcompGdeflate = "nvcomp-gdeflate", NvcompBitcomp = "nvcomp-bitcomp", NvcompZstd = "nvcomp-zstd",
});

/// The library behind a codec.
#[derive(Clone, Copy)]
pub(super) enum Library {
    Lz4,
    Zstd,
    Gzip,
    Snappy,
    Blosc(BloscCompressor, BloscShuffleMode),
    Nvcomp(Algorithm),
}

impl Codec {
    /// The codecs that a word on the command line means: one, or a family such as `blosc`. On the
    /// GPU, and where there is no other, `nvcomp-` may be left out.
    pub(super) fn named(word: &str, device: Option<Device>) -> Result<Vec<Self>, String> {
        let word = word.trim().to_ascii_lowercase();
        let (exact, on_gpu) = (word.parse::<Self>(), format!("nvcomp-{word}").parse::<Self>());
        let family: Vec<Self> =
            Self::ALL.iter().copied().filter(|codec| codec.to_string().starts_with(&format!("{word}-"))).collect();
        match (exact, on_gpu) {
            (_, Ok(codec)) if device == Some(Device::Gpu) => Ok(vec![codec]),
            (Ok(codec), _) | (_, Ok(codec)) => Ok(vec![codec]),
            (Err(unknown), _) if family.is_empty() => Err(unknown),
            _ => Ok(family),
        }
    }

    pub(super) fn library(self) -> Library {
        use BloscShuffleMode::{BitShuffle, NoShuffle, Shuffle};
        match self {
            Self::Lz4 => Library::Lz4,
            Self::BloscLz4 => Library::Blosc(BloscCompressor::LZ4, NoShuffle),
            Self::BloscLz4Shuffle => Library::Blosc(BloscCompressor::LZ4, Shuffle),
            Self::BloscLz4Bitshuffle => Library::Blosc(BloscCompressor::LZ4, BitShuffle),
            Self::BloscZstd => Library::Blosc(BloscCompressor::Zstd, NoShuffle),
            Self::BloscZstdShuffle => Library::Blosc(BloscCompressor::Zstd, Shuffle),
            Self::BloscZstdBitshuffle => Library::Blosc(BloscCompressor::Zstd, BitShuffle),
            Self::Zstd => Library::Zstd,
            Self::Gzip => Library::Gzip,
            Self::Snappy => Library::Snappy,
            Self::NvcompLz4 => Library::Nvcomp(Algorithm::Lz4),
            Self::NvcompSnappy => Library::Nvcomp(Algorithm::Snappy),
            Self::NvcompCascaded => Library::Nvcomp(Algorithm::Cascaded),
            Self::NvcompGdeflate => Library::Nvcomp(Algorithm::Gdeflate),
            Self::NvcompBitcomp => Library::Nvcomp(Algorithm::Bitcomp),
            Self::NvcompZstd => Library::Nvcomp(Algorithm::Zstd),
        }
    }

    /// The levels that it takes, and its library's default.
    pub(super) fn levels(self) -> Option<(RangeInclusive<i32>, i32)> {
        match self.library() {
            Library::Zstd => Some((-100..=22, 3)),
            Library::Gzip => Some((0..=9, 6)),
            Library::Blosc(..) => Some((0..=9, 5)),
            Library::Lz4 | Library::Snappy | Library::Nvcomp(_) => None,
        }
    }

    pub(super) fn most_bytes(self) -> u64 {
        match self.library() {
            Library::Lz4 | Library::Snappy | Library::Blosc(..) => MOST_BYTES_IN_A_BLOCK,
            Library::Zstd | Library::Gzip | Library::Nvcomp(_) => u64::MAX,
        }
    }

    pub fn open_on_cpu(self, level: i32, element: ElementType) -> io::Result<Box<dyn CpuCodec>> {
        Ok(match self.library() {
            Library::Lz4 => Box::new(Lz4),
            Library::Zstd => Box::new(Zstd::new(level)?),
            Library::Gzip => Box::new(Gzip(flate2::Compression::new(level.unsigned_abs()))),
            Library::Snappy => Box::new(Snappy(snap::raw::Encoder::new())),
            Library::Blosc(compressor, shuffle) => {
                let level = u8::try_from(level).ok().and_then(|level| BloscCompressionLevel::try_from(level).ok());
                let level = level.ok_or_else(|| io::Error::other("Blosc has no such level"))?;
                Box::new(Blosc { compressor, shuffle, level, element_size: element.size() })
            }
            Library::Nvcomp(_) => return Err(io::Error::other(format!("{self} runs on a GPU alone"))),
        })
    }
}
