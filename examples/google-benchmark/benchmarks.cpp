#include <benchmark/benchmark.h>

#include <cstdint>
#include <vector>

constexpr int PASSES = 1;

static void measure(benchmark::State& state, int passes) {
  const std::vector<uint8_t> data(state.range(0), 7);
  for (auto _ : state) {
    uint64_t sum = 0;
    for (int pass = 0; pass < passes; pass++) {
      for (uint8_t byte : data) sum = (sum ^ byte) * 1099511628211u;
    }
    benchmark::DoNotOptimize(sum);
  }
  state.SetBytesProcessed(state.iterations() * state.range(0));
}

static void checksum(benchmark::State& state) { measure(state, PASSES); }
BENCHMARK(checksum)->Arg(65536);

static void control(benchmark::State& state) { measure(state, 1); }
BENCHMARK(control)->Arg(65536)->UseRealTime();

BENCHMARK_MAIN();
