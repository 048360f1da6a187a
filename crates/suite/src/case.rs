//! One named benchmark of a family.

use photofinish_bench::{Bencher, Stop, Variant};

use crate::names::named_enum;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Family {
    Compressors,
    Indexing,
    Samplers,
    Operators,
}

named_enum!(Device, "device" { Cpu = "cpu", Gpu = "gpu" });

type Body = dyn Fn(&mut Bencher<'_>) -> Result<(), Stop>;

pub struct Case {
    pub name: String,
    pub family: Family,
    pub device: Device,
    /// An estimate of the case's peak memory on the host, in bytes.
    pub memory: u64,
    /// The cases file that defines it, if it is not built in.
    pub file: Option<String>,
    pub variant: Option<Variant>,
    pub body: Box<Body>,
}

impl Case {
    pub fn new(
        name: String,
        family: Family,
        memory: u64,
        body: impl Fn(&mut Bencher<'_>) -> Result<(), Stop> + 'static,
    ) -> Self {
        Self { name, family, device: Device::Cpu, memory, file: None, variant: None, body: Box::new(body) }
    }
}
