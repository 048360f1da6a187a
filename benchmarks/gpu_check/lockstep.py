"""Runs `photofinish compare` on GPU code whose true changes are known."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from verdicts import repository
from verdicts.figures import Figure
from verdicts.report import duration, table
from verdicts.scoring import Run, Share, Verdict
from verdicts.suite.calls import Call
from verdicts.tools import UNTOUCHED, Photofinish
from verdicts.workloads import REGRESSION, Benchmark

from .kit import PROGRAMS, ROOT, SITE, SUITE
from .section import Section, check

THRESHOLD_PERCENT = 2
# Five pairs, each of which may import PyTorch twice.
BUDGET = "60s"
# The floats in each pass, and base's passes in a call. Head's 5% more is a whole number of passes.
SIZES = {"short": (1 << 22, 20), "medium": (1 << 25, 20), "long": (1 << 26, 200)}


class Rust(repository.Native):
    def write_suite(self, root: Path) -> None:
        shutil.copy(SUITE / "operators.ptx", root)
        repository.write_config(root, harness="native", needs=["gpu"], run=shlex.quote(str(self.program)))


@dataclass(frozen=True)
class Python(repository.Pytest):
    setup: str = "true"

    def write_suite(self, root: Path) -> None:
        shutil.copytree(SUITE, root / "suite", ignore=shutil.ignore_patterns("__pycache__"))
        (root / "pytest.ini").write_text("[pytest]\n")
        # The machine's own plugins would slow every start.
        variables = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH={shlex.quote(str(SITE))}"
        run = f"{variables} {shlex.join(repository.PYTEST)}"
        repository.write_config(root, harness="pytest", needs=["gpu"], setup=self.setup, run=run)


def rust(in_sandbox: bool) -> Section:
    return _section(compare(Rust(PROGRAMS / "gpu-workload"), planted("driver", *SIZES), in_sandbox))


def python(in_sandbox: bool) -> Section:
    return _section(compare(Python(), planted("driver", *SIZES), in_sandbox))


def libraries(names: Sequence[str], in_sandbox: bool) -> Section:
    """Those that the machine has."""
    missing = [Figure(name, "not checked, since it is not installed") for name in names if not find_spec(name)]
    benchmarks = []
    for name in filter(find_spec, names):
        # JAX's own wait takes about 0.2 ms, which must be within the threshold. One missed pass must be beyond it.
        benchmarks += [*planted(name, "medium"), _unawaited(name, 1 << 28, 30)]
        if name == "jax":
            benchmarks.append(_unawaited("jax_copy", 1 << 24, 1))
    if not benchmarks:
        return Section(missing)
    section = _section(compare(Python(), benchmarks, in_sandbox))
    return Section([*section.figures, *missing], section.details)


def planted(kind: str, *sizes: str) -> list[Benchmark]:
    """For each size, identical work, and work of which head does 5% more."""
    benchmarks = []
    for size in sizes:
        elements, passes = SIZES[size]
        base, slowed = (Call(f"{kind}:{elements}", count) for count in (passes, passes + passes // 20))
        benchmarks.append(Benchmark(f"{kind}-{size}-identical", base, base))
        benchmarks.append(Benchmark(f"{kind}-{size}-slowed", base, slowed, REGRESSION))
    return benchmarks


def _unawaited(kind: str, elements: int, passes: int) -> Benchmark:
    """Base waits for the work and head does not. Head would seem faster if the plugin missed any of it."""
    return Benchmark(f"{kind}-unawaited", Call(f"{kind}:{elements}:waits", passes), Call(f"{kind}:{elements}", passes))


def compare(
    harness: repository.Harness, benchmarks: Sequence[Benchmark], in_sandbox: bool, writable: Path | None = None
) -> Run:
    exposed = [str(ROOT), sys.prefix, sys.base_prefix, *([f"{writable}:rw"] if writable else [])]
    os.environ["PHOTOFINISH_EXPOSE"] = ",".join(exposed)
    tool = Photofinish(PROGRAMS / "photofinish", ["--budget", BUDGET, *(["--sandbox"] if in_sandbox else [])])
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        root = Path(scratch, "repository")
        repository.create(root, harness, benchmarks)
        return Run("gpu", tool.name, 1, benchmarks, tool.compare(root, Path(scratch), THRESHOLD_PERCENT))


def _section(run: Run) -> Section:
    verdicts = run.verdicts
    shares = {
        "Slowdowns of 5% found": [verdict.is_found for verdict in verdicts if verdict.is_changed],
        "The same work called untouched": [
            verdict.status == UNTOUCHED for verdict in verdicts if not verdict.is_changed
        ],
        "Measured in lockstep": [verdict.row.get("method") == "lockstep" for verdict in verdicts],
    }
    figures = [check(label, str(Share.of(outcomes)), "all", all(outcomes)) for label, outcomes in shares.items()]
    return Section(figures, table(("Benchmark", "Base", "Head's time", "Verdict", "Pairs"), map(_row, verdicts)))


def _row(verdict: Verdict) -> Sequence[str]:
    row, name = verdict.row, verdict.benchmark.name
    if not verdict.is_measured:
        return (name, "", "", " ".join(f"{verdict.status} {row.get('reason') or ''}".split()), "")
    return (name, duration(row["base"]), f"{1 / row['speedup'] - 1:+.1%}", verdict.status, str(row["pairs"]))
