"""Times a batch of calls."""

from __future__ import annotations

import gc
import threading
from contextlib import contextmanager
from functools import partial
from itertools import repeat
from typing import TYPE_CHECKING, Any

from ..profiling.sampler import Sampler
from . import clocks, cuda, jax, lazy, scheduling
from .clocks import process_ns, thread_ns, wall_ns

if TYPE_CHECKING:
    from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence

    from .turns import Turns


class Refused(BaseException):
    """The calls cannot be timed. It is no `Exception`, so that the benchmark's own handlers let it pass."""


class Stopwatch:
    """Reads the clocks inline around each loop, since a pedantic batch can be one very short call."""

    _watch: scheduling.Watch

    def __init__(self, turns: Turns) -> None:
        self.disable_gc = False
        # A profile keeps only the stacks that are found while this is set.
        self.is_timing = False
        self._turns = turns
        # Why the timing was rejected. It is kept here, since the test may catch the exception.
        self.refusal: str | None = None
        self._uses_threads = True
        self._may_use_gpu = True
        # JAX's copies overlap, so in a batch each call is waited for, and not the last alone.
        self._returns_jax_arrays = False

    def time(
        self, target: Callable[..., Any], args: Sequence[Any], kwargs: Mapping[str, Any], batch: int
    ) -> tuple[Any, dict[str, Any]]:
        if self._returns_jax_arrays and batch > 1:
            target = jax.waiting(target)
        calls, result = repeat(None, batch), None
        with self._quiet(target) as wait_for_gpu:
            self.is_timing = True
            began = process_ns(), thread_ns(), wall_ns()
            for _ in calls:
                result = target(*args, **kwargs)
            if wait_for_gpu:
                wait_for_gpu()
            ended = wall_ns(), thread_ns(), process_ns()
            return result, self._sample(result, began, ended, wait_for_gpu is not None)

    def time_each(
        self, target: Callable[..., Any], args: Sequence[Any], batch: int, prepare: Callable[[], None]
    ) -> dict[str, Any]:
        """Sums the times of calls that each follow an untimed `prepare`."""
        if self._returns_jax_arrays:
            target = jax.waiting(target)
        wall = own_cpu = 0
        with self._quiet(target) as wait_for_gpu:
            of_other_threads = process_ns() - thread_ns()
            for _ in repeat(None, batch):
                result = None
                prepare()
                if wait_for_gpu:
                    wait_for_gpu()
                self.is_timing = True
                own_cpu -= thread_ns()
                started = wall_ns()
                result = target(*args)
                if wait_for_gpu:
                    wait_for_gpu()
                stopped = wall_ns()
                own_cpu += thread_ns()
                self.is_timing = False
                wall += stopped - started
            ended = stopped, thread_ns(), process_ns()
            cpu = own_cpu + max(ended[2] - ended[1] - of_other_threads, 0)
            # The sums are given as one span that ends with the last call.
            began = ended[2] - cpu, ended[1] - own_cpu, stopped - wall
            sample = self._sample(result, began, ended, wait_for_gpu is not None)
        if scheduled := sample.get("scheduling"):
            # Some of the waits fell between the calls. Taking those out could hide a call's sleep.
            scheduled["wait_ns"] = 0 if scheduled["sleeps"] else min(scheduled["wait_ns"], max(wall - own_cpu, 0))
        return sample

    async def time_awaited(
        self, target: Callable[..., Awaitable[Any]], args: Sequence[Any], kwargs: Mapping[str, Any], batch: int
    ) -> dict[str, Any]:
        if self._returns_jax_arrays and batch > 1:
            target = jax.waiting_when_awaited(target)
        calls, result = repeat(None, batch), None
        with self._quiet(target) as wait_for_gpu:
            self.is_timing = True
            began = process_ns(), thread_ns(), wall_ns()
            for _ in calls:
                result = await target(*args, **kwargs)
            if wait_for_gpu:
                wait_for_gpu()
            ended = wall_ns(), thread_ns(), process_ns()
            return self._sample(result, began, ended, wait_for_gpu is not None)

    @contextmanager
    def _quiet(self, target: object) -> Iterator[Callable[[], None] | None]:
        """Ends earlier GPU work and pauses the collector. Gives the function that waits for the GPU, if one is used."""
        pause_gc = self.disable_gc and gc.isenabled()
        if pause_gc:
            gc.disable()
        sampler = Sampler(partial(getattr, self, "is_timing"), target) if self._turns.asks_to("profile") else None
        try:
            # Looking for the driver is slow, so it is skipped if the last sample ended with no GPU in use.
            wait_for_gpu = cuda.synchroniser() if self._may_use_gpu else None
            if wait_for_gpu:
                wait_for_gpu()
            self._watch = scheduling.Watch(self._uses_threads)
            yield wait_for_gpu
        finally:
            if sampler:
                self._turns.add_to_answer(profile=sampler.finish())
            if pause_gc:
                gc.enable()

    def _sample(
        self, result: object, began: tuple[int, int, int], ended: tuple[int, int, int], uses_gpu: bool
    ) -> dict[str, Any]:
        """The wall clock is read innermost, so `began` ends with it and `ended` starts with it."""
        # This follows the clocks, so that a single call which does its own waiting pays nothing for it.
        arrays = jax.arrays_in(result)
        if jax.wait_for(arrays):
            ended = wall_ns(), thread_ns(), process_ns()
        self.is_timing = False
        self._returns_jax_arrays = bool(arrays)
        started = began[2]
        wall, thread_cpu, cpu = ended[0] - started, ended[1] - began[1], ended[2] - began[0]
        # This check comes before any I/O, which would let another thread finish a pending future.
        self.refusal = lazy.unfinished_work_error(result)
        scheduled = self._watch.end()
        # These calls may have been the process's first use of a GPU.
        if not uses_gpu and (wait_for_gpu := cuda.synchroniser()):
            wait_for_gpu()
            wall, uses_gpu = wall_ns() - started, True
        if wall == 0 and clocks.stands_still():
            self.refusal = "the system's clock is frozen, as by libfaketime: let the monotonic clock run in benchmarks"
        if self.refusal:
            lazy.discard(result)
            raise Refused(self.refusal)
        self._may_use_gpu = uses_gpu
        self._uses_threads = thread_cpu < 0.95 * cpu
        if self._watch.saw_a_child_end():
            return {"wall_ns": wall}
        sample: dict[str, Any] = {"wall_ns": wall, "cpu_ns": cpu, "scheduling": None if uses_gpu else scheduled}
        if threading.current_thread() is threading.main_thread():
            sample["thread_cpu_ns"] = thread_cpu
        return sample
