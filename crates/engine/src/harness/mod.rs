//! How each harness is driven. A new one is a file here, and a line in [`driver`].

mod asv;
mod cargo;
mod command;
mod file;
mod go;
mod google_benchmark;
mod hooked;
mod layouts;
mod name_patterns;
mod native;
mod pytest;
mod python;

use std::rc::Rc;

use photofinish_core::config::Harness;

use crate::lockstep::driver::LockstepDriver;
use crate::rounds::driver::RoundsDriver;

/// The method by which a harness can be measured, with the code that does its part.
pub(crate) enum Driver {
    Lockstep(Rc<dyn LockstepDriver>),
    /// It may offer lockstep too, for the benchmarks that it has listed.
    Rounds(Box<dyn RoundsDriver>),
}

pub(crate) fn driver(harness: Harness) -> Driver {
    match harness {
        Harness::Pytest => Driver::Lockstep(Rc::new(pytest::Pytest)),
        Harness::Asv => Driver::Lockstep(Rc::new(asv::Asv)),
        Harness::Native => Driver::Lockstep(Rc::new(native::Native)),
        Harness::Command => Driver::Rounds(Box::new(command::Command)),
        Harness::Criterion => Driver::Rounds(Box::<cargo::Criterion>::default()),
        Harness::Divan => Driver::Rounds(Box::<cargo::Divan>::default()),
        Harness::GoogleBenchmark => Driver::Rounds(Box::<google_benchmark::GoogleBenchmark>::default()),
        Harness::Go => Driver::Rounds(Box::<go::Go>::default()),
        Harness::File => Driver::Rounds(Box::new(file::File)),
    }
}

#[cfg(test)]
mod tests {
    use photofinish_core::config::Harness;
    use serde_json::Value;

    use super::{Driver, driver};

    /// The server judges without the engine, by `Harness::round`, so the two must agree.
    #[test]
    fn each_harness_is_driven_by_the_method_that_the_judge_expects() {
        let schema = schemars::schema_for!(Harness).to_value();
        for name in schema["enum"].as_array().unwrap() {
            let harness: Harness = serde_json::from_value(Value::clone(name)).unwrap();
            assert_eq!(matches!(driver(harness), Driver::Rounds(_)), harness.round().is_some(), "{name}");
        }
    }
}
