//! The list of codecs, and their levels.

use std::io;
use std::ops::RangeInclusive;

use super::cpu::{CpuCodec, Lz4, Zstd};
use crate::case::named_enum;

named_enum!(Codec, "codec" { Lz4 = "lz4", Zstd = "zstd" });

impl Codec {
    /// The levels that it takes, and its library's default.
    pub(super) fn levels(self) -> Option<(RangeInclusive<i32>, i32)> {
        match self {
            Self::Lz4 => None,
            Self::Zstd => Some((-100..=22, 3)),
        }
    }

    pub(super) fn open(self, level: i32) -> io::Result<Box<dyn CpuCodec>> {
        Ok(match self {
            Self::Lz4 => Box::new(Lz4),
            Self::Zstd => Box::new(Zstd::new(level)?),
        })
    }
}
