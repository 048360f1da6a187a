//! nvCOMP's codecs, through its batched C API, on chunks of 64 KiB.

mod batch;
mod library;
mod options;

pub use batch::Batch;
use batch::{CHUNK_BYTES, Chunks};
use library::Functions;
pub use options::Algorithm;
use photofinish_bench::cuda::Gpu;
use photofinish_bench::{Bencher, Better, Stop, check};

use super::codec::Codec;
use super::operation::Operation;
use crate::element::ElementType;
use crate::gpu;

/// Checks that nvCOMP can be loaded. If not, the error is a skip that gives the remedy.
pub fn ensure_installed() -> Result<(), Stop> {
    Functions::of(Algorithm::Lz4).map(drop)
}

/// Times the kernels of one half of a round trip. The copies to and from the card are reported apart.
pub(super) fn round_trip(
    bench: &mut Bencher<'_>,
    algorithm: Algorithm,
    element: ElementType,
    operation: Operation,
    load: &dyn Fn() -> Result<Vec<u8>, Stop>,
) -> Result<(), Stop> {
    let gpu = gpu::open()?;
    ensure_installed()?;
    let input = load()?;
    let mut batch = Batch::upload(&gpu, algorithm, element, &input)?;
    bench.bytes(input.len() as u64);

    if operation == Operation::Encode { bench.iter_cuda(&gpu, || batch.encode()) } else { batch.encode() }?;
    batch.check_chunks()?;
    if operation == Operation::Decode { bench.iter_cuda(&gpu, || batch.decode()) } else { batch.decode() }?;
    batch.check_chunks()?;

    let encoded = download(&gpu, &batch.encoded)?;
    let decoded = download(&gpu, &batch.decoded)?;
    check(decoded.iter().map(Vec::as_slice).eq(input.chunks(CHUNK_BYTES)), "the decoded bytes differ from the input")?;
    check_on_cpu(algorithm, element, &encoded, &input)?;
    let encoded_bytes: usize = encoded.iter().map(Vec::len).sum();
    bench.metric("ratio", input.len() as f64 / encoded_bytes as f64, "", Better::Higher);

    let (bytes_in, bytes_out) =
        if operation == Operation::Encode { (input.len(), encoded_bytes) } else { (encoded_bytes, input.len()) };
    let (stream, buffer) =
        (gpu.stream(), if encoded_bytes > input.len() { &mut batch.encoded.bytes } else { &mut batch.decoded.bytes });
    let mut host = vec![1_u8; bytes_in.max(bytes_out)];
    let to_device = gpu::typical_time(&gpu, || stream.memcpy_htod(&host[..bytes_in], buffer))?;
    let from_device =
        gpu::typical_time(&gpu, || stream.memcpy_dtoh(&buffer.slice(..bytes_out), &mut host[..bytes_out]))?;
    bench.detail("to_device", to_device, "ns", Better::Lower).detail("from_device", from_device, "ns", Better::Lower);
    Ok(())
}

fn download(gpu: &Gpu, chunks: &Chunks) -> Result<Vec<Vec<u8>>, Stop> {
    let (bytes, sizes) = (gpu.stream().clone_dtoh(&chunks.bytes)?, gpu.stream().clone_dtoh(&chunks.sizes)?);
    gpu.stream().synchronize()?;
    let used = bytes
        .chunks(chunks.stride)
        .zip(sizes)
        .map(|(room, size)| Some(room.get(..usize::try_from(size).ok()?)?.to_vec()));
    used.collect::<Option<_>>()
        .ok_or_else(|| Stop::Failed("wrong result: a chunk is larger than its buffer".to_owned()))
}

/// Three of the formats are standard ones, which the CPU's codec must be able to read.
fn check_on_cpu(algorithm: Algorithm, element: ElementType, encoded: &[Vec<u8>], input: &[u8]) -> Result<(), Stop> {
    let mut codec = match algorithm {
        Algorithm::Lz4 => Codec::Lz4,
        Algorithm::Snappy => Codec::Snappy,
        Algorithm::Zstd => Codec::Zstd,
        Algorithm::Cascaded | Algorithm::Gdeflate | Algorithm::Bitcomp => return Ok(()),
    }
    .open_on_cpu(0, element)?;
    // The spare room lets lz4 accept a block whose last match ends later than its own encoder would allow.
    let mut decoded = vec![0; CHUNK_BYTES + 64];
    for (chunk, expected) in encoded.iter().zip(input.chunks(CHUNK_BYTES)) {
        let is_equal = codec.decode(chunk, &mut decoded).is_ok_and(|length| decoded[..length] == *expected);
        check(is_equal, "the CPU's codec does not decode what the GPU encoded")?;
    }
    Ok(())
}
