"""`benchmark.stats`, for tests that read their own timings."""

from __future__ import annotations

import statistics
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .fixture import Benchmark


class Stats:
    """Statistics of this process's samples, in seconds per call."""

    def __init__(self, seconds: list[float]) -> None:
        self.data = seconds
        self.sorted_data = sorted(seconds)
        self.rounds = len(seconds)
        self.total = sum(seconds)
        self.min = min(seconds)
        self.max = max(seconds)
        self.mean = statistics.fmean(seconds)
        self.median = statistics.median(seconds)
        self.ops = 1 / self.mean if self.mean else 0.0
        if len(seconds) > 1:
            self.stddev = statistics.stdev(seconds)
            self.q1, _, self.q3 = statistics.quantiles(seconds, method="inclusive")
        else:
            self.stddev, self.q1, self.q3 = 0.0, self.median, self.median
        self.iqr = self.q3 - self.q1
        within_fences = [time for time in seconds if self.q1 - 1.5 * self.iqr <= time <= self.q3 + 1.5 * self.iqr]
        self.ld15iqr = min(within_fences, default=self.min)
        self.hd15iqr = max(within_fences, default=self.max)
        self.iqr_outliers = len(seconds) - len(within_fences)
        self.stddev_outliers = sum(abs(time - self.mean) > self.stddev for time in seconds)
        self.outliers = f"{self.stddev_outliers};{self.iqr_outliers}"

    def as_dict(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.endswith("data")}


class Record:
    """The benchmark with its timings. Reads as `stats["mean"]`, `stats.mean` or `stats.stats.mean`."""

    DESCRIPTION = ("group", "name", "fullname", "params", "param", "extra_info")

    def __init__(self, fixture: Benchmark, seconds: list[float], iterations: int, options: dict[str, Any]) -> None:
        self.fixture = fixture
        self.stats = Stats(seconds)
        self.iterations = iterations
        self.options = options
        self.has_error = False
        self.cprofile_stats = None
        vars(self).update(vars(self.stats), **{name: getattr(fixture, name) for name in self.DESCRIPTION})

    def __getitem__(self, key: str) -> Any:
        return getattr(self, key)

    def get(self, key: str, default: object = None) -> Any:
        return getattr(self, key, default)

    def as_dict(
        self, include_data: bool = True, flat: bool = False, stats: bool = True, cprofile: object = None
    ) -> dict[str, Any]:
        described = {name: self[name] for name in self.DESCRIPTION}
        described["options"] = {name: getattr(value, "__name__", value) for name, value in self.options.items()}
        if not stats:
            return described
        figures = {**self.stats.as_dict(), "iterations": self.iterations}
        if include_data:
            figures["data"] = self.stats.data
        return {**described, **figures} if flat else {**described, "stats": figures}
