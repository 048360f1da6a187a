//! The table that operators take their inputs from. The most specific rule wins: one that names the
//! operator, then one for the rank, then the plain default.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Key {
    /// The first input's shape. An operator has one case for each alternative.
    Shape,
    /// How many inputs of that shape there are.
    Inputs,
    /// The result's shape, or the second input's for the `_like` operators.
    Target,
    Axis,
    /// A permutation, or two axes to swap.
    Axes,
    BlockSize,
    /// The sections of a split, or the copies of a repeat.
    Count,
    /// The copies along each axis.
    Repetitions,
    /// The zeros on each side of each axis.
    Padding,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    Operators(&'static [&'static str]),
    Rank(usize),
    Any,
}

#[derive(Debug, PartialEq, Eq)]
pub struct Rule {
    pub scope: Scope,
    pub key: Key,
    /// The key's values: the nth goes with the nth shape, and the last serves for any further shapes.
    pub alternatives: &'static [&'static [usize]],
}

const BROADCASTS: Scope = Scope::Operators(&["broadcast_axis", "broadcast_to", "broadcast_like"]);

const fn rule(scope: Scope, key: Key, alternatives: &'static [&'static [usize]]) -> Rule {
    Rule { scope, key, alternatives }
}

pub const RULES: &[Rule] = &[
    rule(Scope::Any, Key::Shape, &[&[1024, 1024], &[10_000, 1], &[10_000, 100]]),
    rule(Scope::Rank(4), Key::Shape, &[&[1, 4, 2, 4], &[10, 25, 10, 100]]),
    // Only an axis of length 1 can be broadcast, so here the usual shapes are the results'.
    rule(BROADCASTS, Key::Shape, &[&[1, 1024], &[1, 1], &[10_000, 1]]),
    rule(BROADCASTS, Key::Target, &[&[1024, 1024], &[10_000, 1], &[10_000, 100]]),
    rule(Scope::Any, Key::Target, &[&[512, 2048], &[100, 100], &[1000, 1000]]),
    rule(Scope::Any, Key::Inputs, &[&[1]]),
    rule(Scope::Operators(&["concat", "stack"]), Key::Inputs, &[&[3]]),
    rule(Scope::Any, Key::Axis, &[&[0]]),
    rule(Scope::Rank(4), Key::Axis, &[&[3]]),
    rule(Scope::Operators(&["broadcast_axis"]), Key::Axis, &[&[0], &[0], &[1]]),
    rule(Scope::Operators(&["concat"]), Key::Axis, &[&[1]]),
    rule(Scope::Any, Key::Axes, &[&[1, 0]]),
    // Channels first to channels last.
    rule(Scope::Rank(4), Key::Axes, &[&[0, 2, 3, 1]]),
    rule(Scope::Operators(&["swapaxes"]), Key::Axes, &[&[0, 1]]),
    rule(Scope::Any, Key::BlockSize, &[&[2], &[5]]),
    rule(Scope::Any, Key::Count, &[&[2]]),
    rule(Scope::Any, Key::Repetitions, &[&[2, 2]]),
    rule(Scope::Any, Key::Padding, &[&[0, 0, 1, 1]]),
];

/// The rule that gives `key` to this operator, for inputs of this rank.
pub fn rule_for(operator: &str, rank: usize, key: Key) -> Option<&'static Rule> {
    let specificity = |rule: &Rule| match rule.scope {
        Scope::Operators(names) => names.contains(&operator).then_some(2),
        Scope::Rank(its_rank) => (its_rank == rank).then_some(1),
        Scope::Any => Some(0),
    };
    RULES.iter().filter(|rule| rule.key == key && specificity(rule).is_some()).max_by_key(|rule| specificity(rule))
}

/// One case's values.
#[derive(Clone, Debug, Default)]
pub struct Arguments(Vec<(Key, Vec<usize>)>);

impl Arguments {
    pub fn set(&mut self, key: Key, value: &[usize]) {
        self.0.retain(|(known, _)| *known != key);
        self.0.push((key, value.to_vec()));
    }

    /// Empty for a key that the operator has not declared.
    pub fn list(&self, key: Key) -> &[usize] {
        self.0.iter().find(|(known, _)| *known == key).map_or(&[], |(_, value)| value)
    }

    pub fn number(&self, key: Key) -> usize {
        self.list(key).first().copied().unwrap_or(0)
    }
}
