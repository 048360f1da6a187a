"""A rank scan, which tells whether a stretch is free of shifts without asking any detector of steps."""

from __future__ import annotations

import math
import random
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import accumulate
from operator import sub
from statistics import median

SHORTEST_INTERVAL = 5
PERMUTATIONS = 2000


def is_steady(values: Sequence[float]) -> bool:
    """Whether no interval stands out, either in its values or in their distance from the median."""
    middle, limit = median(values), chance_limit(len(values))
    return scan(values) < limit and scan([abs(value - middle) for value in values]) < limit


def scan(values: Sequence[float]) -> float:
    """The largest standardised rank sum of any interval."""
    count, ordered = len(values), sorted(values)
    ranks = [bisect_left(ordered, value) + bisect_right(ordered, value) - count for value in values]
    variance = sum(rank * rank for rank in ranks) / (count - 1)
    if variance == 0:
        return 0.0
    sums = [0, *accumulate(ranks)]
    largest: float = max(
        max(map(abs, map(sub, sums[width:], sums))) / math.sqrt(variance * width * (count - width) / count)
        for width in range(SHORTEST_INTERVAL, count)
    )
    return largest


@cache
def chance_limit(count: int) -> float:
    """The scan's 99th percentile in random order. Ties hardly move it, so it is worked out once for each length."""
    chance = random.Random(count)
    scans = sorted(scan(chance.sample(range(count), count)) for _ in range(PERMUTATIONS))
    return scans[PERMUTATIONS * 99 // 100]
