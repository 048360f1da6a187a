"""`benchmark.stats`, for tests that read their own timings."""

from __future__ import annotations

import statistics
from typing import Any


class Stats:
    """Seconds a call, in this process. Reads as `stats["mean"]`, `stats.mean` or `stats.stats.mean`."""

    def __init__(self, seconds: list[float], iterations: int) -> None:
        self.iterations = iterations
        self.data = seconds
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

    @property
    def stats(self) -> Stats:
        return self

    def __getitem__(self, key: str) -> Any:
        return vars(self)[key]

    def get(self, key: str, default: object = None) -> Any:
        return vars(self).get(key, default)
