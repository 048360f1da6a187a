"""The `benchmark` fixture: the interface of pytest-benchmark, with the engine calling the turns."""

from __future__ import annotations

import gc
import sys
import threading
from itertools import repeat

# Bound now, so that a test which patches `time` does not patch our clocks.
from time import perf_counter_ns, process_time_ns, thread_time_ns
from typing import TYPE_CHECKING, Any

from . import cuda, memory, scheduling
from .stats import Stats

if TYPE_CHECKING:
    from collections.abc import Callable, Mapping, Sequence

    import pytest

    from .channel import Channel

    Arguments = tuple[Sequence[Any], Mapping[str, Any]]


class Benchmark:
    enabled = True
    disabled = False

    def __init__(self, item: pytest.Item, channel: Channel) -> None:
        marker = item.get_closest_marker("benchmark") or item.get_closest_marker("codspeed_benchmark")
        options = marker.kwargs if marker else {}
        callspec = getattr(item, "callspec", None)
        self.name = item.name
        self.fullname = item.nodeid
        self.param = callspec.id if callspec else None
        self.params = callspec.params if callspec else None
        self.group = options.get("group")
        self.extra_info: dict[str, Any] = {}
        self.stats: Stats | None = None
        self.was_called = False
        self.was_timed = False
        self._channel = channel
        self._uses_threads = True
        self._may_use_gpu = True
        self._disable_gc = options.get("disable_gc", item.config.getoption("benchmark_disable_gc", False))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """Passes for pytest-benchmark's own class, which helpers and run-time type checkers ask for."""
        theirs: type = getattr(sys.modules.get("pytest_benchmark.fixture"), "BenchmarkFixture", Benchmark)
        return theirs

    def __call__(self, function_to_benchmark: Callable[..., Any] | None = None, /, *args: Any, **kwargs: Any) -> Any:
        if function_to_benchmark is None:
            # The two plugins' names for it.
            function_to_benchmark = kwargs.pop("function_to_benchmark", None) or kwargs.pop("target")
        return self._serve(function_to_benchmark, lambda: (args, kwargs), None, {})

    def pedantic(
        self,
        target: Callable[..., Any],
        args: Sequence[Any] = (),
        kwargs: Mapping[str, Any] | None = None,
        setup: Callable[[], Arguments | None] | None = None,
        teardown: Callable[..., object] | None = None,
        rounds: int = 1,
        warmup_rounds: int = 0,
        iterations: int = 1,
    ) -> Any:
        if iterations < 1 or rounds < 1 or warmup_rounds < 0:
            raise ValueError("`iterations` and `rounds` must be positive, and `warmup_rounds` not negative")
        if setup and iterations > 1:
            raise ValueError("`setup` runs before each call, so `iterations` must be 1")

        def prepare() -> Arguments:
            made = setup() if setup else None
            if made and (args or kwargs):
                raise TypeError("`setup` returns the arguments, so `args` and `kwargs` must be empty")
            return made or (args, kwargs or {})

        limits = {"max_batch": iterations}
        if not setup:
            # With nothing to restore its state, the target may bear no more calls than were asked for.
            limits["max_samples"] = rounds + warmup_rounds
        return self._serve(target, prepare, teardown, limits)

    def _serve(
        self,
        target: Callable[..., Any],
        prepare: Callable[[], Arguments],
        teardown: Callable[..., object] | None,
        limits: Mapping[str, int],
    ) -> Any:
        if self.was_called:
            raise RuntimeError("the benchmark fixture can be used once in a test")
        self.was_called = True
        seconds: list[float] = []
        result, batch = None, 1
        self._channel.send("ready", **limits)
        while (request := self._channel.receive())["type"] in ("sample", "trim"):
            result = None  # Freed here, outside the timing.
            if request["type"] == "trim":
                memory.trim()
                self._channel.send("trimmed")
                continue
            args, kwargs = prepare()
            batch = request["batch"]
            result, sample = self._time(target, args, kwargs, batch)
            if teardown:
                teardown(*args, **kwargs)
            del args, kwargs
            seconds.append(sample["wall_ns"] / batch / 1e9)
            self._channel.send("sample", **sample)
        self.stats = Stats(seconds, batch)
        self.was_timed = True
        return result

    def _time(
        self, target: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], batch: int
    ) -> tuple[Any, dict[str, Any]]:
        pause_gc = self._disable_gc and gc.isenabled()
        if pause_gc:
            gc.disable()
        calls, result = repeat(None, batch), None
        try:
            # Looking for the driver is slow, and the end of the last sample has just done so.
            wait_for_gpu = cuda.synchroniser() if self._may_use_gpu else None
            if wait_for_gpu:
                wait_for_gpu()
            watch = scheduling.Watch(self._uses_threads)
            cpu, thread_cpu = process_time_ns(), thread_time_ns()
            started = perf_counter_ns()
            for _ in calls:
                result = target(*args, **kwargs)
            if wait_for_gpu:
                wait_for_gpu()
            wall = perf_counter_ns() - started
            thread_cpu, cpu = thread_time_ns() - thread_cpu, process_time_ns() - cpu
            scheduled = watch.end()
            # These calls may have been the process's first use of a GPU.
            if not wait_for_gpu and (wait_for_gpu := cuda.synchroniser()):
                wait_for_gpu()
                wall = perf_counter_ns() - started
        finally:
            if pause_gc:
                gc.enable()
        self._may_use_gpu = wait_for_gpu is not None
        self._uses_threads = thread_cpu < 0.95 * cpu
        if watch.saw_a_child_end():
            return result, {"wall_ns": wall}
        sample: dict[str, Any] = {"wall_ns": wall, "cpu_ns": cpu, "scheduling": None if wait_for_gpu else scheduled}
        if threading.current_thread() is threading.main_thread():
            sample["thread_cpu_ns"] = thread_cpu
        return result, sample
