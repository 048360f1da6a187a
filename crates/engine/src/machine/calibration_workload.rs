//! The workload of `calibrate --built-in`: small benchmarks that stress different parts of a machine.
//! It is measured code, so it is in a crate that every release build optimises fully.

use std::collections::HashMap;
use std::hint::black_box;
use std::process::ExitCode;

use photofinish_bench::Suite;

pub fn serve() -> ExitCode {
    let mut suite = Suite::new();
    suite.add("arithmetic", |bench| {
        bench.iter(|| scrambled(black_box(200_000)).fold(0, |all, number| all ^ number));
    });
    suite.add("sorting", |bench| {
        let numbers: Vec<u64> = scrambled(20_000).collect();
        bench.iter_with_setup(
            || numbers.clone(),
            |mut numbers| {
                numbers.sort_unstable();
                numbers
            },
        );
    });
    suite.add("hashing", |bench| {
        bench.iter(|| scrambled(10_000).map(|number| (number % 4096, number)).collect::<HashMap<_, _>>());
    });
    suite.add("allocating", |bench| {
        bench.iter(|| scrambled(5_000).map(|number| number.to_string()).collect::<Vec<_>>());
    });
    suite.add_each("copying", [256 << 10, 16 << 20], |bench, &bytes| {
        let (source, mut target) = (vec![1_u8; bytes], vec![2_u8; bytes]);
        bench.iter(|| black_box(&mut target).copy_from_slice(black_box(&source)));
    });
    if !photofinish_bench::is_worker() {
        eprintln!("error: `photofinish calibrate --built-in` starts this command itself");
        return ExitCode::from(2);
    }
    suite.main()
}

fn scrambled(count: usize) -> impl Iterator<Item = u64> {
    let next = |number: &u64| Some((number ^ (number >> 29)).wrapping_mul(0x9e37_79b9_7f4a_7c15).wrapping_add(1));
    std::iter::successors(Some(1), next).take(count)
}
