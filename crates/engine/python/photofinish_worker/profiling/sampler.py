"""A thread that looks at the other threads' stacks at random moments, and weighs what it finds in wall time."""

from __future__ import annotations

import os
import struct
import sys
from _thread import allocate_lock, get_ident, start_new_thread
from collections import defaultdict
from contextlib import suppress
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from ..timing.clocks import wall_ns
from . import stacks
from .threads import Threads

if TYPE_CHECKING:
    from collections.abc import Callable

MEAN_PAUSE_NS = 500_000
PAUSES = Random()
# A thread that wants the interpreter's lock asks for it only after this many seconds. If that is long, it nearly always
# gets the lock where the code gives it up anyway, and finds only those places.
SWITCH_INTERVAL = 10e-6
PR_SET_TIMERSLACK = 29
SYS_SCHED_SETATTR = {"x86_64": 314, "aarch64": 274}
SHORTEST_TIME_SLICE_NS = 100_000


class Sampler:
    """Samples from its creation until `finish`. Create it in the thread that makes the timed calls."""

    def __init__(self, is_timing: Callable[[], bool], target: object) -> None:
        """`is_timing` must run no Python code, so that it is read at the same moment as the stacks."""
        self._is_timing = is_timing
        self._target = target
        self._harness = stacks.callers()
        self._weights: dict[stacks.Stack, float] = defaultdict(float)
        self._threads = Threads(stacks.read_after([], self._harness)[1])
        self._usual_interval = sys.getswitchinterval()
        self._started, self._stop, self._ended = locks = allocate_lock(), allocate_lock(), allocate_lock()
        for lock in locks:
            lock.acquire()
        sys.setswitchinterval(SWITCH_INTERVAL)
        start_new_thread(self._run, ())
        self._started.acquire()

    def finish(self) -> dict[str, Any]:
        """Returns the `profile` of the worker protocol."""
        self._stop.release()
        self._ended.acquire()
        sys.setswitchinterval(self._usual_interval)
        # These frames would keep the calls' results alive.
        self._harness.clear()
        return {"interval_ns": MEAN_PAUSE_NS, **stacks.describe(self._weights, self._target)}

    def _run(self) -> None:
        try:
            # It only sharpens the samples, and may meet a test's mocks or a Python without ctypes.
            with suppress(Exception):
                _wake_punctually()
            self._started.release()
            # Pauses with no memory cannot fall into step with the calls, and make the weights unbiased.
            while self._sample_after(PAUSES.expovariate(1 / MEAN_PAUSE_NS)):
                pass
        finally:
            self._ended.release()

    def _sample_after(self, pause: float) -> bool:
        """Returns false once it is to stop."""
        wait = partial(self._stop.acquire, timeout=pause / 1e9)
        calls: list[Callable[[], Any]] = [wall_ns, wait, wall_ns, self._is_timing]
        (before, must_stop, now, was_timing), found = stacks.read_after(calls, self._harness)
        del found[get_ident()]
        used = self._threads.cpu_used()
        if was_timing:
            # C code that keeps the lock delays a sample until it returns, so the delay is its time. A wait for a core
            # is nobody's, so the delay counts only as far as threads have run.
            delay = max(min(now - before, sum(used.values())) - pause, 0)
            shares = self._threads.shares(found, used, now - before)
            for stack, share in shares:
                self._weights[stack] += (MEAN_PAUSE_NS + delay) * share / sum(share for _, share in shares)
        return not must_stop


def _wake_punctually() -> None:
    """Asks the kernel not to delay this thread, which would then find mostly the places where the others wait."""
    import ctypes

    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(1))
    # From Linux 6.12 on, a thread with a short time slice takes a busy core as soon as it wakes.
    attributes = struct.pack("IIQiIQQQ", 48, 0, 0, os.nice(0), 0, SHORTEST_TIME_SLICE_NS, 0, 0)
    libc.syscall(SYS_SCHED_SETATTR[os.uname().machine], 0, attributes, 0)
