"""Writes the projects. Their sides differ only in the cases file, so the true change owes nothing to the compiler."""

from __future__ import annotations

import shutil
from dataclasses import dataclass
from pathlib import Path

from .. import commands, repository
from ..suite.calls import Call

CARGO_BUILD, CARGO_RUN = "cargo bench --no-run", "cargo bench"
CPP_BUILD, CPP_RUN = "c++ -O2 benchmarks.cpp -o benchmarks -lbenchmark -pthread", "./benchmarks"

SOURCES = Path(__file__).parent
NATIVE_SOURCES = SOURCES.parents[1] / "native/src"
LIBRARY = """\
mod cases;
mod units;

pub use cases::{Case, read_cases};
pub use units::{Routine, Unit};
"""
MANIFEST = """\
[package]
name = "work"
version = "0.0.0"
edition = "2024"

# Its built-in harness would refuse criterion's flags.
[lib]
bench = false

[[bench]]
name = "known"
harness = false

[dependencies]
flate2 = "1"

[dev-dependencies]
{harness} = {requirement}

[workspace]
"""


@dataclass(frozen=True)
class Cargo:
    harness: str
    # The harness's entry among the dependencies.
    requirement: str

    def write_suite(self, root: Path) -> None:
        (root / "src").mkdir()
        (root / "src/lib.rs").write_text(LIBRARY)
        for module in ("cases.rs", "units.rs"):
            shutil.copy(NATIVE_SOURCES / module, root / "src")
        (root / "benches").mkdir()
        shutil.copy(SOURCES / f"{self.harness}.rs", root / "benches/known.rs")
        (root / "Cargo.toml").write_text(MANIFEST.format(harness=self.harness, requirement=self.requirement))
        (root / ".gitignore").write_text("/target\n")
        # This also writes the lock file, so that neither tool's time includes a download.
        commands.run(["cargo", "fetch"], root)
        repository.write_config(root, harness=self.harness, setup=CARGO_BUILD, run=CARGO_RUN)

    def write_calls(self, root: Path, calls: dict[str, Call]) -> None:
        repository.write_cases(root, calls)


CRITERION = Cargo("criterion", '{ version = "0.8", default-features = false, features = ["cargo_bench_support"] }')
DIVAN = Cargo("divan", '"=0.1.21"')


class Cpp:
    def write_suite(self, root: Path) -> None:
        shutil.copy(SOURCES / "benchmarks.cpp", root)
        (root / ".gitignore").write_text("/benchmarks\n")
        repository.write_config(root, harness="google-benchmark", setup=CPP_BUILD, run=CPP_RUN)

    def write_calls(self, root: Path, calls: dict[str, Call]) -> None:
        repository.write_cases(root, calls)
