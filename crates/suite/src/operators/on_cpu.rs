//! The operators on ndarray. A view would cost nothing, so each copies its result into row-major order.
//! None allocates any array other than its result.

use ndarray::{ArrayD, ArrayViewD, Axis, ErrorKind, IxDyn, ShapeError, Slice};

use super::defaults::{Arguments, Key};
use super::real::Real;

type Made<T> = Result<Output<T>, ShapeError>;

fn one<T>(array: ArrayD<T>) -> Made<T> {
    Ok(Output::Arrays(vec![array]))
}

fn materialise<T: Real>(view: &ArrayViewD<'_, T>) -> ArrayD<T> {
    // `to_owned` would keep a transposed view's strides, and so only copy memory.
    if view.is_standard_layout() {
        return view.to_owned();
    }
    let mut array = ArrayD::zeros(view.raw_dim());
    array.assign(view);
    array
}

/// Splits the axes as `parts`, reorders those, and joins them as `shape`.
fn rearrange<T: Real>(x: &ArrayD<T>, parts: &[usize], order: &[usize], shape: &[usize]) -> Made<T> {
    one(materialise(&x.view().into_shape_with_order(parts)?.permuted_axes(order)).into_shape_with_order(shape)?)
}

fn spread<T: Real>(view: &ArrayViewD<'_, T>, shape: &[usize]) -> Result<ArrayD<T>, ShapeError> {
    Ok(materialise(&view.broadcast(shape).ok_or(ShapeError::from_kind(ErrorKind::IncompatibleShape))?))
}

fn four_axes<T>(x: &ArrayD<T>) -> Result<[usize; 4], ShapeError> {
    x.shape().try_into().map_err(|_| ShapeError::from_kind(ErrorKind::IncompatibleShape))
}

pub(super) fn transpose<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    one(materialise(&x[0].view().permuted_axes(arguments.list(Key::Axes))))
}

pub(super) fn swapaxes<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let (mut view, axes) = (x[0].view(), arguments.list(Key::Axes));
    view.swap_axes(axes[0], axes[1]);
    one(materialise(&view))
}

pub(super) fn flip<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let mut view = x[0].view();
    view.invert_axis(Axis(arguments.number(Key::Axis)));
    one(materialise(&view))
}

pub(super) fn depth_to_space<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let ([n, c, h, w], b) = (four_axes(&x[0])?, arguments.number(Key::BlockSize));
    rearrange(&x[0], &[n, b, b, c / (b * b), h, w], &[0, 3, 4, 1, 5, 2], &[n, c / (b * b), h * b, w * b])
}

pub(super) fn space_to_depth<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let ([n, c, h, w], b) = (four_axes(&x[0])?, arguments.number(Key::BlockSize));
    rearrange(&x[0], &[n, c, h / b, b, w / b, b], &[0, 3, 5, 1, 2, 4], &[n, c * b * b, h / b, w / b])
}

pub(super) fn split<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let (axis, sections) = (Axis(arguments.number(Key::Axis)), arguments.number(Key::Count));
    if !x[0].len_of(axis).is_multiple_of(sections) {
        return Err(ShapeError::from_kind(ErrorKind::IncompatibleShape));
    }
    Ok(Output::Arrays(
        x[0].axis_chunks_iter(axis, x[0].len_of(axis) / sections).map(|section| materialise(&section)).collect(),
    ))
}

pub(super) fn diag<T: Real>(x: &[ArrayD<T>], _: &Arguments) -> Made<T> {
    one(materialise(&x[0].diag().into_dyn()))
}

pub(super) fn reshape<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    one(x[0].clone().into_shape_with_order(arguments.list(Key::Target))?)
}

pub(super) fn reshape_like<T: Real>(x: &[ArrayD<T>], _: &Arguments) -> Made<T> {
    one(x[0].clone().into_shape_with_order(x[1].raw_dim())?)
}

pub(super) fn size_array<T: Real>(x: &[ArrayD<T>], _: &Arguments) -> Made<T> {
    Ok(Output::Integers(vec![x[0].len() as i64]))
}

pub(super) fn shape_array<T: Real>(x: &[ArrayD<T>], _: &Arguments) -> Made<T> {
    Ok(Output::Integers(x[0].shape().iter().map(|length| *length as i64).collect()))
}

pub(super) fn broadcast_axis<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let (mut shape, axis) = (x[0].shape().to_vec(), arguments.number(Key::Axis));
    shape[axis] = arguments.list(Key::Target)[axis];
    one(spread(&x[0].view(), &shape)?)
}

pub(super) fn broadcast_to<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    one(spread(&x[0].view(), arguments.list(Key::Target))?)
}

pub(super) fn broadcast_like<T: Real>(x: &[ArrayD<T>], _: &Arguments) -> Made<T> {
    one(spread(&x[0].view(), x[1].shape())?)
}

pub(super) fn repeat<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let (axis, copies) = (arguments.number(Key::Axis), arguments.number(Key::Count));
    let (mut apart, mut joined) = (x[0].shape().to_vec(), x[0].shape().to_vec());
    apart.insert(axis + 1, copies);
    joined[axis] *= copies;
    one(spread(&x[0].view().insert_axis(Axis(axis + 1)), &apart)?.into_shape_with_order(joined)?)
}

pub(super) fn tile<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let pairs = || arguments.list(Key::Repetitions).iter().zip(x[0].shape());
    let single: Vec<usize> = pairs().flat_map(|(_, length)| [1, *length]).collect();
    let apart: Vec<usize> = pairs().flat_map(|(copies, length)| [*copies, *length]).collect();
    let joined: Vec<usize> = pairs().map(|(copies, length)| copies * length).collect();
    one(spread(&x[0].view().into_shape_with_order(single)?, &apart)?.into_shape_with_order(joined)?)
}

pub(super) fn pad<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let widths = arguments.list(Key::Padding);
    let mut padded =
        ArrayD::zeros(x[0].shape().iter().zip(widths).map(|(length, width)| length + 2 * width).collect::<Vec<_>>());
    padded.slice_each_axis_mut(|axis| Slice::from(widths[axis.axis.0]..axis.len - widths[axis.axis.0])).assign(&x[0]);
    one(padded)
}

pub(super) fn expand_dims<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    one(x[0].clone().insert_axis(Axis(arguments.number(Key::Axis))))
}

// `ndarray::concatenate` and `stack` would put the joined axis outermost in memory.
pub(super) fn concat<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let (mut shape, axis) = (x[0].raw_dim(), arguments.number(Key::Axis));
    shape[axis] *= x.len();
    let mut joined = ArrayD::zeros(shape);
    joined
        .axis_chunks_iter_mut(Axis(axis), x[0].len_of(Axis(axis)))
        .zip(x)
        .for_each(|(mut part, input)| part.assign(input));
    one(joined)
}

pub(super) fn stack<T: Real>(x: &[ArrayD<T>], arguments: &Arguments) -> Made<T> {
    let (mut shape, axis) = (x[0].shape().to_vec(), arguments.number(Key::Axis));
    shape.insert(axis, x.len());
    let mut stacked = ArrayD::zeros(shape);
    stacked.axis_iter_mut(Axis(axis)).zip(x).for_each(|(mut layer, input)| layer.assign(input));
    one(stacked)
}

pub(super) fn map<T: Real>(x: &[ArrayD<T>], function: impl FnMut(T) -> T) -> Made<T> {
    one(x[0].mapv(function))
}

/// Adds up the parts of `gradient` along the axes on which `shape` has length 1.
fn sum_down_to<T: Real>(gradient: &ArrayViewD<'_, T>, shape: &[usize]) -> ArrayD<T> {
    let mut sum = ArrayD::zeros(shape);
    for part in gradient.exact_chunks(IxDyn(shape)) {
        sum.zip_mut_with(&part, |total, value| *total = *total + *value);
    }
    sum
}

pub(super) fn sum_broadcast<T: Real>(gradient: &ArrayD<T>, arguments: &Arguments) -> Result<ArrayD<T>, ShapeError> {
    let shape = arguments.list(Key::Shape);
    let spread_axes: Vec<usize> = (0..shape.len()).filter(|&axis| shape[axis] != gradient.len_of(Axis(axis))).collect();
    Ok(match spread_axes[..] {
        [axis] => gradient.sum_axis(Axis(axis)).insert_axis(Axis(axis)),
        _ => sum_down_to(&gradient.view(), shape),
    })
}

pub(super) fn sum_repeats<T: Real>(gradient: &ArrayD<T>, arguments: &Arguments) -> Result<ArrayD<T>, ShapeError> {
    let (mut apart, axis) = (arguments.list(Key::Shape).to_vec(), arguments.number(Key::Axis));
    apart.insert(axis + 1, arguments.number(Key::Count));
    Ok(gradient.view().into_shape_with_order(apart)?.sum_axis(Axis(axis + 1)))
}

pub(super) fn sum_tiles<T: Real>(gradient: &ArrayD<T>, arguments: &Arguments) -> Result<ArrayD<T>, ShapeError> {
    Ok(sum_down_to(&gradient.view(), arguments.list(Key::Shape)))
}

pub enum Output<T> {
    Arrays(Vec<ArrayD<T>>),
    Integers(Vec<i64>),
}
