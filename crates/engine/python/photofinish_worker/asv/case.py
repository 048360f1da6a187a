"""Runs one case, in the process that was started for it."""

from __future__ import annotations

import math
import re
import statistics
from pathlib import Path
from typing import Any

from asv_runner.benchmarks.peakmem import PeakMemBenchmark
from asv_runner.benchmarks.time import TimeBenchmark

from ..channel import Channel
from ..timing.turns import Turns
from . import setup_cache, timing
from .discovery import Case
from .ending import Ending, Skip
from .set_up import SetUp


def run(case: Case, channel: Channel) -> Ending:
    """The working directory must be that of the case's `setup_cache`, if it has one."""
    benchmark, turns = case.benchmark, Turns(channel)
    channel.name_this_process()
    with SetUp(benchmark, case.number, setup_cache.load(benchmark)) as set_up:
        if isinstance(benchmark, TimeBenchmark):
            timing.take_samples(benchmark, set_up, turns)
            return {"type": "finished"}
        turns.begin(unit=str(benchmark.unit))
        turns.wait_for_request()
        result = benchmark.run(*set_up.arguments)
        return {"type": "finished", "value": _peak_resident_bytes() if is_peak_memory(case) else _number(result)}


def is_peak_memory(case: Case) -> bool:
    return isinstance(case.benchmark, PeakMemBenchmark)


def _peak_resident_bytes() -> int:
    """asv_runner asks `getrusage`, whose figure includes the peak of the process from which this one was forked."""
    return int(re.findall(rb"VmHWM:\s*(\d+)", Path("/proc/self/status").read_bytes())[0]) * 1024


def _number(result: Any) -> float:
    try:
        value = float(statistics.median(result["samples"]) if isinstance(result, dict) else result)
    except (KeyError, OverflowError, TypeError, ValueError):
        raise TypeError(f"it returned {result!r:.80}, which is no number") from None
    if math.isnan(value):
        raise Skip("it returned NaN")
    if math.isinf(value):
        raise ValueError("it returned an infinite number")
    return value
