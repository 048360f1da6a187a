use std::hint::black_box;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};

fn benchmarks(criterion: &mut Criterion) {
    let data = vec![7; 64 << 10];
    let mut group = criterion.benchmark_group("64 KiB");
    group.throughput(Throughput::Bytes(data.len() as u64));
    group.bench_function("checksum", |bencher| bencher.iter(|| checksum::checksum(black_box(&data))));
    group.bench_function("control", |bencher| bencher.iter(|| checksum::mix(black_box(&data), 1)));
    group.finish();
}

criterion_group!(all, benchmarks);
criterion_main!(all);
