//! The cases in the current directory, as a Photofinish suite whose calls launch a kernel of `operators.ptx`.

use std::process::ExitCode;
use std::str::FromStr;

use photofinish_bench::cuda::Gpu;
use photofinish_bench::cuda::cudarc::driver::{LaunchConfig, PushKernelArg};
use photofinish_bench::cuda::cudarc::nvrtc::Ptx;
use photofinish_bench::{Bencher, Stop};
use photofinish_verdict_workload::{Case, serve};

// The launch shape of the built-in rounding kernels.
const THREADS: u32 = 256;
const ITEMS: u32 = 8;

/// One pass over so many floats, written as `driver:1024`.
struct Pass(u32);

impl FromStr for Pass {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let elements = text.strip_prefix("driver:").and_then(|count| count.parse().ok());
        elements.map(Self).ok_or_else(|| format!("{text:?} is not a unit such as driver:1024"))
    }
}

fn main() -> ExitCode {
    // One context serves all cases, as in a real suite.
    let gpu = Gpu::open();
    serve(move |bench, case| measure(bench, &gpu.clone()?, case))
}

fn measure(bench: &mut Bencher<'_>, gpu: &Gpu, case: &Case<Pass>) -> Result<(), Stop> {
    let (stream, Pass(elements)) = (gpu.stream(), &case.unit);
    let function = stream.context().load_module(Ptx::from_file("operators.ptx"))?.load_function("floor_f32")?;
    let input = stream.alloc_zeros::<f32>(*elements as usize)?;
    let mut output = stream.alloc_zeros::<f32>(input.len())?;
    let blocks = elements.div_ceil(THREADS * ITEMS);
    let config = LaunchConfig { grid_dim: (blocks, 1, 1), block_dim: (THREADS, 1, 1), shared_mem_bytes: 0 };
    let mut launch = || {
        #[allow(unsafe_code, reason = "launching a CUDA kernel")]
        // SAFETY: the kernel takes these three arguments, and touches no more than `elements` of either buffer.
        unsafe { stream.launch_builder(&function).arg(&input).arg(&mut output).arg(elements).launch(config) }.map(drop)
    };
    bench.iter_cuda(gpu, || (0..case.repeats).try_for_each(|_| launch()))
}
