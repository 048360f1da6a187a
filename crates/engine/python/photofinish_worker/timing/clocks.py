"""The real clocks, whatever a test does to `time`."""

from __future__ import annotations

import importlib.util
from importlib.machinery import BuiltinImporter
from select import select
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType


def _own_time_module() -> ModuleType:
    """Loads a second copy of `time`, since a plugin that was loaded before this one may have patched the first.

    freezegun replaces the first copy's functions in every module that holds one. It does not know these.
    """
    spec = BuiltinImporter.find_spec("time")
    if spec is None:
        return importlib.import_module("time")
    module = importlib.util.module_from_spec(spec)
    BuiltinImporter.exec_module(module)
    return module


_time = _own_time_module()
wall_ns: Callable[[], int] = _time.perf_counter_ns
process_ns: Callable[[], int] = _time.process_time_ns
thread_ns: Callable[[], int] = _time.thread_time_ns
clock_ns: Callable[[int], int] = _time.clock_gettime_ns


def stands_still() -> bool:
    """Whether the clock is frozen below Python, as by libfaketime. The wait outlasts a tick of any real clock."""
    before = wall_ns()
    select([], [], [], 0.02)
    return wall_ns() == before
