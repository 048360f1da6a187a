//! Reference definitions of the operators, element by element and with no array library, to check results against.

use super::defaults::{Arguments, Key};

/// Given a result's number and an index into it, writes the index into an input and returns that
/// input's number. `None` means a zero.
type Source = dyn Fn(usize, &[usize], &mut [usize]) -> Option<usize>;

pub(super) enum Definition {
    /// Each element of the results is a copy of one of the inputs'.
    Gather {
        results: usize,
        shape: Vec<usize>,
        source: Box<Source>,
    },
    Elementwise(fn(f64) -> f64),
    Integers(Vec<i64>),
}

/// Defines an operator whose one result is gathered from the first input.
fn gather(shape: Vec<usize>, source: impl Fn(&[usize], &mut [usize]) + 'static) -> Definition {
    let source = move |_, at: &[usize], from: &mut [usize]| {
        source(at, from);
        Some(0)
    };
    Definition::Gather { results: 1, shape, source: Box::new(source) }
}

fn shape_and_axis(arguments: &Arguments) -> (Vec<usize>, usize) {
    (arguments.list(Key::Shape).to_vec(), arguments.number(Key::Axis))
}

fn permutation(shape: &[usize], axes: Vec<usize>) -> Definition {
    gather(axes.iter().map(|&axis| shape[axis]).collect(), move |at, from| {
        axes.iter().zip(at).for_each(|(&axis, &index)| from[axis] = index)
    })
}

pub(super) fn transpose(arguments: &Arguments) -> Definition {
    permutation(arguments.list(Key::Shape), arguments.list(Key::Axes).to_vec())
}

pub(super) fn swapaxes(arguments: &Arguments) -> Definition {
    let (shape, pair) = (arguments.list(Key::Shape), arguments.list(Key::Axes));
    let mut axes: Vec<usize> = (0..shape.len()).collect();
    axes.swap(pair[0], pair[1]);
    permutation(shape, axes)
}

pub(super) fn flip(arguments: &Arguments) -> Definition {
    let (shape, axis) = shape_and_axis(arguments);
    let last = shape[axis] - 1;
    gather(shape, move |at, from| {
        from.copy_from_slice(at);
        from[axis] = last - at[axis];
    })
}

pub(super) fn depth_to_space(arguments: &Arguments) -> Definition {
    let (s, b) = (arguments.list(Key::Shape), arguments.number(Key::BlockSize));
    let channels = s[1] / (b * b);
    gather(vec![s[0], channels, s[2] * b, s[3] * b], move |at, from| {
        from.copy_from_slice(&[at[0], (at[2] % b * b + at[3] % b) * channels + at[1], at[2] / b, at[3] / b]);
    })
}

pub(super) fn space_to_depth(arguments: &Arguments) -> Definition {
    let (s, b) = (arguments.list(Key::Shape), arguments.number(Key::BlockSize));
    let channels = s[1];
    gather(vec![s[0], channels * b * b, s[2] / b, s[3] / b], move |at, from| {
        let place = at[1] / channels;
        from.copy_from_slice(&[at[0], at[1] % channels, at[2] * b + place / b, at[3] * b + place % b]);
    })
}

pub(super) fn split(arguments: &Arguments) -> Definition {
    let ((mut shape, axis), results) = (shape_and_axis(arguments), arguments.number(Key::Count));
    shape[axis] /= results;
    let length = shape[axis];
    let source = move |section: usize, at: &[usize], from: &mut [usize]| {
        from.copy_from_slice(at);
        from[axis] += section * length;
        Some(0)
    };
    Definition::Gather { results, shape, source: Box::new(source) }
}

pub(super) fn diag(arguments: &Arguments) -> Definition {
    gather(arguments.list(Key::Shape).iter().copied().min().into_iter().collect(), |at, from| from.fill(at[0]))
}

pub(super) fn reshape(arguments: &Arguments) -> Definition {
    let (shape, target) = (arguments.list(Key::Shape).to_vec(), arguments.list(Key::Target).to_vec());
    gather(target.clone(), move |at, from| {
        let mut offset = offset(at, &target);
        for (index, length) in from.iter_mut().zip(&shape).rev() {
            (*index, offset) = (offset % length, offset / length);
        }
    })
}

pub(super) fn size_array(arguments: &Arguments) -> Definition {
    Definition::Integers(vec![arguments.list(Key::Shape).iter().product::<usize>() as i64])
}

pub(super) fn shape_array(arguments: &Arguments) -> Definition {
    Definition::Integers(arguments.list(Key::Shape).iter().map(|length| *length as i64).collect())
}

/// Each index wraps around the input's shape.
fn wrapping(shape: Vec<usize>, result: Vec<usize>) -> Definition {
    gather(result, move |at, from| (0..shape.len()).for_each(|axis| from[axis] = at[axis] % shape[axis]))
}

pub(super) fn broadcast(arguments: &Arguments) -> Definition {
    wrapping(arguments.list(Key::Shape).to_vec(), arguments.list(Key::Target).to_vec())
}

pub(super) fn tile(arguments: &Arguments) -> Definition {
    let shape = arguments.list(Key::Shape);
    wrapping(
        shape.to_vec(),
        shape.iter().zip(arguments.list(Key::Repetitions)).map(|(length, copies)| length * copies).collect(),
    )
}

pub(super) fn repeat(arguments: &Arguments) -> Definition {
    let ((mut shape, axis), copies) = (shape_and_axis(arguments), arguments.number(Key::Count));
    shape[axis] *= copies;
    gather(shape, move |at, from| {
        from.copy_from_slice(at);
        from[axis] /= copies;
    })
}

pub(super) fn pad(arguments: &Arguments) -> Definition {
    let (inner, widths) = (arguments.list(Key::Shape).to_vec(), arguments.list(Key::Padding).to_vec());
    let shape = inner.iter().zip(&widths).map(|(length, width)| length + 2 * width).collect();
    let source = move |_, at: &[usize], from: &mut [usize]| {
        for axis in 0..inner.len() {
            from[axis] = at[axis].checked_sub(widths[axis]).filter(|index| *index < inner[axis])?;
        }
        Some(0)
    };
    Definition::Gather { results: 1, shape, source: Box::new(source) }
}

/// A stack of one input.
pub(super) fn expand_dims(arguments: &Arguments) -> Definition {
    stack(arguments)
}

pub(super) fn concat(arguments: &Arguments) -> Definition {
    let (mut shape, axis) = shape_and_axis(arguments);
    let length = shape[axis];
    shape[axis] *= arguments.number(Key::Inputs);
    let source = move |_, at: &[usize], from: &mut [usize]| {
        from.copy_from_slice(at);
        from[axis] %= length;
        Some(at[axis] / length)
    };
    Definition::Gather { results: 1, shape, source: Box::new(source) }
}

pub(super) fn stack(arguments: &Arguments) -> Definition {
    let (mut shape, axis) = shape_and_axis(arguments);
    shape.insert(axis, arguments.number(Key::Inputs));
    let source = move |_, at: &[usize], from: &mut [usize]| {
        from[..axis].copy_from_slice(&at[..axis]);
        from[axis..].copy_from_slice(&at[axis + 1..]);
        Some(at[axis])
    };
    Definition::Gather { results: 1, shape, source: Box::new(source) }
}

pub(super) fn trunc(x: f64) -> f64 {
    x as i64 as f64
}

pub(super) fn floor(x: f64) -> f64 {
    if trunc(x) > x { trunc(x) - 1.0 } else { trunc(x) }
}

pub(super) fn ceil(x: f64) -> f64 {
    -floor(-x)
}

/// A half goes away from zero.
pub(super) fn round(x: f64) -> f64 {
    trunc(x + 0.5_f64.copysign(x))
}

/// A half goes to the even neighbour.
pub(super) fn rint(x: f64) -> f64 {
    if x - floor(x) == 0.5 { 2.0 * round(x / 2.0) } else { round(x) }
}

/// The place of an index in row-major order.
pub(crate) fn offset(index: &[usize], shape: &[usize]) -> usize {
    index.iter().zip(shape).fold(0, |offset, (index, length)| offset * length + index)
}
