//! The two directions of a codec.

use crate::names::named_enum;

named_enum!(Operation, "operation" { Encode = "encode", Decode = "decode" });
