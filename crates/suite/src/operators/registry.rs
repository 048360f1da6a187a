//! The operators. A new one is one entry: what it takes, how it is done, and how it is defined.

use ndarray::ArrayD;

use super::defaults::{self, Arguments, Key, Rule};
use super::definitions::Definition;
use super::on_cpu::Output;
use super::real::Real;
use super::{definitions as define, on_cpu as cpu};

pub type Forward<T> = fn(&[ArrayD<T>], &Arguments) -> Result<Output<T>, ndarray::ShapeError>;
/// From the gradient of the result to that of the input.
pub type Backward<T> = fn(&ArrayD<T>, &Arguments) -> Result<ArrayD<T>, ndarray::ShapeError>;

/// How an operator runs on the GPU.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kernel {
    Transpose,
    Flip,
    Concat,
    /// The kernel named like the operator.
    Elementwise,
}

pub struct Operator<T> {
    pub name: &'static str,
    pub ranks: &'static [usize],
    /// The arguments that the operator reads, besides `Shape` and `Inputs`.
    pub keys: &'static [Key],
    pub forward: Forward<T>,
    /// The gradient, given only where it is not the same work as some forward operator.
    pub backward: Option<Backward<T>>,
    pub kernel: Option<Kernel>,
    pub(super) definition: fn(&Arguments) -> Definition,
}

pub fn registry<T: Real>() -> Vec<Operator<T>> {
    use Key::{Axes, Axis, BlockSize, Count, Padding, Repetitions, Target};
    let op = |name, ranks, keys, forward, definition| Operator::<T> {
        name,
        ranks,
        keys,
        forward,
        backward: None,
        kernel: None,
        definition,
    };
    let rounding = |name, forward, definition| op(name, &[2], &[], forward, definition).on_gpu(Kernel::Elementwise);
    vec![
        op("transpose", &[2, 4], &[Axes], cpu::transpose, define::transpose).on_gpu(Kernel::Transpose),
        op("swapaxes", &[2, 4], &[Axes], cpu::swapaxes, define::swapaxes),
        op("flip", &[2, 4], &[Axis], cpu::flip, define::flip).on_gpu(Kernel::Flip),
        op("depth_to_space", &[4], &[BlockSize], cpu::depth_to_space, define::depth_to_space),
        op("space_to_depth", &[4], &[BlockSize], cpu::space_to_depth, define::space_to_depth),
        op("split", &[2], &[Axis, Count], cpu::split, define::split),
        op("diag", &[2], &[], cpu::diag, define::diag),
        op("reshape", &[2], &[Target], cpu::reshape, define::reshape),
        op("reshape_like", &[2], &[Target], cpu::reshape_like, define::reshape),
        op("size_array", &[2], &[], cpu::size_array, define::size_array),
        op("shape_array", &[2], &[], cpu::shape_array, define::shape_array),
        op("broadcast_axis", &[2], &[Axis, Target], cpu::broadcast_axis, define::broadcast)
            .with_backward(cpu::sum_broadcast),
        op("broadcast_to", &[2], &[Target], cpu::broadcast_to, define::broadcast).with_backward(cpu::sum_broadcast),
        op("broadcast_like", &[2], &[Target], cpu::broadcast_like, define::broadcast).with_backward(cpu::sum_broadcast),
        op("repeat", &[2], &[Axis, Count], cpu::repeat, define::repeat).with_backward(cpu::sum_repeats),
        op("tile", &[2], &[Repetitions], cpu::tile, define::tile).with_backward(cpu::sum_tiles),
        op("pad", &[4], &[Padding], cpu::pad, define::pad),
        op("expand_dims", &[2], &[Axis], cpu::expand_dims, define::expand_dims),
        op("concat", &[2], &[Axis], cpu::concat, define::concat).on_gpu(Kernel::Concat),
        op("stack", &[2], &[Axis], cpu::stack, define::stack),
        rounding("round", |x, _| cpu::map(x, T::round), |_| Definition::Elementwise(define::round)),
        rounding("rint", |x, _| cpu::map(x, T::round_ties_even), |_| Definition::Elementwise(define::rint)),
        rounding("fix", |x, _| cpu::map(x, T::trunc), |_| Definition::Elementwise(define::trunc)),
        rounding("floor", |x, _| cpu::map(x, T::floor), |_| Definition::Elementwise(define::floor)),
        rounding("ceil", |x, _| cpu::map(x, T::ceil), |_| Definition::Elementwise(define::ceil)),
        rounding("trunc", |x, _| cpu::map(x, T::trunc), |_| Definition::Elementwise(define::trunc)),
    ]
}

impl<T> Operator<T> {
    /// The rules that give the operator its arguments at this rank. The rule for `Shape` comes first.
    pub fn rules(&self, rank: usize) -> Vec<&'static Rule> {
        [Key::Shape, Key::Inputs]
            .iter()
            .chain(self.keys)
            .filter_map(|key| defaults::rule_for(self.name, rank, *key))
            .collect()
    }

    /// One set of arguments for each default shape of this rank.
    pub fn default_arguments(&self, rank: usize) -> Vec<Arguments> {
        let rules = self.rules(rank);
        let nth = |index: usize| {
            let mut arguments = Arguments::default();
            for rule in &rules {
                arguments.set(
                    rule.key,
                    rule.alternatives.get(index).or(rule.alternatives.last()).copied().unwrap_or_default(),
                );
            }
            arguments
        };
        (0..rules.first().map_or(0, |shapes| shapes.alternatives.len())).map(nth).collect()
    }

    /// Adapts the defaults to a shape that a user has chosen, or names the rule that it breaks.
    pub(super) fn fit(&self, arguments: &mut Arguments) -> Result<(), String> {
        let (shape, target) = (arguments.list(Key::Shape).to_vec(), arguments.list(Key::Target).to_vec());
        let (block, count) = (arguments.number(Key::BlockSize), arguments.number(Key::Count));
        let size = |shape: &[usize]| shape.iter().try_fold(1_usize, |size, length| size.checked_mul(*length));
        let grown: Vec<usize> = (0..target.len()).filter(|&axis| shape[axis] != target[axis]).collect();
        let (holds, rule) = match self.name {
            "split" => (
                shape[arguments.number(Key::Axis)].is_multiple_of(count),
                format!("the first axis must divide into {count}"),
            ),
            "depth_to_space" => {
                (shape[1].is_multiple_of(block * block), format!("axis 1 must divide by {}", block * block))
            }
            "space_to_depth" => (
                shape[2..].iter().all(|length| length.is_multiple_of(block)),
                format!("the last two axes must divide by {block}"),
            ),
            "reshape" | "reshape_like" => {
                (size(&shape) == size(&target), "the target must have as many elements".to_owned())
            }
            "broadcast_axis" => {
                arguments.set(Key::Axis, &grown);
                (
                    matches!(grown[..], [axis] if shape[axis] == 1),
                    "the target must differ in one axis, of length 1".to_owned(),
                )
            }
            _ => (
                grown.iter().all(|&axis| shape[axis] == 1),
                "the target may differ only in axes of length 1".to_owned(),
            ),
        };
        if holds { Ok(()) } else { Err(rule) }
    }

    pub(super) fn input_shapes<'a>(&self, arguments: &'a Arguments) -> Vec<&'a [usize]> {
        let mut shapes = vec![arguments.list(Key::Shape); arguments.number(Key::Inputs)];
        shapes.extend(self.name.ends_with("_like").then(|| arguments.list(Key::Target)));
        shapes
    }

    fn on_gpu(self, kernel: Kernel) -> Self {
        Self { kernel: Some(kernel), ..self }
    }

    fn with_backward(self, backward: Backward<T>) -> Self {
        Self { backward: Some(backward), ..self }
    }
}
