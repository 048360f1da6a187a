//! The configs that `init` writes for compiled suites.

use photofinish_testkit::Repo;

use crate::{assert_has, init, succeeded};

#[test]
fn a_packages_divan_targets_are_one_suite() {
    let repo = Repo::default();
    let target = |name: &str| format!("[[bench]]\nname = '{name}'\nharness = false\n");
    repo.write("Cargo.toml", format!("[package]\nname = 'a'\n{}{}", target("one"), target("two")));
    repo.write("benches/one.rs", "fn main() { divan::main() }").write("benches/two.rs", "use divan::main;");
    let config = succeeded(init(&repo, &["--print"]));
    assert_has(config, "harness = \"divan\"\nsetup = \"cargo bench --bench one --bench two --no-run\"");
}

#[test]
fn cmake_gets_the_option_for_benchmarks_and_targets_are_found_through_variables() {
    let repo = Repo::default();
    let root = r#"
        cmake_minimum_required(VERSION 3.16)
        project(a CXX)
        option(A_BUILD_BENCH "Build the benchmarks (needs the library)" OFF)
        option(A_NO_BENCHMARKS "Leave them out" OFF)
        set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}/bin)
        if(A_BUILD_BENCH AND NOT A_NO_BENCHMARKS)
          add_subdirectory(bench)
        endif()"#;
    let bench = r#"
        find_package(benchmark REQUIRED)
        # target_link_libraries(gone benchmark)
        function(add_case NAME)
          add_executable(bench_${NAME} case.cpp)
          target_link_libraries(bench_${NAME} PRIVATE benchmark::benchmark_main)
        endfunction()
        add_case(one)
        set(OTHERS two)
        foreach(name ${OTHERS})
          add_executable(${name} case.cpp)
          target_link_libraries(${name} benchmark::benchmark_main)
        endforeach()
        add_library(helpers case.cpp)
        target_link_libraries(helpers PUBLIC benchmark::benchmark)"#;
    let case = "#include <benchmark/benchmark.h>\nvoid a(benchmark::State& s) { for (auto _ : s); }\nBENCHMARK(a);";
    repo.write("CMakeLists.txt", root)
        .write("bench/CMakeLists.txt", bench)
        .write("bench/case.cpp", case)
        .commit("Base");
    let said = String::from_utf8(init(&repo, &[]).stderr).unwrap();
    let suites: Vec<&str> = said.lines().filter(|line| line.contains(" lists ")).collect();
    assert_eq!(suites, ["The suite bench_one lists 1 benchmark.", "The suite two lists 1 benchmark."], "{said}");
}
