"""Runs a case: a fresh repository for each run, compared by each tool beside the load."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from . import commands, edit_loop, planted, repository, zarr
from .cases import Case
from .compiled import projects
from .compiled.rivals import Criterion, Divan, GoogleBenchmark
from .load import background_load
from .scoring import Run
from .tools import AsvContinuous, Photofinish, PytestBenchmark, Tool
from .workloads import Benchmark

# A rival builds and runs each side, and the load must outlast all four commands.
LOAD_LIMIT_SECONDS = 4 * commands.LIMIT_SECONDS + 60
_ZARR_FLOORS: dict[str, float] = {}


@dataclass(frozen=True)
class Settings:
    photofinish: Path
    runs: int | None
    rival_runs: int
    load: bool
    seed: int
    compare_flags: Sequence[str]
    released: Path | None
    zarr_commit: zarr.Commit | None

    @property
    def native_program(self) -> Path:
        return self.photofinish.with_name("verdict-workload")

    def programs_for(self, case: Case) -> Iterator[Path]:
        yield self.photofinish
        if case.harness == "native":
            yield self.native_program

    def flags_for(self, case: Case) -> list[str]:
        budget = ["--budget", case.budget] if case.budget and not _has_budget(self.compare_flags) else []
        unreached = ["--measure-unreached"] if case.measures_unreached else []
        # The other cases time the way to a verdict. The edit loop has no flagged row, and may run a release.
        keeps_default = isinstance(case.workload, (planted.Library, edit_loop.Project))
        return [*budget, *unreached, *([] if keeps_default else ["--no-profile"]), *self.compare_flags]

    def loads(self, case: Case) -> bool:
        return self.load and case.loaded


def run_case(case: Case, settings: Settings) -> Iterator[Run]:
    turns: list[tuple[Tool, int]] = [
        (Photofinish(settings.photofinish, settings.flags_for(case)), settings.runs or case.runs)
    ]
    if case.has_rival:
        rivals: dict[str, Tool] = {
            "pytest": PytestBenchmark(),
            "asv": AsvContinuous(),
            "criterion": Criterion(),
            "divan": Divan(),
            "google-benchmark": GoogleBenchmark(),
        }
        turns.append((rivals[case.harness], settings.rival_runs))
    # The tools alternate, so that a slow spell of the machine is not one tool's alone.
    for number in range(1, max(runs for _, runs in turns) + 1):
        for tool, runs in turns:
            if number <= runs:
                yield _run_once(case, settings, tool, number)


def _run_once(case: Case, settings: Settings, tool: Tool, number: int) -> Run:
    # The tool is not in the seed, so each meets the same changes and the same bursts.
    seed = f"{settings.seed}/{case.name}/{number}"
    with tempfile.TemporaryDirectory(prefix="verdicts-") as directory:
        scratch = Path(directory)
        root, benchmarks = scratch / "repository", list[Benchmark]()
        load = background_load(seed, LOAD_LIMIT_SECONDS) if settings.loads(case) else nullcontext()
        try:
            if isinstance(case.workload, edit_loop.Project):
                ours, benchmarks = Photofinish(settings.photofinish, settings.flags_for(case)), edit_loop.BENCHMARKS
                with load:
                    second, seconds = edit_loop.measure(ours, settings.released, scratch, case.threshold_percent)
                return Run(case.name, tool.name, number, benchmarks, second, floor_seconds=seconds)
            benchmarks, floor = _prepare(case.workload, case.harness, settings, Random(seed), scratch)
            with load:
                floor_seconds = _floor_seconds(case, floor) if case.required.floors else None
                if floor_seconds and case.required.floors and case.required.decided_percent:
                    tool = _within(tool, case.required.floors * floor_seconds - 2 * floor.set_up_seconds)
                comparison = tool.compare(root, scratch, case.threshold_percent)
        except (commands.ToolError, OSError) as error:
            return Run(case.name, tool.name, number, benchmarks, None, str(error))
    return Run(case.name, tool.name, number, benchmarks, comparison, floor_seconds=floor_seconds)


@dataclass(frozen=True)
class Floor:
    """Head's suite, run once by pytest-benchmark with one call of each benchmark."""

    checkout: Path
    pytest: Sequence[str]
    set_up_seconds: float = 0.0

    def seconds(self) -> float:
        return commands.run([*self.pytest, "--benchmark-disable"], self.checkout).seconds


def _floor_seconds(case: Case, floor: Floor) -> float:
    """The cases on zarr's release share their floor, since it takes minutes."""
    if not isinstance(case.workload, zarr.Change) or case.workload is zarr.Change.REAL_COMMIT:
        return floor.seconds()
    if zarr.VERSION not in _ZARR_FLOORS:
        _ZARR_FLOORS[zarr.VERSION] = floor.seconds()
    return _ZARR_FLOORS[zarr.VERSION]


def _prepare(
    workload: Callable[[Random], list[Benchmark]] | zarr.Change | planted.Library,
    harness: str,
    settings: Settings,
    rng: Random,
    scratch: Path,
) -> tuple[list[Benchmark], Floor]:
    """Makes the repository, and a checkout of head for the floor."""
    root, checkout = scratch / "repository", scratch / "floor"
    if isinstance(workload, zarr.Change):
        if workload is zarr.Change.REAL_COMMIT and settings.zarr_commit:
            zarr.create_from(root, settings.zarr_commit)
        else:
            zarr.create(root, workload)
        repository.git(root, "clone", ".", str(checkout))
        set_up = commands.run(["sh", "-c", zarr.SETUP], checkout)
        return zarr.benchmarks(checkout, workload), Floor(checkout, zarr.PYTEST, set_up.seconds)
    if isinstance(workload, planted.Library):
        return planted.create(root, rng.random()), Floor(root, repository.PYTEST)
    benchmarks = workload(rng)
    harnesses: dict[str, repository.Harness] = {
        "pytest": repository.Pytest(),
        "asv": repository.Asv(settings.photofinish),
        "native": repository.Native(settings.native_program),
        "criterion": projects.CRITERION,
        "divan": projects.DIVAN,
        "google-benchmark": projects.Cpp(),
    }
    repository.create(root, harnesses[harness], benchmarks)
    repository.git(root, "clone", ".", str(checkout))
    return benchmarks, Floor(checkout, repository.PYTEST)


def _within(tool: Tool, seconds: float) -> Tool:
    """Gives Photofinish a budget, unless the user has."""
    if not isinstance(tool, Photofinish) or _has_budget(tool.flags):
        return tool
    return replace(tool, flags=["--budget", f"{seconds:.0f}s", *tool.flags])


def _has_budget(flags: Sequence[str]) -> bool:
    return any(flag.partition("=")[0] == "--budget" for flag in flags)
