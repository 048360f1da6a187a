"""The tools that are scored. Each compares a repository's two branches, and gives rows in Photofinish's form."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Protocol

from . import commands, repository
from .commands import ToolError
from .workloads import IMPROVEMENT, REGRESSION

Row = dict[str, Any]

UNTOUCHED = "untouched"
INCONCLUSIVE = "inconclusive"

SECONDS = {"ns": 1e-9, "µs": 1e-6, "ms": 1e-3, "s": 1.0}


@dataclass(frozen=True)
class Comparison:
    seconds: float
    rows: list[Row]
    # The part of `seconds` that went into setting the two sides up.
    build_seconds: float = 0.0


class Tool(Protocol):
    name: ClassVar[str]

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        """Raises ToolError if there is no result."""


@dataclass(frozen=True)
class Photofinish:
    name: ClassVar[str] = "Photofinish"
    program: Path
    flags: Sequence[str]
    revisions: Sequence[str] = (repository.BASE, repository.HEAD)

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        command = [str(self.program), "compare", *self.revisions, "--repo", str(root)]
        command += ["--threshold", f"{threshold_percent:g}%", "--format", "json", *self.flags]
        variables = {"XDG_CACHE_HOME": str(scratch / "cache")}
        finished = commands.run(command, Path.cwd(), exit_codes=(0, 1, 2), variables=variables, whole_log=True)
        try:
            rows = json.loads(finished.output)["benchmarks"]
        except (ValueError, KeyError, TypeError):
            rows = []
        if not rows:
            raise ToolError(f"it printed no rows:\n{commands.tail(finished.log)}")
        set_ups = re.findall(r"Set (?:base|head) up in ([\d.]+) (\S+)", finished.log)
        return Comparison(finished.seconds, rows, sum(float(number) * SECONDS[unit] for number, unit in set_ups))


class PytestBenchmark:
    """Default settings on base and then head, judged by the ratio of the medians."""

    name: ClassVar[str] = "pytest-benchmark"

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        (base_seconds, base), (head_seconds, head) = map(self._medians, repository.check_out_sides(root, scratch))
        return Comparison(base_seconds + head_seconds, judge_by_ratio(base, head, threshold_percent))

    @staticmethod
    def _medians(checkout: Path) -> tuple[float, dict[str, float]]:
        """How long the run took, and each benchmark's median in nanoseconds."""
        results = checkout / "results.json"
        finished = commands.run([*repository.PYTEST, f"--benchmark-json={results}"], checkout)
        try:
            benchmarks = json.loads(results.read_text())["benchmarks"]
        except (OSError, ValueError) as error:
            raise ToolError(f"it left no results: {error}") from None
        return finished.seconds, {entry["fullname"]: entry["stats"]["median"] * 1e9 for entry in benchmarks}


class AsvContinuous:
    """`asv continuous` with its default settings, judged by its own verdicts."""

    name: ClassVar[str] = "asv continuous"
    VERDICTS: ClassVar[dict[str, str]] = {"+": REGRESSION, "-": IMPROVEMENT}

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        asv = [sys.executable, "-m", "asv"]
        # asv describes the machine in the home directory.
        variables = {"HOME": str(scratch), "XDG_CACHE_HOME": str(scratch / "cache")}
        commands.run([*asv, "machine", "--yes"], root, variables=variables)
        command = [*asv, "continuous", "--factor", f"{1 + threshold_percent / 100:g}", "--no-only-changed"]
        finished = commands.run([*command, repository.BASE, repository.HEAD], root, (0, 1), variables)
        lines = ([cell.strip() for cell in line.split("|")] for line in finished.output.splitlines())
        # The table's columns are the mark, the two times, their ratio and the name.
        results = [cells[1:6] for cells in lines if len(cells) == 7 and "time_case" in cells[5]]
        rows = [
            time_row(name, self.VERDICTS.get(mark, UNTOUCHED)) for mark, *_, ratio, name in results if ratio != "n/a"
        ]
        if not rows:
            raise ToolError(f"it printed no rows:\n{finished.output[-2000:]}{finished.log}")
        return Comparison(finished.seconds, rows)


def judge_by_ratio(base: dict[str, float], head: dict[str, float], threshold_percent: float) -> list[Row]:
    """Verdicts for a harness that gives only each side's times."""
    rows = []
    for name in (name for name in base if name in head):
        speedup = base[name] / head[name]
        status = UNTOUCHED
        # The threshold applies to the same figure as in Photofinish.
        if abs(speedup - 1) * 100 > threshold_percent:
            status = IMPROVEMENT if speedup > 1 else REGRESSION
        rows.append(time_row(name, status, base=base[name], head=head[name], speedup=speedup))
    return rows


def time_row(name: str, status: str, **figures: float) -> Row:
    return {"name": name, "metric": "time", "status": status, **figures}
