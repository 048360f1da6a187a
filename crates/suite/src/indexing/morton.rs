//! The order in which a shard's chunks are laid out: the compressed Morton code.

use std::hint::black_box;

use photofinish_bench::{Bencher, Stop, check};

/// An axis of n chunks has ⌈log₂ n⌉ bits. They are dealt round-robin from axis 0, and points that
/// lie out of range are dropped.
pub fn morton_order<const AXES: usize>(shape: [u32; AXES]) -> Vec<[u32; AXES]> {
    let bits = shape.map(|length| length.next_power_of_two().trailing_zeros());
    // For each bit of a code: its axis, and its place in that coordinate.
    let owners: Vec<(usize, u32)> = (0..u32::BITS)
        .flat_map(|place| (0..AXES).filter(move |&axis| place < bits[axis]).map(move |axis| (axis, place)))
        .collect();
    let decode = |code: u64| {
        let mut point = [0; AXES];
        for (bit, &(axis, place)) in owners.iter().enumerate() {
            point[axis] |= ((code >> bit & 1) as u32) << place;
        }
        point
    };
    (0..1 << owners.len())
        .map(decode)
        .filter(|point| point.iter().zip(shape).all(|(at, length)| *at < length))
        .collect()
}

pub(super) fn measure(bench: &mut Bencher<'_>, shape: [u32; 3]) -> Result<(), Stop> {
    let order = bench.iter(|| morton_order(black_box(shape)));
    // Two points are in order by the axis on which they differ at the highest bit; a later axis wins a tie.
    let precedes = |a: &[u32; 3], b: &[u32; 3]| {
        (0..3).max_by_key(|&axis| (a[axis] ^ b[axis]).checked_ilog2()).is_some_and(|axis| a[axis] < b[axis])
    };
    let is_complete = order.len() as u32 == shape.iter().product::<u32>()
        && order.iter().all(|point| (0..3).all(|axis| point[axis] < shape[axis]));
    check(is_complete && order.is_sorted_by(precedes), "the points are not in Morton order")
}
