//! Two ways to cut a sampler's indices into batches, compared as variants.

use std::hint::black_box;

use photofinish_bench::{Bencher, Stop, Variant, check};

use crate::case::{Case, Family};
use crate::names::named_enum;

pub const INDICES: usize = 99_999;
pub const BATCH_SIZES: [usize; 6] = [4, 8, 64, 640, 6400, 64_000];
const SEED: u64 = 99;

named_enum!(Sampler, "sampler" { Sequential = "sequential", Random = "random", RandomWithReplacement = "random-with-replacement" });
named_enum!(Implementation, "implementation" { Original = "original", New = "new" });

#[derive(Clone, Copy)]
pub struct Batching {
    pub size: usize,
    /// Leave out a last batch that is not full.
    pub drop_last: bool,
}

impl Sampler {
    /// One epoch. As in a data loader, a random sampler draws while it is being read.
    fn epoch(self, consume: &mut impl Consumer) {
        let mut random = fastrand::Rng::with_seed(SEED);
        let length = black_box(INDICES);
        match self {
            Self::Sequential => consume.indices(0..length),
            Self::Random => {
                let mut permutation: Vec<usize> = (0..length).collect();
                random.shuffle(&mut permutation);
                consume.indices(permutation.into_iter());
            }
            Self::RandomWithReplacement => consume.indices((0..length).map(|_| random.usize(..length))),
        }
    }
}

/// Takes any kind of iterator, so that each sampler is compiled into each implementation.
trait Consumer {
    fn indices(&mut self, indices: impl Iterator<Item = usize>);
}

impl Consumer for Vec<usize> {
    fn indices(&mut self, indices: impl Iterator<Item = usize>) {
        self.extend(indices);
    }
}

impl<F: FnMut(Vec<usize>)> Consumer for (Implementation, Batching, F) {
    fn indices(&mut self, indices: impl Iterator<Item = usize>) {
        self.0.batch(indices, self.1, &mut self.2);
    }
}

impl Implementation {
    pub fn batch(
        self,
        mut indices: impl Iterator<Item = usize>,
        Batching { size, drop_last }: Batching,
        mut emit: impl FnMut(Vec<usize>),
    ) {
        match self {
            // Looks at each index, and asks whether the batch is full.
            Self::Original => {
                let mut batch = Vec::with_capacity(size);
                for index in indices {
                    batch.push(index);
                    if batch.len() == size {
                        emit(std::mem::replace(&mut batch, Vec::with_capacity(size)));
                    }
                }
                if !batch.is_empty() && !drop_last {
                    emit(batch);
                }
            }
            // Takes a whole batch at a time.
            Self::New => loop {
                let batch: Vec<usize> = indices.by_ref().take(size).collect();
                if batch.is_empty() || (drop_last && batch.len() < size) {
                    return;
                }
                emit(batch);
            },
        }
    }
}

/// The variant group's name, which is the prefix of both implementations' names.
pub(crate) fn group(sampler: Sampler, Batching { size, drop_last }: Batching) -> String {
    format!("samplers/{sampler}/batch{size}/{}", if drop_last { "drop-last" } else { "keep-last" })
}

pub(crate) fn batchings() -> impl Iterator<Item = Batching> {
    BATCH_SIZES.into_iter().flat_map(|size| [true, false].map(|drop_last| Batching { size, drop_last }))
}

pub(crate) fn built_in() -> Vec<Case> {
    let mut cases = Vec::new();
    for &sampler in Sampler::ALL {
        for batching in batchings() {
            for &implementation in Implementation::ALL {
                let variant = Variant { group: group(sampler, batching), label: implementation.to_string() };
                let name = format!("{}/{implementation}", variant.group);
                let case = Case::new(name, Family::Samplers, 0, move |bench| {
                    measure(bench, sampler, implementation, batching)
                });
                cases.push(Case { variant: Some(variant), ..case });
            }
        }
    }
    cases
}

fn measure(
    bench: &mut Bencher<'_>,
    sampler: Sampler,
    implementation: Implementation,
    batching: Batching,
) -> Result<(), Stop> {
    bench.iter(|| sampler.epoch(&mut (implementation, black_box(batching), |batch| drop(black_box(batch)))));
    let (mut batches, mut indices) = (Vec::new(), Vec::new());
    sampler.epoch(&mut (implementation, batching, |batch| batches.push(batch)));
    sampler.epoch(&mut indices);
    let expected = indices.chunks(batching.size).filter(|batch| batch.len() == batching.size || !batching.drop_last);
    check(batches.iter().map(Vec::as_slice).eq(expected), "the batches are not the sampler's indices in order")
}
