//! A library with something to measure.

const PASSES: usize = 1;

pub fn checksum(data: &[u8]) -> u64 {
    mix(data, PASSES)
}

#[inline(never)]
pub fn mix(data: &[u8], passes: usize) -> u64 {
    let pass = |sum, _| data.iter().fold(sum, |sum: u64, byte| (sum ^ u64::from(*byte)).wrapping_mul(1_099_511_628_211));
    (0..passes).fold(0, pass)
}
