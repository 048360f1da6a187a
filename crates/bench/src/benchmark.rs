//! One benchmark of a suite.

use std::panic::Location;

use photofinish_protocol::{Metric, Variant};

use crate::bencher::Driver;
use crate::outcome::without_panic;
use crate::{Bencher, Stop};

pub(crate) type Body = dyn Fn(&mut Bencher<'_>) -> Result<(), Stop>;

pub struct Benchmark {
    pub(crate) name: String,
    pub(crate) file: Option<String>,
    pub(crate) variant: Option<Variant>,
    /// Where the benchmark was added in the source. Its fingerprint is read from there.
    pub(crate) location: &'static Location<'static>,
    pub(crate) body: Box<Body>,
}

impl Benchmark {
    pub fn name(&self) -> &str {
        &self.name
    }

    pub fn variant(&self) -> Option<&Variant> {
        self.variant.as_ref()
    }

    /// Replaces the file shown under the name, which is by default the one that called `add`.
    pub fn defined_in(&mut self, file: Option<String>) -> &mut Self {
        self.file = file;
        self
    }

    /// Makes this benchmark a variant in a group, as [`Suite::add_variants`](crate::Suite::add_variants) does.
    pub fn variant_of(&mut self, variant: Option<Variant>) -> &mut Self {
        self.variant = variant;
        self
    }

    pub(crate) fn run(&self, driver: &mut dyn Driver) -> Result<Vec<Metric>, Stop> {
        let mut bencher = Bencher::new(driver);
        without_panic(|| (self.body)(&mut bencher))?;
        bencher.finish()
    }
}
