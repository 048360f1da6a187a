//! The device buffers of one input, cut into chunks, and the two nvCOMP calls on them.
#![allow(unsafe_code, reason = "the boundary to a CUDA library")]

use std::sync::Arc;

use photofinish_bench::Stop;
use photofinish_bench::cuda::Gpu;
use photofinish_bench::cuda::cudarc::driver::{CudaSlice, CudaStream, DevicePtr};

use super::library::Functions;
use super::options::{Algorithm, Options};
use crate::element::ElementType;
use crate::gpu;

pub(super) const CHUNK_BYTES: usize = 64 << 10;
/// Chunks are aligned to this, which is more than any nvCOMP algorithm requires.
const ALIGNMENT: usize = 256;

/// Chunks at even distances in one allocation, as nvCOMP addresses them.
pub(super) struct Chunks {
    pub bytes: CudaSlice<u8>,
    pub stride: usize,
    pointers: CudaSlice<u64>,
    pub sizes: CudaSlice<u64>,
}

pub struct Batch {
    stream: Arc<CudaStream>,
    functions: Functions,
    /// The options for compressing, then those for decompressing.
    options: [Options; 2],
    original: Chunks,
    pub(super) encoded: Chunks,
    pub(super) decoded: Chunks,
    temp: CudaSlice<u8>,
    statuses: CudaSlice<i32>,
}

impl Chunks {
    fn zeroed(stream: &Arc<CudaStream>, count: usize, stride: usize) -> Result<Self, Stop> {
        let bytes = stream.alloc_zeros::<u8>(count * stride)?;
        let start = bytes.device_ptr(stream).0;
        let pointers: Vec<u64> = (0..count).map(|index| start + (index * stride) as u64).collect();
        Ok(Self { bytes, stride, pointers: stream.clone_htod(&pointers)?, sizes: stream.alloc_zeros(count)? })
    }
}

impl Batch {
    pub fn upload(gpu: &Gpu, algorithm: Algorithm, element: ElementType, input: &[u8]) -> Result<Self, Stop> {
        let functions = Functions::of(algorithm)?;
        let options = [algorithm.compress_options(element), algorithm.decompress_options()];
        let stream = Arc::clone(gpu.stream());
        let count = input.len().div_ceil(CHUNK_BYTES);
        let encoded_stride = functions.max_output_bytes(CHUNK_BYTES, options[0])?.next_multiple_of(ALIGNMENT);
        let temp_bytes = functions.temp_bytes(count, CHUNK_BYTES, options, stream.cu_stream())?;
        gpu::ensure_memory(gpu, count * (2 * CHUNK_BYTES + encoded_stride) + temp_bytes)?;

        let mut original = Chunks::zeroed(&stream, count, CHUNK_BYTES)?;
        stream.memcpy_htod(input, &mut original.bytes)?;
        original.sizes =
            stream.clone_htod(&input.chunks(CHUNK_BYTES).map(|chunk| chunk.len() as u64).collect::<Vec<_>>())?;
        Ok(Self {
            functions,
            options,
            original,
            encoded: Chunks::zeroed(&stream, count, encoded_stride)?,
            decoded: Chunks::zeroed(&stream, count, CHUNK_BYTES)?,
            // An allocation cannot be empty.
            temp: stream.alloc_zeros(temp_bytes.max(1))?,
            statuses: stream.alloc_zeros(count)?,
            stream,
        })
    }

    /// Starts compressing `original` into `encoded`.
    pub fn encode(&self) -> Result<(), Stop> {
        // SAFETY: each array has one entry a chunk, each chunk has the room that nvCOMP asked for, and
        // all of it is freed in the order of this stream.
        self.functions.check(unsafe {
            (self.functions.compress)(
                self.address(&self.original.pointers),
                self.address(&self.original.sizes),
                CHUNK_BYTES,
                self.statuses.len(),
                self.address(&self.temp),
                self.temp.len(),
                self.address(&self.encoded.pointers),
                self.address(&self.encoded.sizes),
                self.options[0],
                self.address(&self.statuses),
                self.stream.cu_stream(),
            )
        })
    }

    /// Starts decompressing `encoded` into `decoded`.
    pub fn decode(&self) -> Result<(), Stop> {
        // SAFETY: as in `encode`. The original sizes bound what is written.
        self.functions.check(unsafe {
            (self.functions.decompress)(
                self.address(&self.encoded.pointers),
                self.address(&self.encoded.sizes),
                self.address(&self.original.sizes),
                self.address(&self.decoded.sizes),
                self.statuses.len(),
                self.address(&self.temp),
                self.temp.len(),
                self.address(&self.decoded.pointers),
                self.options[1],
                self.address(&self.statuses),
                self.stream.cu_stream(),
            )
        })
    }

    /// Waits for the last call, and fails if any chunk did.
    pub fn check_chunks(&self) -> Result<(), Stop> {
        let statuses = self.stream.clone_dtoh(&self.statuses)?;
        self.stream.synchronize()?;
        statuses.into_iter().try_for_each(|status| self.functions.check(status))
    }

    fn address<T>(&self, slice: &CudaSlice<T>) -> u64 {
        slice.device_ptr(&self.stream).0
    }
}
