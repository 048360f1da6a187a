"""Holds a tool's rows against the truth."""

from __future__ import annotations

import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from .repository import short_name
from .tools import INCONCLUSIVE, UNTOUCHED, Comparison, Row
from .workloads import IMPROVEMENT, REGRESSION, Benchmark

FLAGS = (REGRESSION, IMPROVEMENT)


@dataclass(frozen=True)
class Verdict:
    """What a tool said of one benchmark. The row is empty if it said nothing."""

    benchmark: Benchmark
    row: Row

    @property
    def status(self) -> str:
        return str(self.row.get("status", "missing"))

    @property
    def is_measured(self) -> bool:
        return self.status in (*FLAGS, UNTOUCHED, INCONCLUSIVE)

    @property
    def is_changed(self) -> bool:
        return self.benchmark.expected is not None

    @property
    def is_found(self) -> bool:
        return self.status == self.benchmark.expected

    @property
    def is_false_flag(self) -> bool:
        """A flag on unchanged code, or one in the wrong direction."""
        return self.status in FLAGS and not self.is_found and self.benchmark.is_known

    def names_cause(self, among: int) -> bool:
        """Whether the slowed function is one of the first `among` in the row's profile."""
        functions = self.row.get("profile", {}).get("functions", [])[:among]
        return self.benchmark.cause in [(function["file"], function["name"]) for function in functions]

    @property
    def interval_holds_truth(self) -> bool:
        interval, truth = self.row.get("interval"), self.benchmark.true_speedup
        return interval is not None and truth is not None and bool(interval[0] <= truth <= interval[1])


@dataclass(frozen=True)
class Run:
    """One comparison of one repository by one tool."""

    case: str
    tool: str
    number: int
    benchmarks: Sequence[Benchmark]
    comparison: Comparison | None
    error: str | None = None
    # The time of running one side's suite once, with each benchmark called once.
    floor_seconds: float | None = None

    @property
    def verdicts(self) -> list[Verdict]:
        """One for every benchmark, so that a missing row is a miss."""
        rows = self.comparison.rows if self.comparison else []
        times = [row for row in rows if row["metric"] == "time"]
        # The generated benchmarks have short names, and a real project's have their whole ids.
        by_name = {name: row for row in times for name in (short_name(row["name"]), row["name"])}
        return [Verdict(benchmark, by_name.get(benchmark.name, {})) for benchmark in self.benchmarks]


@dataclass(frozen=True)
class Share:
    count: int
    total: int

    @classmethod
    def of(cls, outcomes: Sequence[bool]) -> Share:
        return cls(sum(outcomes), len(outcomes))

    def at_least(self, percent: int) -> bool:
        return self.total > 0 and 100 * self.count >= percent * self.total

    def at_most(self, percent: int) -> bool:
        return self.total > 0 and 100 * self.count <= percent * self.total

    def __str__(self) -> str:
        return f"{self.count} of {self.total}" + (f" ({self.count / self.total:.1%})" if self.total else "")


class Score:
    """The totals of one tool's runs."""

    def __init__(self, runs: Sequence[Run]) -> None:
        self.runs = runs
        self.verdicts = [verdict for run in runs for verdict in run.verdicts]
        self.measured = Share.of([verdict.is_measured for verdict in self.verdicts])
        self.found = Share.of([verdict.is_found for verdict in self.verdicts if verdict.is_changed])
        self.false_flags = Share.of([verdict.is_false_flag for verdict in self.verdicts])
        self.inconclusive = Share.of([verdict.status == INCONCLUSIVE for verdict in self.verdicts])
        self.decided = Share.of([verdict.status in (*FLAGS, UNTOUCHED) for verdict in self.verdicts])
        self.unreached = Share.of([bool(verdict.row.get("unreached")) for verdict in self.verdicts])
        self.in_lockstep = Share.of([one.is_measured and one.row.get("method") == "lockstep" for one in self.verdicts])
        self.flagged_runs = Share.of([any(verdict.status in FLAGS for verdict in run.verdicts) for run in runs])

    @property
    def is_complete(self) -> bool:
        return self.measured.at_least(100)

    @property
    def mean_seconds(self) -> float | None:
        """None unless every row was measured: a run that gave up is not a fast one."""
        seconds = [run.comparison.seconds for run in self.runs if run.comparison]
        return statistics.fmean(seconds) if self.is_complete else None

    @property
    def mean_seconds_without_builds(self) -> float | None:
        total = self.mean_seconds
        builds = [run.comparison.build_seconds for run in self.runs if run.comparison]
        return None if total is None else total - statistics.fmean(builds)
