"""Each harness on its own. It builds both sides, and then runs base and head."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import ClassVar

from .. import commands, repository
from ..commands import Finished, ToolError
from ..tools import SECONDS, UNTOUCHED, Comparison, Row, judge_by_ratio, time_row
from ..workloads import IMPROVEMENT, REGRESSION
from .projects import CARGO_BUILD, CARGO_RUN, CPP_BUILD, CPP_RUN


class Criterion:
    """Judged by criterion's own verdicts."""

    name: ClassVar[str] = "criterion"
    # Its defaults would take eight minutes for 30 benchmarks.
    SETTINGS: ClassVar[str] = "--warm-up-time 0.5 --measurement-time 1 --nresamples 10000 --noplot"
    VERDICTS: ClassVar[dict[str, str]] = {
        "Performance has regressed.": REGRESSION,
        "Performance has improved.": IMPROVEMENT,
        "Change within noise threshold.": UNTOUCHED,
        "No change in performance detected.": UNTOUCHED,
    }

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        base, head, builds = _build_sides(root, scratch, CARGO_BUILD)
        command = f"{CARGO_RUN} -- --color never {self.SETTINGS} --noise-threshold {threshold_percent / 100:g}"
        home = str(scratch / "criterion")
        first = _run(f"{command} --save-baseline base", base, CRITERION_HOME=home)
        second = _run(f"{command} --baseline base", head, CRITERION_HOME=home)
        return Comparison(builds + first.seconds + second.seconds, self._rows(second.output), builds)

    @classmethod
    def _rows(cls, output: str) -> list[Row]:
        rows = []
        name = ""
        for line in output.splitlines():
            # A result starts with its name at the margin, and goes on in indented lines.
            if line[:1].strip():
                name = line.split()[0]
            elif status := cls.VERDICTS.get(line.strip()):
                rows.append(time_row(name, status))
        return rows


class Divan:
    """Default settings, judged by the ratio of the medians."""

    name: ClassVar[str] = "divan"
    # A leaf of its tree has a name, the fastest and the slowest time, and then the median.
    LEAF: ClassVar[re.Pattern[str]] = re.compile(r"─ (\S+) +[^│\n]+│[^│\n]+│ ([\d.]+) (\S+)")

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        base, head, builds = _build_sides(root, scratch, CARGO_BUILD)
        first, second = _run(CARGO_RUN, base), _run(CARGO_RUN, head)
        rows = judge_by_ratio(self._medians(first.output), self._medians(second.output), threshold_percent)
        return Comparison(builds + first.seconds + second.seconds, rows, builds)

    @classmethod
    def _medians(cls, output: str) -> dict[str, float]:
        """In nanoseconds."""
        return {name: float(number) * SECONDS[unit] * 1e9 for name, number, unit in cls.LEAF.findall(output)}


class GoogleBenchmark:
    """Default settings, judged by the ratio of the real times."""

    name: ClassVar[str] = "Google Benchmark"

    def compare(self, root: Path, scratch: Path, threshold_percent: float) -> Comparison:
        base, head, builds = _build_sides(root, scratch, CPP_BUILD)
        first, second = (_run(f"{CPP_RUN} --benchmark_format=json", side) for side in (base, head))
        rows = judge_by_ratio(self._real_times(first.output), self._real_times(second.output), threshold_percent)
        return Comparison(builds + first.seconds + second.seconds, rows, builds)

    @staticmethod
    def _real_times(output: str) -> dict[str, float]:
        """In nanoseconds, which is its default unit."""
        try:
            return {entry["name"]: entry["real_time"] for entry in json.loads(output)["benchmarks"]}
        except (ValueError, KeyError) as error:
            raise ToolError(f"its output could not be read: {error!r}") from None


def _build_sides(root: Path, scratch: Path, command: str) -> tuple[Path, Path, float]:
    """Base's and head's checkouts, and the seconds that building both took."""
    base, head = repository.check_out_sides(root, scratch)
    return base, head, _run(command, base).seconds + _run(command, head).seconds


def _run(command: str, checkout: Path, **variables: str) -> Finished:
    # With the user's own target directory, the sides would share one build.
    return commands.run(command.split(), checkout, variables={"CARGO_TARGET_DIR": "target", **variables})
