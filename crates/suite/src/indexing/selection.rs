//! A selection as NumPy writes one: `:, 0:3:2, -1`.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    /// For each axis, from the first index selected to just past the last, and the step.
    axes: Vec<(Range<u64>, u64)>,
}

impl Selection {
    /// Axes that are not named are selected whole.
    pub fn parse(text: &str, shape: &[u64]) -> Result<Self, String> {
        let text = text.trim().trim_start_matches('[').trim_end_matches(']').trim();
        let parts: Vec<&str> = if matches!(text, "" | "...") { Vec::new() } else { text.split(',').collect() };
        if parts.len() > shape.len() {
            return Err(format!("the selection {text:?} has {} axes, and the array {}", parts.len(), shape.len()));
        }
        let axes = (shape.iter().zip(parts.into_iter().chain(std::iter::repeat(":"))))
            .map(|(&length, part)| {
                axis(part, length).ok_or_else(|| {
                    format!("{:?} selects nothing from an axis of {length}; write an index, or start:stop:step with a positive step", part.trim())
                })
            })
            .collect::<Result<_, _>>()?;
        Ok(Self { axes })
    }

    /// The smallest box that holds the selection.
    pub fn bounds(&self) -> Vec<Range<u64>> {
        self.axes.iter().map(|(range, _)| range.clone()).collect()
    }

    pub fn count(&self) -> u64 {
        self.axes.iter().map(|(range, step)| (range.end - range.start).div_ceil(*step)).product()
    }

    pub fn has_steps(&self) -> bool {
        self.axes.iter().any(|(_, step)| *step > 1)
    }

    /// Picks the selected elements out of those of [`bounds`](Self::bounds).
    pub fn pick(&self, boxed: Vec<u8>) -> Vec<u8> {
        if !self.has_steps() {
            return boxed;
        }
        let mut picked = Vec::with_capacity(self.count() as usize);
        pick(&self.axes, &boxed, &mut picked);
        picked
    }
}

fn pick(axes: &[(Range<u64>, u64)], block: &[u8], picked: &mut Vec<u8>) {
    match axes {
        [] => {}
        [(_, step)] => picked.extend(block.iter().step_by(*step as usize)),
        [(range, step), inner @ ..] => {
            let stride = (block.len() / (range.end - range.start) as usize).max(1);
            block.chunks(stride).step_by(*step as usize).for_each(|slab| pick(inner, slab, picked));
        }
    }
}

fn axis(text: &str, length: u64) -> Option<(Range<u64>, u64)> {
    let length = i64::try_from(length).ok()?;
    let from_end = |index: i64| if index < 0 { index + length } else { index };
    let number = |text: &str, default| if text.is_empty() { Some(default) } else { text.parse::<i64>().ok() };
    let (start, stop, step) = match text.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        [index] => {
            let index = Some(from_end(index.parse().ok()?)).filter(|index| (0..length).contains(index))?;
            (index, index + 1, 1)
        }
        [start, stop] => (number(start, 0)?, number(stop, length)?, 1),
        [start, stop, step] => (number(start, 0)?, number(stop, length)?, number(step, 1)?),
        _ => return None,
    };
    let (start, stop) = (from_end(start).clamp(0, length), from_end(stop).clamp(0, length));
    (start < stop && step > 0).then(|| {
        let last = start + (stop - 1 - start) / step * step;
        (start.unsigned_abs()..last.unsigned_abs() + 1, step.unsigned_abs())
    })
}
