"""Benchmarks whose true change is known."""

from __future__ import annotations

import functools
import itertools
import timeit
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

from .suite.calls import RARE_PERIOD, Call, Shape
from .suite.units import UNITS

REGRESSION = "regression"
IMPROVEMENT = "improvement"

PYTHON_UNITS = ("deflate", "interpret", "copy")
NATIVE_UNITS = ("deflate", "hash-map", "copy")
CPP_UNITS = ("sort", "hash-map", "copy")

# What a sleep or a rare cost adds to the mean.
ADDED_SHARE = 0.2
# Seconds a call, by the suffix of the benchmark's name.
DURATIONS = {"1ms": 0.001, "4ms": 0.004, "100ms": 0.1}


@dataclass(frozen=True)
class Benchmark:
    name: str
    base: Call
    head: Call
    # The flag that is right, or None if nothing changed.
    expected: str | None = None
    # Known only where head repeats the same unit more often.
    true_speedup: float | None = None
    # False where any verdict may be right.
    is_known: bool = True
    # The file and the function that its profile should name first.
    cause: tuple[str, str] | None = None


def slowed(
    rng: Random, *, units: Sequence[str], count: int, changed: int, percent: int, seconds: float | None = None
) -> list[Benchmark]:
    """Calls of 100 units, or of about `seconds`, some of which do `percent` more work on head."""
    chosen = set(rng.sample(range(count), changed))
    benchmarks = []
    for index, unit in zip(range(count), itertools.cycle(units)):
        # A multiple of 100 makes any whole percentage exact.
        repeats = 100 if seconds is None else _repeats_lasting(seconds, unit, multiple_of=100)
        benchmarks.append(_more_work(f"{unit}-{index:02}", Call(unit, repeats), percent if index in chosen else 0))
    return benchmarks


def slow_set_ups(rng: Random) -> list[Benchmark]:
    """Calls of 20 ms after set-ups of 5 s. Two get 15% more work, and two get twice as much."""
    benchmarks = []
    for index, percent in enumerate(rng.sample((15, 15, 100, 100, 0, 0, 0, 0), 8)):
        unit = ("deflate", "interpret")[index % 2]
        call = Call(unit, _repeats_lasting(0.02, unit, multiple_of=100), set_up_repeats=_repeats_lasting(5, unit))
        benchmarks.append(_more_work(f"{unit}-{index}", call, percent))
    return benchmarks


def differing_processes(rng: Random) -> list[Benchmark]:
    """The set-ups are slow enough for verdicts from few pairs, which this case is a test of."""
    uneven = set(rng.sample(range(24), 3))
    benchmarks = []
    for index, unit in zip(range(24), itertools.cycle(("deflate", "interpret"))):
        call = Call(unit, 100, set_up_sleep_seconds=0.3, process_spread=0.05 if index in uneven else 0.0)
        benchmarks.append(_more_work(f"{unit}-{index:02}", call, 0))
    return benchmarks


def short_calls(rng: Random) -> list[Benchmark]:
    benchmarks = []
    for repeats in (8, 24, 80, 240, 800, 2400, 8000):
        for twin, percent in zip("ab", rng.sample((0, 25), 2)):
            benchmarks.append(_more_work(f"multiply-{repeats}-{twin}", Call("multiply", repeats), percent))
    return benchmarks


def added_sleep(_: Random) -> list[Benchmark]:
    def added(unit: str, duration: str) -> Benchmark:
        base = Call(unit, _repeats_lasting(DURATIONS[duration], unit))
        head = replace(base, shape="sleep", sleep_seconds=ADDED_SHARE * base.repeats * _unit_seconds(unit))
        return Benchmark(f"{unit}-{duration}", base, head, REGRESSION)

    short, long = [added(unit, "1ms") for unit in PYTHON_UNITS], added("deflate", "100ms")
    return [
        *short,
        long,
        _control("awake-1ms", short[0].base),
        _control("sleeps-1ms", short[0].head),
        _control("sleeps-100ms", long.head),
    ]


def rare_cost(rng: Random) -> list[Benchmark]:
    def added(shape: Shape, unit: str, duration: str) -> Benchmark:
        base = Call(unit, _repeats_lasting(DURATIONS[duration], unit), shape, seed=rng.getrandbits(32))
        head = replace(base, rare_repeats=round(ADDED_SHARE * RARE_PERIOD * base.repeats))
        return Benchmark(f"{shape}-{duration}", base, head, REGRESSION)

    periodic, random = added("periodic", "deflate", "1ms"), added("random", "interpret", "1ms")
    return [
        periodic,
        random,
        added("periodic", "interpret", "100ms"),
        added("random", "deflate", "100ms"),
        _control("even-1ms", periodic.base),
        _control("periodic-1ms", periodic.head),
        _control("random-1ms", random.head),
    ]


def thread_changes(_: Random) -> list[Benchmark]:
    def call(shape: Shape, duration: str, threads: int) -> Call:
        repeats = _repeats_lasting(DURATIONS[duration], "digest", multiple_of=2)
        return Call("digest", repeats, shape, threads=threads)

    shapes: tuple[Shape, ...] = ("pool", "spawn")
    benchmarks = []
    for duration, shape in itertools.product(("4ms", "100ms"), shapes):
        one, two = call(shape, duration, 1), call(shape, duration, 2)
        benchmarks.append(Benchmark(f"lost-{shape}-{duration}", two, one, REGRESSION))
        benchmarks.append(Benchmark(f"gained-{shape}-{duration}", one, two, IMPROVEMENT))
    return [
        *benchmarks,
        _control("pool-4ms", call("pool", "4ms", 2)),
        _control("spawn-4ms", call("spawn", "4ms", 2)),
        _control("pool-100ms", call("pool", "100ms", 2)),
    ]


def _more_work(name: str, base: Call, percent: int) -> Benchmark:
    head = replace(base, repeats=base.repeats * (100 + percent) // 100)
    return Benchmark(name, base, head, REGRESSION if percent else None, base.repeats / head.repeats)


def _control(name: str, call: Call) -> Benchmark:
    return Benchmark(f"control-{name}", call, call)


def _repeats_lasting(seconds: float, unit: str, multiple_of: int = 1) -> int:
    return multiple_of * max(1, round(seconds / _unit_seconds(unit) / multiple_of))


@functools.cache
def _unit_seconds(unit: str) -> float:
    """The median of several batches, on this machine."""
    batch, batches = 20, 15
    # Until it has freed a large block, as pytest has, glibc gives zlib's memory back after every call.
    bytearray(4 << 20)
    return sorted(timeit.repeat(UNITS[unit], number=batch, repeat=batches))[batches // 2] / batch
