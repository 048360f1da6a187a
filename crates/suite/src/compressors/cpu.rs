//! The CPU codecs. Each writes into a buffer that it is given, so no allocation is timed.

use std::io;

pub(super) trait CpuCodec {
    /// The most bytes that encoding `length` bytes can give.
    fn bound(&self, length: usize) -> io::Result<usize>;
    /// Both return the number of bytes written.
    fn encode(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<usize>;
    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<usize>;
}

pub(super) struct Lz4;

impl CpuCodec for Lz4 {
    fn bound(&self, length: usize) -> io::Result<usize> {
        lz4::block::compress_bound(length)
    }

    fn encode(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<usize> {
        lz4::block::compress_to_buffer(input, None, false, output)
    }

    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<usize> {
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

    fn encode(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<usize> {
        self.compressor.compress_to_buffer(input, output)
    }

    fn decode(&mut self, input: &[u8], output: &mut [u8]) -> io::Result<usize> {
        self.decompressor.decompress_to_buffer(input, output)
    }
}
