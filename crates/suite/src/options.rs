//! The flags that choose and shape the cases.

use std::path::PathBuf;

use photofinish_core::config::Filter;
use photofinish_core::model::size::Size;

use crate::case::{Device, Family};
use crate::compressors::DataKind;
use crate::element::ElementType;
use crate::names::named_enum;

#[derive(Default, clap::Args)]
pub struct Options {
    /// The family to run [default: all]
    pub family: Option<Family>,
    /// cpu or gpu [default: both, and GPU cases are skipped where there is none]
    #[arg(long)]
    pub device: Option<Device>,
    /// Run only the cases whose names match
    #[arg(long, value_name = "REGEX")]
    pub filter: Option<Filter>,
    /// A TOML file that adds or changes cases
    #[arg(long, value_name = "FILE")]
    pub cases: Option<PathBuf>,
    /// The element type of compressors and operators, such as float32 or uint16
    #[arg(long = "type", visible_alias = "dtype", value_name = "TYPE")]
    pub element: Option<ElementType>,
    /// The bytes to compress, such as 256MiB [default: 10MiB, or all of --input]
    #[arg(long, help_heading = "Compressors")]
    pub size: Option<Size>,
    /// The codecs to run, such as lz4,zstd,blosc [default: all]
    #[arg(long, visible_alias = "codec", value_name = "LIST", value_delimiter = ',', help_heading = "Compressors")]
    pub codecs: Vec<String>,
    /// uniform, ramp, small-integers or smooth [default: all]
    #[arg(long, value_name = "LIST", value_delimiter = ',', help_heading = "Compressors")]
    pub data: Vec<DataKind>,
    /// Compress this file, raw or .npy, in place of generated data
    #[arg(long, value_name = "FILE", conflicts_with = "data", help_heading = "Compressors")]
    pub input: Option<PathBuf>,
    /// native (CUDA events, or CPU time) or host (wall time) [default: native]
    #[arg(long, help_heading = "Operators")]
    pub clock: Option<ClockName>,
}

named_enum!(ClockName, "clock" { Native = "native", Host = "host" });
