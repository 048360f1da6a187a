"""Takes the samples of a `time_` or `timeraw_` case."""

from __future__ import annotations

import functools
import timeit
from collections.abc import Callable
from typing import Any

from asv_runner.benchmarks.timeraw import TimerawBenchmark

from ..timing.stopwatch import Stopwatch
from ..timing.turns import Turns
from .set_up import SetUp

Sample = dict[str, Any]
USUAL_TIMER = timeit.default_timer


def take_samples(benchmark: Any, set_up: SetUp, turns: Turns) -> None:
    # A `setup` may have set `number` or `timer`.
    benchmark._load_vars()
    if isinstance(benchmark, TimerawBenchmark):
        _in_new_interpreters(benchmark, set_up, turns)
    else:
        _in_this_process(benchmark, set_up, turns)


def _in_new_interpreters(benchmark: Any, set_up: SetUp, turns: Turns) -> None:
    timer, number = benchmark._get_timer(*set_up.arguments), max(benchmark.number, 1)
    turns.begin(max_batch=1)
    while turns.wait_for_request():
        if turns.batch():
            turns.answer(_of_seconds(timer.timeit(number) / number))


def _in_this_process(benchmark: Any, set_up: SetUp, turns: Turns) -> None:
    stopwatch = Stopwatch(turns)
    stopwatch.disable_gc = True

    def prepare() -> None:
        set_up.renew()
        set_up.use()

    def sample(batch: int, before_each: Callable[[], None] | None) -> Sample:
        if benchmark.timer is not USUAL_TIMER:
            call = functools.partial(benchmark.func, *set_up.arguments)
            timer = timeit.Timer(call, before_each or "pass", benchmark.timer)
            return _of_seconds(sum(timer.repeat(batch, 1)) if before_each else timer.timeit(batch))
        if before_each:
            return stopwatch.time_each(benchmark.func, set_up.arguments, batch, before_each)
        return stopwatch.time(benchmark.func, set_up.arguments, {}, batch)[1]

    if (benchmark.number, benchmark.repeat, benchmark.warmup_time) == (1, 1, 0):
        # asv then makes one call in each process, which is how a suite times a cold start.
        turns.begin(max_batch=1, max_samples=1)
    elif set_up.exists:
        # A suite sets `number` where its calls change their input.
        turns.begin(set_up_ns=set_up.first_ns, may_keep_set_up=not benchmark.number)
    else:
        turns.begin()
    while turns.wait_for_request():
        keeps_set_up, checks_set_up = turns.asks_to("keep_set_up"), turns.asks_to("check_set_up")
        if not keeps_set_up:
            # This comes before a trim too, so that the `setup` is no part of the next call's peak memory.
            set_up.renew()
        if batch := turns.batch():
            before = set_up.digest() if checks_set_up else None
            timed = sample(batch, prepare if set_up.exists and batch > 1 and not keeps_set_up else None)
            set_up.use()
            if before is not None:
                timed["left_set_up_unchanged"] = set_up.digest() == before
            turns.answer(timed)


def _of_seconds(seconds: float) -> Sample:
    return {"wall_ns": max(round(seconds * 1e9), 0)}
