//! The cases under Photofinish's own harness.

use std::process::ExitCode;
use std::rc::Rc;
use std::str::FromStr;

use photofinish_bench::{Bencher, Stop, Suite};

use crate::cases::{Case, read_cases};

/// Runs the cases as a Photofinish suite.
pub fn serve<U: FromStr<Err = String> + 'static>(
    measure: impl Fn(&mut Bencher<'_>, &Case<U>) -> Result<(), Stop> + 'static,
) -> ExitCode {
    let Ok(cases) = read_cases().inspect_err(|error| eprintln!("error: {error}")) else { return ExitCode::from(2) };
    let (mut suite, measure) = (Suite::new(), Rc::new(measure));
    for case in cases {
        let measure = Rc::clone(&measure);
        suite.add(case.name.clone(), move |bench| measure(bench, &case));
    }
    suite.main()
}
