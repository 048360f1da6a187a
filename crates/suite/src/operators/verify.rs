//! Checks a result against its operator's definition.

use ndarray::ArrayD;

use super::definitions::{Definition, offset};
use super::on_cpu::Output;
use super::real::Real;

/// Calls `visit` with each index of `shape`, in row-major order, while it returns true.
fn all_indices(shape: &[usize], mut visit: impl FnMut(usize, &[usize]) -> bool) -> bool {
    let mut index = vec![0; shape.len()];
    (0..shape.iter().product()).all(|place| {
        let holds = visit(place, &index);
        for (index, length) in index.iter_mut().zip(shape).rev() {
            *index = (*index + 1) % length;
            if *index > 0 {
                break;
            }
        }
        holds
    })
}

pub(super) fn forward<T: Real>(definition: &Definition, inputs: &[ArrayD<T>], output: &Output<T>) -> bool {
    let (Some(first), Some(values)) =
        (inputs.first(), inputs.iter().map(|input| input.as_slice()).collect::<Option<Vec<_>>>())
    else {
        return false;
    };
    match (definition, output) {
        (Definition::Integers(expected), Output::Integers(found)) => expected == found,
        (Definition::Elementwise(function), Output::Arrays(arrays)) => {
            matches!(&arrays[..], [found] if found.shape() == first.shape() && found.iter().zip(first).all(|(y, x)| (*y).into() == function((*x).into())))
        }
        (Definition::Gather { results, shape, source }, Output::Arrays(arrays)) => {
            let mut from = vec![0; first.ndim()];
            // `as_slice` also proves that the result is in row-major order, and not a view in disguise.
            let mut is_right = |(number, array): (usize, &ArrayD<T>)| {
                array.as_slice().filter(|_| array.shape() == shape).is_some_and(|found| {
                    all_indices(shape, |place, at| {
                        found[place]
                            == source(number, at, &mut from)
                                .map_or(T::zero(), |input| values[input][offset(&from, first.shape())])
                    })
                })
            };
            arrays.len() == *results && arrays.iter().enumerate().all(&mut is_right)
        }
        _ => false,
    }
}

/// An input's element gets the sum of the gradients of all its copies.
pub(super) fn backward<T: Real>(
    definition: &Definition,
    input_shape: &[usize],
    gradient: &ArrayD<T>,
    found: &ArrayD<T>,
) -> bool {
    let (Definition::Gather { shape, source, .. }, Some(gradient)) = (definition, gradient.as_slice()) else {
        return false;
    };
    let (mut expected, mut from) = (vec![0.0; input_shape.iter().product()], vec![0; input_shape.len()]);
    all_indices(shape, |place, at| {
        if source(0, at, &mut from).is_some() {
            expected[offset(&from, input_shape)] += gradient[place].into();
        }
        true
    });
    found.shape() == input_shape && found.iter().map(|value| (*value).into()).eq(expected)
}
