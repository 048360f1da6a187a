//! Results against values that are worked out here, from the definitions.

use ndarray::{ArrayD, IxDyn};
use photofinish_suite::indexing::morton_order;
use photofinish_suite::operators::defaults::{Arguments, Key, RULES, rule_for};
use photofinish_suite::operators::{Operator, Output, registry};
use photofinish_suite::samplers::{Batching, Implementation};

#[test]
fn the_morton_order_deals_bits_from_axis_zero_and_drops_points_out_of_range() {
    assert_eq!(morton_order([2, 2, 2])[..5], [[0, 0, 0], [1, 0, 0], [0, 1, 0], [1, 1, 0], [0, 0, 1]]);
    assert_eq!(morton_order([3, 2]), [[0, 0], [1, 0], [0, 1], [1, 1], [2, 0], [2, 1]]);
    // An axis of one chunk has no bits, and an axis whose bits have run out is passed over.
    assert_eq!(morton_order([1, 4]), [[0, 0], [0, 1], [0, 2], [0, 3]]);
    assert_eq!(morton_order([2, 4])[3..6], [[1, 1], [0, 2], [1, 2]]);
    assert_eq!(morton_order([8, 8, 8])[0b110_011_101], [0b011, 0b110, 0b101]);
}

#[test]
fn both_samplers_give_the_same_batches() {
    for &implementation in Implementation::ALL {
        let batches = |count, drop_last| {
            let mut batches = Vec::new();
            implementation.batch(0..count, Batching { size: 3, drop_last }, |batch| batches.push(batch));
            batches
        };
        assert_eq!(batches(7, false), [vec![0, 1, 2], vec![3, 4, 5], vec![6]]);
        assert_eq!(batches(7, true), [[0, 1, 2], [3, 4, 5]]);
        assert_eq!(batches(3, false), [[0, 1, 2]]);
        assert!(batches(2, true).is_empty());
    }
}

fn operator(name: &str) -> Operator<f64> {
    registry().into_iter().find(|operator| operator.name == name).unwrap()
}

/// The numbers from `first` on, in row-major order.
fn counting(shape: &[usize], first: usize) -> ArrayD<f64> {
    ArrayD::from_shape_vec(IxDyn(shape), (first..).take(shape.iter().product()).map(|number| number as f64).collect())
        .unwrap()
}

fn arguments(values: &[(Key, &[usize])]) -> Arguments {
    let mut arguments = Arguments::default();
    values.iter().for_each(|(key, value)| arguments.set(*key, value));
    arguments
}

/// The shape, then the elements in the order in which they lie in memory.
fn written(array: &ArrayD<f64>) -> String {
    format!(
        "{:?} {}",
        array.shape(),
        array.as_slice().unwrap().iter().map(|x| (x + 0.0).to_string()).collect::<Vec<_>>().join(" ")
    )
}

fn forward(name: &str, inputs: &[ArrayD<f64>], values: &[(Key, &[usize])]) -> String {
    match (operator(name).forward)(inputs, &arguments(values)).unwrap() {
        Output::Arrays(arrays) => arrays.iter().map(written).collect::<Vec<_>>().join(" | "),
        Output::Integers(integers) => format!("{integers:?}"),
    }
}

#[test]
fn array_operators_give_results_worked_by_hand() {
    use Key::{Axes, Axis, BlockSize, Count, Padding, Repetitions, Target};
    // 1 2 3
    // 4 5 6
    let x = &[counting(&[2, 3], 1)];
    let two = &[counting(&[2, 3], 1), counting(&[2, 3], 7)];
    let column = &[counting(&[2, 1], 1), counting(&[2, 3], 0)];
    let spread = "[2, 3] 1 1 1 2 2 2";
    assert_eq!(forward("transpose", x, &[(Axes, &[1, 0])]), "[3, 2] 1 4 2 5 3 6");
    assert_eq!(forward("swapaxes", x, &[(Axes, &[0, 1])]), "[3, 2] 1 4 2 5 3 6");
    assert_eq!(forward("flip", x, &[(Axis, &[0])]), "[2, 3] 4 5 6 1 2 3");
    assert_eq!(forward("split", x, &[(Axis, &[1]), (Count, &[3])]), "[2, 1] 1 4 | [2, 1] 2 5 | [2, 1] 3 6");
    assert_eq!(forward("diag", x, &[]), "[2] 1 5");
    assert_eq!(forward("reshape", x, &[(Target, &[3, 2])]), "[3, 2] 1 2 3 4 5 6");
    assert_eq!(forward("reshape_like", &[x[0].clone(), counting(&[6, 1], 0)], &[]), "[6, 1] 1 2 3 4 5 6");
    assert_eq!([forward("size_array", x, &[]), forward("shape_array", x, &[])], ["[6]", "[2, 3]"]);
    assert_eq!(forward("broadcast_axis", column, &[(Axis, &[1]), (Target, &[2, 3])]), spread);
    assert_eq!(
        [forward("broadcast_to", column, &[(Target, &[2, 3])]), forward("broadcast_like", column, &[])],
        [spread; 2]
    );
    assert_eq!(forward("repeat", x, &[(Axis, &[1]), (Count, &[2])]), "[2, 6] 1 1 2 2 3 3 4 4 5 5 6 6");
    assert_eq!(forward("tile", x, &[(Repetitions, &[1, 2])]), "[2, 6] 1 2 3 1 2 3 4 5 6 4 5 6");
    assert_eq!(
        forward("pad", &[counting(&[1, 1, 1, 2], 1)], &[(Padding, &[0, 0, 1, 1])]),
        "[1, 1, 3, 4] 0 0 0 0 0 1 2 0 0 0 0 0"
    );
    assert_eq!(forward("expand_dims", x, &[(Axis, &[1])]), "[2, 1, 3] 1 2 3 4 5 6");
    assert_eq!(forward("concat", two, &[(Axis, &[1])]), "[2, 6] 1 2 3 7 8 9 4 5 6 10 11 12");
    assert_eq!(forward("stack", two, &[(Axis, &[2])]), "[2, 3, 2] 1 7 2 8 3 9 4 10 5 11 6 12");
    // Channel 2i + j, at (h, w), goes to (2h + i, 2w + j), and back.
    assert_eq!(
        forward("depth_to_space", &[counting(&[1, 4, 1, 2], 0)], &[(BlockSize, &[2])]),
        "[1, 1, 2, 4] 0 2 1 3 4 6 5 7"
    );
    assert_eq!(
        forward("space_to_depth", &[counting(&[1, 1, 2, 4], 0)], &[(BlockSize, &[2])]),
        "[1, 4, 1, 2] 0 2 1 3 4 6 5 7"
    );
}

#[test]
fn rounding_operators_differ_at_halves_and_below_zero() {
    let x = &[ArrayD::from_shape_vec(IxDyn(&[6]), vec![-2.5, -1.75, -0.5, 1.25, 1.5, 2.5]).unwrap()];
    for (name, expected) in [
        ("round", "-3 -2 -1 1 2 3"),
        ("rint", "-2 -2 0 1 2 2"),
        ("fix", "-2 -1 0 1 1 2"),
        ("trunc", "-2 -1 0 1 1 2"),
        ("floor", "-3 -2 -1 1 1 2"),
        ("ceil", "-2 -1 0 2 2 3"),
    ] {
        assert_eq!(forward(name, x, &[]), format!("[6] {expected}"), "{name}");
    }
}

#[test]
fn a_gradient_is_the_sum_over_each_elements_copies() {
    // 1 2 3 4
    // 5 6 7 8
    let backward = |name, values: &[(Key, &[usize])]| {
        written(&operator(name).backward.unwrap()(&counting(&[2, 4], 1), &arguments(values)).unwrap())
    };
    assert_eq!(backward("broadcast_to", &[(Key::Shape, &[2, 1])]), "[2, 1] 10 26");
    assert_eq!(backward("broadcast_like", &[(Key::Shape, &[1, 1])]), "[1, 1] 36");
    assert_eq!(backward("repeat", &[(Key::Shape, &[2, 2]), (Key::Axis, &[1]), (Key::Count, &[2])]), "[2, 2] 3 7 11 15");
    assert_eq!(backward("tile", &[(Key::Shape, &[2, 2]), (Key::Repetitions, &[1, 2])]), "[2, 2] 4 6 12 14");
}

#[test]
fn every_rule_of_the_defaults_is_reached_and_the_most_specific_wins() {
    let operators = registry::<f32>();
    let reached: Vec<_> =
        operators.iter().flat_map(|operator| operator.ranks.iter().flat_map(|rank| operator.rules(*rank))).collect();
    for rule in RULES {
        assert!(reached.contains(&rule), "nothing reaches {rule:?}");
    }
    let axes = |operator, rank| rule_for(operator, rank, Key::Axes).unwrap().alternatives[0];
    assert_eq!(
        [axes("swapaxes", 4), axes("transpose", 4), axes("transpose", 2)],
        [&[0, 1][..], &[0, 2, 3, 1], &[1, 0]]
    );
}
