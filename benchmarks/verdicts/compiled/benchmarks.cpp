// The cases in the current directory, under Google Benchmark. A unit of work takes up to about ten microseconds.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <map>
#include <random>
#include <string>
#include <unordered_map>
#include <vector>

namespace {

template <typename Unit>
void repeat(benchmark::State& state, int repeats, Unit unit) {
  for (auto _ : state) {
    for (int done = 0; done < repeats; ++done) {
      unit();
      benchmark::ClobberMemory();
    }
  }
}

void sort(benchmark::State& state, int repeats) {
  std::vector<std::uint32_t> shuffled(2000), sorted(shuffled.size());
  std::generate(shuffled.begin(), shuffled.end(), std::mt19937(1));
  benchmark::DoNotOptimize(sorted.data());
  repeat(state, repeats, [&] {
    sorted = shuffled;
    std::sort(sorted.begin(), sorted.end());
  });
}

void hash_map(benchmark::State& state, int repeats) {
  std::unordered_map<std::uint64_t, std::uint64_t> table;
  benchmark::DoNotOptimize(&table);
  repeat(state, repeats, [&] {
    table.clear();
    for (std::uint64_t number = 0; number < 4200; ++number) table[number % 128] += number;
  });
}

void copy(benchmark::State& state, int repeats) {
  std::vector<char> source(256 << 10, 1), target(source.size());
  benchmark::DoNotOptimize(source.data());
  benchmark::DoNotOptimize(target.data());
  repeat(state, repeats, [&] { std::copy(source.begin(), source.end(), target.begin()); });
}

}  // namespace

int main(int argc, char** argv) {
  const std::map<std::string, void (*)(benchmark::State&, int)> units = {
      {"sort", sort}, {"hash-map", hash_map}, {"copy", copy}};
  std::ifstream cases("cases.txt");
  std::string name, unit;
  for (int repeats; cases >> name >> unit >> repeats;) {
    benchmark::RegisterBenchmark(name.c_str(), units.at(unit), repeats);
  }
  if (!cases.eof()) {
    std::cerr << "cannot read cases.txt\n";
    return 2;
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
  benchmark::Shutdown();
}
