//! The cases in the current directory, under criterion.

use criterion::{Criterion, criterion_group, criterion_main};
use work::{Unit, read_cases};

fn cases(criterion: &mut Criterion) {
    for case in read_cases::<Unit>().expect("the cases are readable") {
        let mut routine = case.routine();
        criterion.bench_function(&case.name, |bench| bench.iter(&mut routine));
    }
}

criterion_group!(benches, cases);
criterion_main!(benches);
