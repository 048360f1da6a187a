//! Units of work. Each costs the same however often it is repeated.

use std::collections::HashMap;
use std::hint::black_box;
use std::str::FromStr;

use flate2::{Compress, Compression, FlushCompress};

/// One timed call.
pub type Routine = Box<dyn FnMut()>;

/// `Multiply` takes about a nanosecond, and the others about ten microseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Deflate,
    HashMap,
    Copy,
    Multiply,
}

impl FromStr for Unit {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            "deflate" => Ok(Self::Deflate),
            "hash-map" => Ok(Self::HashMap),
            "copy" => Ok(Self::Copy),
            "multiply" => Ok(Self::Multiply),
            _ => Err(format!("no unit is named {name:?}")),
        }
    }
}

impl Unit {
    pub(crate) fn repeated(self, repeats: u32) -> Routine {
        match self {
            Self::Deflate => repeat(repeats, deflate()),
            Self::HashMap => repeat(repeats, hash_map()),
            Self::Copy => repeat(repeats, copy()),
            Self::Multiply => multiply(repeats),
        }
    }
}

fn repeat(repeats: u32, mut unit: impl FnMut() + 'static) -> Routine {
    Box::new(move || (0..repeats).for_each(|_| unit()))
}

fn deflate() -> impl FnMut() {
    const LETTERS: &[u8; 10] = b"abcdefgh  ";
    let states = std::iter::successors(Some(1_u64), |&state| Some(mix(state)));
    let text: Vec<u8> = states.take(400).map(|state| LETTERS[(state % 10) as usize]).collect();
    let mut output = vec![0_u8; 2 * text.len()];
    let mut compressor = Compress::new(Compression::new(6), true);
    move || {
        compressor.reset();
        let status = compressor.compress(black_box(&text), &mut output, FlushCompress::Finish);
        black_box((&status, &output));
    }
}

fn hash_map() -> impl FnMut() {
    let mut table = HashMap::<u64, u64>::new();
    move || {
        table.clear();
        for number in 0..600_u64 {
            *table.entry(number % 128).or_default() += number;
        }
        black_box(&table);
    }
}

fn copy() -> impl FnMut() {
    let source: Vec<u8> = (0..=u8::MAX).cycle().take(256 << 10).collect();
    let mut target = vec![0_u8; source.len()];
    move || {
        target.copy_from_slice(black_box(&source));
        black_box(&mut target);
    }
}

fn multiply(repeats: u32) -> Routine {
    // The chain goes on from call to call, or the processor would overlap short calls.
    let mut state = 1_u64;
    Box::new(move || state = black_box((0..repeats).fold(state, |state, _| mix(state))))
}

/// The rotation keeps the compiler from merging a chain of these into one multiplication.
fn mix(state: u64) -> u64 {
    state.wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
}
