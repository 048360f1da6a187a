"""Takes the place of the plugins that would time, time out or repeat a test themselves.

A project's `addopts` and conftests go on seeing pytest-benchmark and pytest-codspeed, installed or not.
"""

from __future__ import annotations

import argparse
import inspect
import time
from contextlib import suppress
from types import ModuleType, SimpleNamespace
from typing import Any

import pytest

# The modules of the replaced plugins, and the marker that each owns.
MARKERS = {
    "pytest_benchmark.plugin": "benchmark",
    "pytest_codspeed.plugin": "codspeed_benchmark",
    "pytest_timeout": "timeout",
    "pytest_rerunfailures": "flaky",
}
# Forced options: no xdist, no stop at the first failure, and pytest-benchmark's flags as under `--benchmark-only`.
OVERRIDES: dict[str, object] = {
    "numprocesses": 0,
    "dist": "no",
    "distload": False,
    "tx": [],
    "maxfail": 0,
    "benchmark_skip": False,
    "benchmark_disable": False,
    "benchmark_enable": True,
    "benchmark_only": True,
}
# pytest-benchmark's settings for one benchmark, with their defaults.
SETTINGS: dict[str, Any] = {
    "disable_gc": False,
    "timer": time.perf_counter,
    "min_rounds": 5,
    "min_time": 0.000005,
    "max_time": 1.0,
    "calibration_precision": 10,
    "warmup": False,
    "warmup_iterations": 100_000,
}
# The flags of pytest-benchmark and pytest-codspeed, grouped by the arguments that they take.
FLAGS: list[tuple[dict[str, Any], str]] = [
    (
        {"action": "store_true"},
        "benchmark-autosave benchmark-disable benchmark-disable-gc benchmark-enable benchmark-only benchmark-quiet "
        "benchmark-save-data benchmark-skip benchmark-verbose codspeed",
    ),
    (
        {"type": int},
        "benchmark-calibration-precision benchmark-cprofile-top benchmark-min-rounds benchmark-warmup-iterations "
        "codspeed-max-rounds",
    ),
    (
        {"type": float},
        "benchmark-confidence benchmark-max-time benchmark-min-time benchmark-precision codspeed-max-time "
        "codspeed-warmup-time",
    ),
    (
        {},
        "benchmark-columns benchmark-cprofile benchmark-cprofile-loops benchmark-group-by benchmark-json "
        "benchmark-name benchmark-save benchmark-sort benchmark-storage benchmark-time-unit benchmark-timer "
        "codspeed-mode",
    ),
    (
        {"nargs": "?", "const": True},
        "benchmark-compare benchmark-cprofile-dump benchmark-histogram benchmark-netrc benchmark-warmup",
    ),
    ({"nargs": "+"}, "benchmark-compare-fail"),
]


class State(SimpleNamespace):
    """A namespace that can be registered as a plugin. pytest keeps plugins in a set, so it needs a hash."""

    __hash__ = object.__hash__  # type: ignore[assignment]
    __eq__ = object.__eq__


SESSION = pytest.StashKey[State]()


class StandIn:
    """Keeps a replaced plugin's name and attributes, but not its hooks or fixtures, which pytest finds with `dir`."""

    def __init__(self, module: ModuleType | None = None) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(self._module, name)


class Hooks:
    """Declares pytest-benchmark's hooks, since pytest refuses a conftest with an unknown hook. None is ever called."""

    def pytest_benchmark_scale_unit(
        self, config: Any, unit: Any, benchmarks: Any, best: Any, worst: Any, sort: Any
    ) -> None: ...
    def pytest_benchmark_generate_machine_info(self, config: Any) -> None: ...
    def pytest_benchmark_update_machine_info(self, config: Any, machine_info: Any) -> None: ...
    def pytest_benchmark_generate_commit_info(self, config: Any) -> None: ...
    def pytest_benchmark_update_commit_info(self, config: Any, commit_info: Any) -> None: ...
    def pytest_benchmark_group_stats(self, config: Any, benchmarks: Any, group_by: Any) -> None: ...
    def pytest_benchmark_generate_json(
        self, config: Any, benchmarks: Any, include_data: Any, machine_info: Any, commit_info: Any
    ) -> None: ...
    def pytest_benchmark_update_json(self, config: Any, benchmarks: Any, output_json: Any) -> None: ...
    def pytest_benchmark_compare_machine_info(
        self, config: Any, benchmarksession: Any, machine_info: Any, compared_benchmark: Any
    ) -> None: ...


def add_missing_flags(config: pytest.Config, parser: pytest.Parser) -> None:
    """Adds the flags of plugins that are not installed. Call it after the first conftests, which may add some too."""
    # pytest has no public list of its flags, and before version 9 it finds a clash only once it is too late.
    groups = [*getattr(parser, "_groups", ()), getattr(parser, "_anonymous", None)]
    known = {flag for group in groups for option in getattr(group, "options", ()) for flag in option.names()}
    ours = parser.getgroup("photofinish")
    for shape, flags in FLAGS:
        for flag in flags.split():
            name = flag.replace("-", "_")
            if f"--{flag}" not in known and not hasattr(config.option, name):
                default = SETTINGS.get(name.removeprefix("benchmark_"), False if "action" in shape else None)
                with suppress(argparse.ArgumentError):
                    ours.addoption(f"--{flag}", default=default, help=argparse.SUPPRESS, **shape)


def replace(config: pytest.Config) -> None:
    """Swaps the plugins for stand-ins. Call it once the options are parsed, since `addopts` may use their flags."""
    manager = config.pluginmanager
    removed = set()
    for name, plugin in manager.list_name_plugin():
        if inspect.ismodule(plugin) and plugin.__name__ in MARKERS:
            manager.unregister(plugin)
            manager.register(StandIn(plugin), name)
            removed.add(plugin.__name__)
    for marker in MARKERS.values():
        config.addinivalue_line("markers", f"{marker}: handled by Photofinish")
    for option, value in OVERRIDES.items():
        if hasattr(config.option, option):
            setattr(config.option, option, value)
    if not getattr(getattr(manager.hook, "pytest_benchmark_update_json", None), "spec", None):
        manager.add_hookspecs(Hooks)

    has_codspeed_alone = "pytest_codspeed.plugin" in removed and "pytest_benchmark.plugin" not in removed
    own = config.stash[SESSION] = _session(config)
    own.follows_codspeed = has_codspeed_alone or bool(config.getoption("codspeed", False))
    config._benchmarksession = own  # type: ignore[attr-defined]
    codspeed = State(is_codspeed_enabled=own.follows_codspeed, disabled_plugins=())
    by_name = {"benchmark": StandIn(), "codspeed": StandIn(), "pytest-benchmark": own, "codspeed_plugin": codspeed}
    for name, stand_in in by_name.items():
        if not manager.has_plugin(name):
            manager.register(stand_in, name)


def session(config: pytest.Config) -> State:
    return config.stash[SESSION]


def codspeed_would_run(config: pytest.Config) -> bool:
    """Whether, without Photofinish, the suite would get pytest-codspeed's fixture. The two fixtures differ slightly."""
    return bool(session(config).follows_codspeed)


def _session(config: pytest.Config) -> State:
    """What conftests read of pytest-benchmark's `config._benchmarksession`."""
    options = {name: config.getoption(f"benchmark_{name}", default) for name, default in SETTINGS.items()}
    return State(
        config=config,
        options={**options, "timer": SETTINGS["timer"]},
        benchmarks=[],
        performance_regressions=[],
        groups=None,
        compared_mapping=None,
        disabled=False,
        skip=False,
        only=True,
        verbose=False,
        quiet=False,
        **{name: config.getoption(f"benchmark_{name}", None) for name in ("save", "autosave", "json", "compare")},
    )
