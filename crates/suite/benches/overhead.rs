//! Is the harness what is measured? Times the suite's lz4, zstd and nvCOMP cases beside a bare loop over the
//! same library call, in alternating rounds, and prints the ratio of the two.
//!
//!     cargo bench -p photofinish-suite --bench overhead

use std::hint::black_box;
use std::time::Instant;

use anyhow::{Context, anyhow};
use photofinish_bench::cuda::Gpu;
use photofinish_bench::{Sampling, Stop, Suite};
use photofinish_core::stats::{TrimmedMean, median};
use photofinish_suite::catalog;
use photofinish_suite::compressors::DataKind;
use photofinish_suite::compressors::nvcomp::Algorithm::{self, Bitcomp, Cascaded, Gdeflate, Lz4, Snappy, Zstd};
use photofinish_suite::compressors::nvcomp::{self, Batch};
use photofinish_suite::memory::Size;
use photofinish_suite::options::Options;

const ROUNDS: usize = 60;
const RUNS: u32 = 7;
const DATA: DataKind = DataKind::Smooth;

fn main() -> anyhow::Result<()> {
    println!("suite ÷ bare loop, with its 90% interval over {ROUNDS} rounds");
    for size in [Size(4 << 10), Size(10 << 20)] {
        for codec in ["lz4", "zstd"] {
            compare(codec, size, |is_encode| bare_loop(codec == "zstd", is_encode, size.0 as usize))?;
        }
    }
    let gpu = match Gpu::open().and_then(|gpu| nvcomp::ensure_installed().map(|()| gpu)) {
        Ok(gpu) => gpu,
        Err(Stop::Skipped(reason) | Stop::Failed(reason)) => {
            println!("nvCOMP is left out: {reason}");
            return Ok(());
        }
    };
    let size = Size(256 << 20);
    let input = DATA.generate(DATA.natural_type(), size.0 as usize);
    for algorithm in [Lz4, Snappy, Cascaded, Gdeflate, Bitcomp, Zstd] {
        let by_hand = |is_encode| bare_gpu_loop(&gpu, algorithm, is_encode, &input).map_err(|stop| anyhow!("{stop:?}"));
        compare(&format!("nvcomp-{algorithm:?}"), size, by_hand)?;
    }
    Ok(())
}

/// `by_hand` is told whether to encode.
fn compare(codec: &str, size: Size, by_hand: impl Fn(bool) -> anyhow::Result<f64>) -> anyhow::Result<()> {
    let options = Options { size: Some(size), codecs: vec![codec.to_owned()], data: vec![DATA], ..Options::default() };
    for case in catalog::select(&options)? {
        let mut suite = Suite::new();
        let benchmark = suite.add(case.name.clone(), case.body);
        let by_suite = || {
            let measured = benchmark.measure(Sampling { warm_up: 1, runs: RUNS, time_limit: None });
            measured.map(|measured| measured.median_ns()).map_err(|stop| anyhow!("{stop:?}"))
        };
        let by_hand = || by_hand(case.name.contains("/encode/"));
        let mut logarithms = Vec::new();
        for round in 0..ROUNDS {
            let ratio = if round % 2 == 0 { by_suite()? / by_hand()? } else { by_hand()?.recip() * by_suite()? };
            logarithms.push(ratio.ln());
        }
        let mean = TrimmedMean::of(logarithms).context("no rounds")?;
        let (low, high) = mean.interval(0.1).context("too few rounds")?;
        println!("{:58} {:.3}  ({:.3} to {:.3})", case.name, mean.estimate.exp(), low.exp(), high.exp());
    }
    Ok(())
}

/// Launches back to back, with one wait at the end.
fn bare_gpu_loop(gpu: &Gpu, algorithm: Algorithm, is_encode: bool, input: &[u8]) -> Result<f64, Stop> {
    let batch = Batch::upload(gpu, algorithm, DATA.natural_type(), input)?;
    batch.encode().and_then(|()| batch.decode()).and_then(|()| batch.check_chunks())?;
    let started = Instant::now();
    (0..RUNS).try_for_each(|_| if is_encode { batch.encode() } else { batch.decode() })?;
    gpu.stream().synchronize()?;
    Ok(started.elapsed().as_nanos() as f64 / f64::from(RUNS))
}

/// Nanoseconds a call, with nothing of the harness. Like the suite, it starts from fresh buffers
/// of the library's own sizes: where they lie in memory can change a timing.
fn bare_loop(is_zstd: bool, is_encode: bool, size: usize) -> anyhow::Result<f64> {
    let input = DATA.generate(DATA.natural_type(), size);
    let bound = if is_zstd { zstd::zstd_safe::compress_bound(size) } else { lz4::block::compress_bound(size)? };
    let (mut encoded, mut decoded) = (vec![0; bound], vec![0; size]);
    let (mut compressor, mut decompressor) = (zstd::bulk::Compressor::new(3)?, zstd::bulk::Decompressor::new()?);
    let mut encode = |encoded: &mut [u8]| {
        if is_zstd {
            compressor.compress_to_buffer(&input, encoded)
        } else {
            lz4::block::compress_to_buffer(&input, None, false, encoded)
        }
    };
    let length = encode(&mut encoded)?;
    let calls = ((1 << 20) / size).max(1);
    let mut times = Vec::new();
    for _ in 0..RUNS + 2 {
        let started = Instant::now();
        for _ in 0..calls {
            black_box(match (is_encode, is_zstd) {
                (true, _) => encode(&mut encoded),
                (false, true) => decompressor.decompress_to_buffer(&encoded[..length], decoded.as_mut_slice()),
                (false, false) => lz4::block::decompress_to_buffer(&encoded[..length], Some(size as i32), &mut decoded),
            })?;
        }
        times.push(started.elapsed().as_nanos() as f64 / calls as f64);
    }
    median(times.into_iter().skip(2)).context("no runs")
}
