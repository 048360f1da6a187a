"""Decides which threads a moment's wall time belongs to."""

from __future__ import annotations

from contextlib import suppress
from threading import enumerate as known_threads
from threading import get_ident, get_native_id

from ..timing.clocks import clock_ns
from . import stacks
from .stacks import Stack


class Threads:
    def __init__(self, before_calls: dict[int, Stack]) -> None:
        """Create it in the thread that makes the timed calls."""
        self._timed, self._timed_native_id = get_ident(), get_native_id()
        self._before_calls = before_calls
        self._cpu_ns: dict[int, int] = {}
        self._have_worked: set[int] = set()
        self.cpu_used()

    def cpu_used(self) -> dict[int, int]:
        """Each thread's CPU time since this was last asked."""
        # After a fork, `threading` may still have the parent's id for the timed thread.
        native_ids = {thread.ident: thread.native_id for thread in known_threads()}
        native_ids[self._timed] = self._timed_native_id
        used = {}
        for thread, native_id in native_ids.items():
            if thread and native_id:
                # Linux numbers a thread's clock so. `pthread_getcpuclockid` crashes on a thread that has ended.
                with suppress(OSError):
                    total = clock_ns(~native_id << 3 | 6)
                    used[thread], self._cpu_ns[native_id] = total - self._cpu_ns.get(native_id, 0), total
        return used

    def shares(self, found: dict[int, Stack], used: dict[int, int], elapsed: int) -> list[tuple[Stack, int]]:
        """Threads that work at once share the time. If none works, it goes to whatever the call is waiting for."""
        self._have_worked.update(thread for thread, time in used.items() if time)

        def is_idle(thread: int) -> bool:
            # A thread that polls wakes often, and is nearly always where it was before the calls.
            is_parked = thread != self._timed and found[thread] == self._before_calls.get(thread)
            return stacks.only_waits(found[thread]) or (is_parked and used.get(thread, 0) < elapsed / 2)

        busy = [thread for thread in found if not is_idle(thread)]
        if working := [(found[thread], used[thread]) for thread in busy if used.get(thread)]:
            return working
        involved = [thread for thread in found if thread in self._have_worked]
        blocked = [] if self._timed in busy else [found[thread] for thread in involved if thread in busy]
        awaited = [] if self._timed in busy else [one for thread in involved for one in stacks.awaited(found[thread])]
        return [(stack, 1) for stack in blocked + awaited or [found[self._timed]]]
