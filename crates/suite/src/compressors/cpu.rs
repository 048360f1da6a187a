//! The CPU codecs, each on one thread.

use std::io::{self, Cursor, Read, Write};

use zarrs::array::codec::bytes_to_bytes::blosc::{
    BloscCompressionLevel, BloscCompressor, BloscShuffleMode, blosc_compress_bytes, blosc_decompress_bytes,
};

/// A codec on the CPU. The caller sizes `output`, which is written in place so that no allocation is timed.
/// Blosc is the exception: its safe interface returns a buffer of its own, which replaces `output`.
pub trait CpuCodec {
    /// The most bytes that encoding `length` bytes can give.
    fn bound(&self, length: usize) -> io::Result<usize>;
    /// `encode` and `decode` both return the number of bytes written.
    fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize>;
    fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize>;
}

pub(super) struct Lz4;

impl CpuCodec for Lz4 {
    fn bound(&self, length: usize) -> io::Result<usize> {
        lz4::block::compress_bound(length)
    }

    fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        lz4::block::compress_to_buffer(input, None, false, output)
    }

    fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        lz4::block::decompress_to_buffer(input, Some(output.len().try_into().map_err(io::Error::other)?), output)
    }
}

pub(super) struct Zstd {
    compressor: zstd::bulk::Compressor<'static>,
    decompressor: zstd::bulk::Decompressor<'static>,
}

impl Zstd {
    pub fn new(level: i32) -> io::Result<Self> {
        Ok(Self { compressor: zstd::bulk::Compressor::new(level)?, decompressor: zstd::bulk::Decompressor::new()? })
    }
}

impl CpuCodec for Zstd {
    fn bound(&self, length: usize) -> io::Result<usize> {
        Ok(zstd::zstd_safe::compress_bound(length))
    }

    fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        self.compressor.compress_to_buffer(input, output.as_mut_slice())
    }

    fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        self.decompressor.decompress_to_buffer(input, output.as_mut_slice())
    }
}

pub(super) struct Gzip(pub flate2::Compression);

impl CpuCodec for Gzip {
    fn bound(&self, length: usize) -> io::Result<usize> {
        // The fastest level spends up to nine bits on a byte.
        Ok(length + length / 4 + 1024)
    }

    fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        let mut encoder = flate2::write::GzEncoder::new(Cursor::new(output.as_mut_slice()), self.0);
        encoder.write_all(input)?;
        Ok(encoder.finish()?.position() as usize)
    }

    fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        let mut decoder = flate2::bufread::GzDecoder::new(input);
        decoder.read_exact(output)?;
        // Reading past the end makes the decoder verify the checksum.
        Ok(output.len() + decoder.read(&mut [0])?)
    }
}

pub(super) struct Snappy(pub snap::raw::Encoder);

impl CpuCodec for Snappy {
    fn bound(&self, length: usize) -> io::Result<usize> {
        Ok(snap::raw::max_compress_len(length))
    }

    fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        Ok(self.0.compress(input, output)?)
    }

    fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        Ok(snap::raw::Decoder::new().decompress(input, output)?)
    }
}

pub(super) struct Blosc {
    pub compressor: BloscCompressor,
    pub shuffle: BloscShuffleMode,
    pub level: BloscCompressionLevel,
    pub element_size: usize,
}

impl CpuCodec for Blosc {
    fn bound(&self, _length: usize) -> io::Result<usize> {
        Ok(0)
    }

    fn encode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        *output = blosc_compress_bytes(input, self.level, self.shuffle, self.element_size, self.compressor, 0, 1)
            .map_err(io::Error::other)?;
        Ok(output.len())
    }

    fn decode(&mut self, input: &[u8], output: &mut Vec<u8>) -> io::Result<usize> {
        *output = blosc_decompress_bytes(input, output.len(), 1).map_err(io::Error::other)?;
        Ok(output.len())
    }
}
