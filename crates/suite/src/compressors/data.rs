//! The kinds of data that are compressed. Uniform noise alone would say little about a codec.

use crate::element::ElementType;
use crate::names::named_enum;

const SEED: u64 = 20_240_229;
/// The width of the smooth field, in elements.
const ROW: u64 = 1024;

named_enum!(DataKind, "kind of data" {
    Uniform = "uniform", Ramp = "ramp", SmallIntegers = "small-integers", Smooth = "smooth",
});

impl DataKind {
    /// The type that such data usually has.
    pub fn natural_type(self) -> ElementType {
        match self {
            Self::Uniform | Self::Smooth => ElementType::Float32,
            Self::Ramp | Self::SmallIntegers => ElementType::Uint32,
        }
    }

    /// `length` bytes of little-endian elements, the same in every run.
    pub fn generate(self, element: ElementType, length: usize) -> Vec<u8> {
        let mut random = fastrand::Rng::with_seed(SEED);
        let mut bytes = vec![0; length];
        for (index, slot) in (0_u64..).zip(bytes.chunks_mut(element.size())) {
            let whole = |number: u64| (number as f64, number);
            let (float, integer) = match self {
                Self::Uniform => (random.f64(), random.u64(..)),
                Self::Ramp => whole(index),
                Self::SmallIntegers => whole(random.u8(..).into()),
                Self::Smooth => {
                    let height = ((index % ROW) as f64 / 97.0).sin() * ((index / ROW) as f64 / 61.0).cos();
                    // Kept to three decimals, as a sensor's readings would be.
                    (
                        (height * 1000.0).round() / 1000.0,
                        ((height + 1.0) * if element.size() == 1 { 63.0 } else { 1000.0 }) as u64,
                    )
                }
            };
            let bits = match element {
                ElementType::Float32 => (float as f32).to_bits().into(),
                ElementType::Float64 => float.to_bits(),
                _ => integer,
            };
            slot.copy_from_slice(&bits.to_le_bytes()[..slot.len()]);
        }
        bytes
    }
}
