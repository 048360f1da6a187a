"""A thread that looks at the other threads' stacks at random moments, and weighs what it finds in wall time."""

from __future__ import annotations

import os
import struct
import sys
from _thread import allocate_lock, get_ident, start_new_thread
from collections import defaultdict
from functools import partial
from random import Random
from typing import TYPE_CHECKING, Any

from ..timing.clocks import clock_ns, clock_of_thread, wall_ns
from . import stacks

if TYPE_CHECKING:
    from collections.abc import Callable

MEAN_PAUSE_NS = 500_000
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
        self._timed_thread = get_ident()
        self._harness = stacks.callers()
        self._weights: dict[stacks.Stack, float] = defaultdict(float)
        self._cpu_ns: dict[int, int] = {}
        self._have_worked: set[int] = set()
        self._usual_interval = sys.getswitchinterval()
        self._stop, self._answered = allocate_lock(), allocate_lock()
        self._stop.acquire()
        self._answered.acquire()
        sys.setswitchinterval(SWITCH_INTERVAL)
        start_new_thread(self._run, ())
        self._answered.acquire()

    def finish(self) -> dict[str, Any]:
        """Returns the `profile` of the worker protocol."""
        self._stop.release()
        self._answered.acquire()
        sys.setswitchinterval(self._usual_interval)
        # These frames would keep the calls' results alive.
        self._harness.clear()
        return {"interval_ns": MEAN_PAUSE_NS, **stacks.describe(self._weights, self._target)}

    def _run(self) -> None:
        try:
            try:
                _wake_punctually()
                self._cpu_used(sys._current_frames())
                pauses = Random()
            finally:
                self._answered.release()
            # Pauses with no memory cannot fall into step with the calls, and make the weights unbiased.
            while self._sample_after(pauses.expovariate(1 / MEAN_PAUSE_NS)):
                pass
        finally:
            self._answered.release()

    def _sample_after(self, pause: float) -> bool:
        """Returns false once it is to stop."""
        wait = partial(self._stop.acquire, timeout=pause / 1e9)
        calls: list[Callable[[], Any]] = [wall_ns, wait, wall_ns, self._is_timing]
        (before, must_stop, now, was_timing), found = stacks.read_after(calls, self._harness)
        del found[get_ident()]
        used = self._cpu_used(found)
        if was_timing:
            self._weigh(found, used, min(now - before, sum(used.values())) - pause)
        return not must_stop

    def _weigh(self, found: dict[int, stacks.Stack], used: dict[int, int], delay: float) -> None:
        """C code that keeps the lock delays a sample until it returns, so the delay is its time.

        A wait for a core is nobody's, so `delay` counts only as far as threads have run.
        """
        self._have_worked.update(thread for thread, time in used.items() if time)
        shares = self._shares(found, used)
        for thread, share in shares.items():
            self._weights[found[thread]] += (MEAN_PAUSE_NS + max(delay, 0)) * share / sum(shares.values())

    def _shares(self, found: dict[int, stacks.Stack], used: dict[int, int]) -> dict[int, int]:
        """Threads that work at once share the wall time. If none works, it goes to those that the call waits for."""
        busy = [thread for thread in found if not stacks.only_waits(found[thread])]
        if working := {thread: used[thread] for thread in busy if used.get(thread)}:
            return working
        blocked = [] if self._timed_thread in busy else [thread for thread in busy if thread in self._have_worked]
        return dict.fromkeys(blocked or [self._timed_thread], 1)

    def _cpu_used(self, threads: dict[int, Any]) -> dict[int, int]:
        """Each thread's CPU time since the last sample."""
        used = {}
        for thread in threads:
            try:
                clock = clock_of_thread(thread)
                total = clock_ns(clock)
            except OSError:
                # The thread has just ended.
                continue
            used[thread], self._cpu_ns[clock] = total - self._cpu_ns.get(clock, 0), total
        return used


def _wake_punctually() -> None:
    """Asks the kernel not to delay this thread, which would then find mostly the places where the others wait."""
    try:
        import ctypes
    except ImportError:
        return
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(1))
    if number := SYS_SCHED_SETATTR.get(os.uname().machine):
        # From Linux 6.12 on, a thread with a short time slice takes a busy core as soon as it wakes.
        libc.syscall(number, 0, struct.pack("IIQiIQQQ", 48, 0, 0, os.nice(0), 0, SHORTEST_TIME_SLICE_NS, 0, 0), 0)
