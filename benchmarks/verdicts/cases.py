"""The cases, and what each requires."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import Literal

from . import edit_loop, planted, workloads, zarr
from .workloads import CPP_UNITS, NATIVE_UNITS, PYTHON_UNITS, Benchmark, slowed

HarnessName = Literal["pytest", "asv", "native", "criterion", "divan", "google-benchmark"]


@dataclass(frozen=True)
class Required:
    """What is left out is reported, and not judged."""

    found_percent: int | None = None
    found_percent_aim: int | None = None
    false_flags: int | None = None
    flagged_runs: int | None = None
    inconclusive_percent: int | None = None
    # The longest that a run may take, as a share of the rival's.
    share_of_rivals_time: float | None = None
    # The longest that a run may take, set-up included, as a multiple of the floor.
    floors: float | None = None
    floor: str = "one side's suite once, with one call of each benchmark"
    # If it is set, the budget is what `floors` allows.
    decided_percent: int | None = None
    # How often the slowed function is first in its row's profile. If it is set, it must always be in the first three.
    named_first_percent: int | None = None
    # Every row must be measured in lockstep, and none in rounds.
    lockstep: bool = False


@dataclass(frozen=True)
class Case:
    name: str
    summary: str
    workload: Callable[[Random], list[Benchmark]] | zarr.Change | edit_loop.Project | planted.Library
    threshold_percent: float
    runs: int
    required: Required
    budget: str | None = None
    harness: HarnessName = "pytest"
    loaded: bool = True
    has_rival: bool = False
    # The report also gives each tool's time without its builds.
    reports_builds: bool = False
    # Its benchmarks differ in kind, so the report lists each.
    itemised: bool = False
    # Its true speedups are exact, so its intervals can be checked.
    counts_for_coverage: bool = False
    # Its code is identical, and proving that would leave the statistics untested.
    measures_unreached: bool = False


EACH_FLAGGED = Required(found_percent=100, false_flags=0)
PROVED = Required(false_flags=0, inconclusive_percent=0, floors=1.3)

COVERAGE_PERCENT = 88
COVERAGE_ROWS = 300


def _compiled(harness: HarnessName, units: Sequence[str]) -> Case:
    return Case(
        harness,
        f"30 {harness} benchmarks of about 1 ms, 15 of them 3% slower; a run includes building both sides",
        partial(slowed, units=units, count=30, changed=15, percent=3),
        threshold_percent=2,
        runs=3,
        required=Required(found_percent=95, false_flags=0, share_of_rivals_time=1, lockstep=True),
        harness=harness,
        has_rival=True,
        reports_builds=True,
    )


CASES = (
    Case(
        "identical",
        "30 benchmarks of about 1 ms, none changed",
        partial(slowed, units=PYTHON_UNITS, count=30, changed=0, percent=0),
        threshold_percent=2,
        runs=20,
        required=Required(flagged_runs=1, inconclusive_percent=5),
        counts_for_coverage=True,
        measures_unreached=True,
    ),
    Case(
        "processes",
        "24 benchmarks with slow set-ups, none changed; in 3, processes differ by 5%",
        workloads.differing_processes,
        threshold_percent=5,
        runs=20,
        required=Required(flagged_runs=0),
        counts_for_coverage=True,
        measures_unreached=True,
    ),
    Case(
        "slow-set-ups",
        "8 calls of 20 ms after set-ups of 5 s; 2 are 15% slower, and 2 twice as slow",
        workloads.slow_set_ups,
        threshold_percent=5,
        runs=3,
        required=Required(found_percent=100, false_flags=0, inconclusive_percent=0, floors=2),
        itemised=True,
    ),
    Case(
        "three-percent",
        "30 benchmarks of about 1 ms, 15 of them 3% slower",
        partial(slowed, units=PYTHON_UNITS, count=30, changed=15, percent=3),
        threshold_percent=2,
        runs=3,
        required=Required(found_percent=90, share_of_rivals_time=1),
        has_rival=True,
        counts_for_coverage=True,
    ),
    Case(
        "one-percent",
        "30 benchmarks of about 1 ms, 10 of them 1% slower",
        partial(slowed, units=PYTHON_UNITS, count=30, changed=10, percent=1),
        threshold_percent=0.5,
        runs=5,
        required=Required(false_flags=1, found_percent_aim=90),
        budget="5m",
        counts_for_coverage=True,
    ),
    Case(
        "long-calls",
        "10 benchmarks of about 300 ms, 5 of them 10% slower",
        partial(slowed, units=PYTHON_UNITS, count=10, changed=5, percent=10, seconds=0.3),
        threshold_percent=5,
        runs=2,
        required=Required(found_percent=90, false_flags=0),
    ),
    Case(
        "sleep",
        "A sleep adds 20% to calls of 1 ms and 100 ms",
        workloads.added_sleep,
        threshold_percent=5,
        runs=1,
        required=EACH_FLAGGED,
        itemised=True,
    ),
    Case(
        "rare-cost",
        "A cost on one call in ten adds 20% to the mean",
        workloads.rare_cost,
        threshold_percent=5,
        runs=1,
        required=EACH_FLAGGED,
        itemised=True,
    ),
    Case(
        "threads",
        "A second thread is lost or gained, which needs two cores",
        workloads.thread_changes,
        threshold_percent=5,
        runs=1,
        required=EACH_FLAGGED,
        loaded=False,
        itemised=True,
    ),
    Case(
        "short-calls",
        "14 native calls of about 10 ns to 10 µs, half with 25% more work",
        workloads.short_calls,
        threshold_percent=5,
        runs=1,
        required=Required(),
        harness="native",
        itemised=True,
    ),
    Case(
        "native",
        "30 native benchmarks of about 1 ms, 15 of them 3% slower",
        partial(slowed, units=NATIVE_UNITS, count=30, changed=15, percent=3),
        threshold_percent=2,
        runs=3,
        required=Required(),
        harness="native",
        counts_for_coverage=True,
    ),
    _compiled("criterion", NATIVE_UNITS),
    _compiled("divan", NATIVE_UNITS),
    _compiled("google-benchmark", CPP_UNITS),
    Case(
        "asv",
        "30 asv cases of about 1 ms, 10 of them 10% slower; a run includes installing both sides",
        partial(slowed, units=PYTHON_UNITS, count=30, changed=10, percent=10),
        threshold_percent=5,
        runs=3,
        required=Required(found_percent=100, false_flags=0, share_of_rivals_time=0.5),
        harness="asv",
        has_rival=True,
    ),
    Case(
        "profiles",
        "20 algorithms of networkx, each 10% to 100% slower in one function that its profile must name",
        planted.Library.NETWORKX,
        threshold_percent=5,
        runs=3,
        required=Required(named_first_percent=90),
    ),
    Case(
        "edit-loop",
        "One benchmark of attrs, compared for the second time after an edit",
        edit_loop.Project.ATTRS,
        threshold_percent=5,
        runs=1,
        required=Required(floors=0.25, floor="the same command with --released, or else with --no-cache"),
    ),
    *(
        Case(
            name, f"zarr-python's whole suite; head {change.value}", change, 5, runs=1, required=required, loaded=False
        )
        for name, change, required in (
            (
                "zarr",
                zarr.Change.VECTORISES,
                Required(found_percent=100, false_flags=0, floors=2.5, decided_percent=90),
            ),
            ("zarr-commit", zarr.Change.REAL_COMMIT, Required(floors=2.5, decided_percent=90)),
            ("zarr-docs", zarr.Change.EDITS_DOCS, PROVED),
            ("zarr-idle", zarr.Change.EDITS_IDLE_FUNCTION, PROVED),
        )
    ),
)
