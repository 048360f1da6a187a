//! Launches the kernels of `kernels/operators.cu`.
#![allow(unsafe_code, reason = "launching a CUDA kernel")]

use std::sync::{Arc, OnceLock};

use ndarray::ArrayD;
use photofinish_bench::cuda::Gpu;
use photofinish_bench::cuda::cudarc::driver::{CudaFunction, CudaModule, CudaSlice, LaunchConfig, PushKernelArg};
use photofinish_bench::cuda::cudarc::nvrtc::Ptx;
use photofinish_bench::{Bencher, Better, Stop, check};

use super::defaults::{Arguments, Key};
use super::on_cpu::Output;
use super::real::Real;
use super::registry::{Kernel, Operator};
use crate::gpu;

const PTX: &str = include_str!("../../kernels/operators.ptx");
// These four constants must match those in `kernels/operators.cu`.
const THREADS: u32 = 256;
const ITEMS: u32 = 8;
const TILE: u32 = 32;
const TILE_ROWS: u32 = 8;
/// The kernels index with 32 bits, and a last block reaches past the end.
const MOST_ELEMENTS: usize = 1 << 31;

/// One launch: `kernel(inputs[input], output, numbers...)`.
struct Launch {
    input: usize,
    blocks: u32,
    block: (u32, u32),
    numbers: Vec<u32>,
}

/// Times the operator on inputs that are already on the card, and checks it against the CPU's result.
pub(super) fn measure<T: Real>(
    bench: &mut Bencher<'_>,
    gpu: &Gpu,
    operator: &Operator<T>,
    arguments: &Arguments,
    inputs: &[ArrayD<T>],
) -> Result<(), Stop> {
    let Output::Arrays(results) = (operator.forward)(inputs, arguments)? else {
        return Err("the operator has no kernel".into());
    };
    let expected = results.first().and_then(|result| result.as_slice()).ok_or("the CPU's result is not one array")?;
    if expected.len() > MOST_ELEMENTS {
        return Err(format!("the kernels take up to {MOST_ELEMENTS} elements").into());
    }
    let bytes = size_of_val(expected);
    gpu::ensure_memory(gpu, 3 * bytes)?;
    let (name, launches) = plan(operator, arguments)?;
    let function = module(gpu)?.load_function(&format!("{name}_{}", T::SUFFIX))?;

    let stream = gpu.stream();
    let upload = |input: &ArrayD<T>| Ok(stream.clone_htod(input.as_slice().ok_or("an input is not contiguous")?)?);
    let on_card: Vec<CudaSlice<T>> = inputs.iter().map(upload).collect::<Result<_, Stop>>()?;
    let mut output = stream.alloc_zeros::<T>(expected.len())?;
    bench.bytes(bytes as u64);
    let mut run = || launches.iter().try_for_each(|launch| launch.start(gpu, &function, &on_card, &mut output));
    bench.iter_cuda(gpu, &mut run)?;
    let time = gpu::typical_time(gpu, run)?;

    let found = stream.clone_dtoh(&output)?;
    stream.synchronize()?;
    check(found == expected, "the GPU's result differs from the CPU's")?;

    // A plain device-to-device copy of these bytes is the baseline for `of_copy_rate`.
    let mut copy = stream.alloc_zeros::<T>(expected.len())?;
    let copy_time = gpu::typical_time(gpu, || stream.memcpy_dtod(&output, &mut copy))?;
    bench.metric("memory", bytes as f64, "B", Better::Lower).detail(
        "of_copy_rate",
        copy_time / time.max(1.0),
        "",
        Better::Higher,
    );
    Ok(())
}

fn module(gpu: &Gpu) -> Result<Arc<CudaModule>, Stop> {
    static MODULE: OnceLock<Result<Arc<CudaModule>, Stop>> = OnceLock::new();
    MODULE.get_or_init(|| Ok(gpu.stream().context().load_module(Ptx::from_src(PTX))?)).clone()
}

/// The kernel's name, and its launches.
fn plan<T>(operator: &Operator<T>, arguments: &Arguments) -> Result<(&'static str, Vec<Launch>), Stop> {
    let (shape, axis) = (arguments.list(Key::Shape), arguments.number(Key::Axis));
    let product = |lengths: &[usize]| lengths.iter().product::<usize>() as u32;
    Ok(match operator.kernel.ok_or("the operator has no kernel")? {
        Kernel::Elementwise => {
            let count = product(shape);
            (
                operator.name,
                vec![Launch {
                    input: 0,
                    blocks: count.div_ceil(THREADS * ITEMS),
                    block: (THREADS, 1),
                    numbers: vec![count],
                }],
            )
        }
        Kernel::Flip if axis + 1 == shape.len() => (
            "copy_rows",
            vec![copy_rows(0, product(&shape[..axis]), product(&shape[axis..]), Order::ColumnsReversed, 1)],
        ),
        Kernel::Flip => {
            let order = Order::RowsReversedInGroupsOf(shape[axis] as u32);
            ("copy_rows", vec![copy_rows(0, product(&shape[..=axis]), product(&shape[axis + 1..]), order, 1)])
        }
        Kernel::Concat => {
            let inputs = arguments.number(Key::Inputs);
            let part =
                |input| copy_rows(input, product(&shape[..axis]), product(&shape[axis..]), Order::Same, inputs as u32);
            ("copy_rows", (0..inputs).map(part).collect())
        }
        Kernel::Transpose => {
            // Leading axes that stay are a batch. The rest must be two runs of axes that change places.
            let axes = arguments.list(Key::Axes);
            let kept = axes.iter().zip(0..).take_while(|(axis, place)| *axis == place).count();
            let split = axes.get(kept).copied().unwrap_or(kept);
            if !axes[kept..].iter().copied().eq((split..shape.len()).chain(kept..split)) {
                return Err(Stop::Skipped(format!("the GPU's kernel swaps two runs of axes, and {axes:?} does not")));
            }
            let (rows, columns) = (product(&shape[kept..split]), product(&shape[split..]));
            let blocks = product(&shape[..kept]) * rows.div_ceil(TILE) * columns.div_ceil(TILE);
            ("transpose", vec![Launch { input: 0, blocks, block: (TILE, TILE_ROWS), numbers: vec![rows, columns] }])
        }
    })
}

enum Order {
    Same,
    ColumnsReversed,
    RowsReversedInGroupsOf(u32),
}

/// Copies an input's rows into its share of the output's rows, which `parts` inputs fill together.
fn copy_rows(input: usize, rows: u32, width: u32, order: Order, parts: u32) -> Launch {
    // Narrow rows share a block, so that few threads are idle.
    let across = width.div_ceil(ITEMS).next_power_of_two().min(THREADS);
    let (down, column_blocks) = (THREADS / across, width.div_ceil(across * ITEMS));
    let (group, reverse) = match order {
        Order::Same => (1, 0),
        Order::ColumnsReversed => (1, 1),
        Order::RowsReversedInGroupsOf(group) => (group, 0),
    };
    let numbers = vec![rows, width, column_blocks, group, reverse, width * parts, width * input as u32];
    Launch { input, blocks: rows.div_ceil(down) * column_blocks, block: (across, down), numbers }
}

impl Launch {
    fn start<T: Real>(
        &self,
        gpu: &Gpu,
        function: &CudaFunction,
        inputs: &[CudaSlice<T>],
        output: &mut CudaSlice<T>,
    ) -> Result<(), Stop> {
        let mut builder = gpu.stream().launch_builder(function);
        builder.arg(&inputs[self.input]).arg(output);
        for number in &self.numbers {
            builder.arg(number);
        }
        let config = LaunchConfig {
            grid_dim: (self.blocks, 1, 1),
            block_dim: (self.block.0, self.block.1, 1),
            shared_mem_bytes: 0,
        };
        // SAFETY: `plan` gives each kernel the numbers that its source declares, taken from the shape
        // that the buffers were allocated for, and the kernels check their indices against them.
        unsafe { builder.launch(config) }?;
        Ok(())
    }
}
