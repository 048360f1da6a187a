//! The two element types that operators run on.

use ndarray::LinalgScalar;
use photofinish_bench::cuda::cudarc::driver::{DeviceRepr, ValidAsZeroBits};

pub trait Real: LinalgScalar + PartialEq + Into<f64> + DeviceRepr + ValidAsZeroBits {
    /// The suffix of this type's kernel names, such as `f32`.
    const SUFFIX: &str;

    fn from_f64(value: f64) -> Self;
    fn round(self) -> Self;
    fn round_ties_even(self) -> Self;
    fn floor(self) -> Self;
    fn ceil(self) -> Self;
    fn trunc(self) -> Self;
}

macro_rules! real {
    ($type:ident: $($method:ident),*) => {
        impl Real for $type {
            const SUFFIX: &str = stringify!($type);

            fn from_f64(value: f64) -> Self {
                value as $type
            }

            $(fn $method(self) -> Self {
                $type::$method(self)
            })*
        }
    };
}
real!(f32: round, round_ties_even, floor, ceil, trunc);
real!(f64: round, round_ties_even, floor, ceil, trunc);
