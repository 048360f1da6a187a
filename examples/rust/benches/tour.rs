//! What `photofinish-bench` offers. `cargo bench -p photofinish-example` runs it with no Photofinish.

use std::hint::black_box;
use std::process::ExitCode;

use photofinish_bench::{Better, Suite, check, skip};

fn main() -> ExitCode {
    let mut suite = Suite::new();

    // Parameters, bytes processed, and a check of the result. Only the closure given to `iter` is timed.
    suite.add_each("sum", [100_u64, 100_000], |bench, &length| {
        let numbers: Vec<u64> = (0..length).collect();
        let sum: u64 = bench.bytes(8 * length).iter(|| black_box(&numbers).iter().sum());
        check(sum == length * (length - 1) / 2, "the sum differs from the formula's")
    });

    // Two variants in one commit, each call with a fresh input that is not timed.
    let sorts = [("stable", <[u32]>::sort as fn(&mut [u32])), ("unstable", <[u32]>::sort_unstable)];
    suite.add_variants("sort", sorts, |bench, sort| {
        let shuffled: Vec<u32> = (0..10_000).map(|n| n * 7919 % 10_000).collect();
        let sorted = bench.iter_with_setup(
            || shuffled.clone(),
            |mut numbers| {
                sort(&mut numbers);
                numbers
            },
        );
        check(sorted.into_iter().eq(0..10_000), "the numbers are out of order")
    });

    // A further metric. If the ratio gets worse, that is a regression too.
    suite.add("run-length", |bench| {
        let text: Vec<u8> = (0..1_u32 << 16).map(|index| index.isqrt() as u8).collect();
        let runs: Vec<(u8, u16)> =
            bench.iter(|| black_box(&text).chunk_by(u8::eq).map(|run| (run[0], run.len() as u16)).collect());
        bench.metric("ratio", text.len() as f64 / (3 * runs.len()) as f64, "", Better::Higher);
    });

    // A skip with a reason, and a routine that can fail.
    suite.add("read-dictionary", |bench| {
        const PATH: &str = "/usr/share/dict/words";
        if !std::path::Path::new(PATH).exists() {
            return skip(format!("{PATH} is missing; install wamerican"));
        }
        bench.try_iter(|| std::fs::read(PATH)).map(drop)
    });

    // With `--features cuda`. Where there is no card, `Gpu::open` skips.
    #[cfg(feature = "cuda")]
    suite.add("gpu-copy", |bench| {
        let gpu = photofinish_bench::cuda::Gpu::open()?;
        let source = gpu.stream().clone_htod(&vec![7_u8; 64 << 20])?;
        let mut target = gpu.stream().alloc_zeros::<u8>(source.len())?;
        bench.bytes(source.len() as u64).iter_cuda(&gpu, || gpu.stream().memcpy_dtod(&source, &mut target))?;
        check(gpu.stream().clone_dtoh(&target)?.iter().all(|byte| *byte == 7), "the copy differs")
    });

    suite.main()
}
