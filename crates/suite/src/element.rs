//! The types of an array's elements.

use crate::names::named_enum;

named_enum!(ElementType, "element type" {
    Uint8 = "uint8", Uint16 = "uint16", Uint32 = "uint32", Uint64 = "uint64",
    Int8 = "int8", Int16 = "int16", Int32 = "int32", Int64 = "int64",
    Float32 = "float32", Float64 = "float64",
});

impl ElementType {
    pub fn size(self) -> usize {
        match self {
            Self::Uint8 | Self::Int8 => 1,
            Self::Uint16 | Self::Int16 => 2,
            Self::Uint32 | Self::Int32 | Self::Float32 => 4,
            Self::Uint64 | Self::Int64 | Self::Float64 => 8,
        }
    }
}
