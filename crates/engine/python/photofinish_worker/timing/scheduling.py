"""Reads the kernel's scheduler statistics around a sample: run time, time waiting for a core, and sleeps."""

from __future__ import annotations

# These are imported by name, so that a test which fakes the file system does not replace them.
from os import O_RDONLY, close, listdir, read
from os import open as open_descriptor
from resource import RUSAGE_CHILDREN, RUSAGE_SELF, getrusage
from threading import get_native_id


class Watch:
    """Counts from its creation. Reading every thread is slow, so without `all_threads` it reads only this one."""

    def __init__(self, all_threads: bool) -> None:
        self._all_threads = all_threads
        self._before = self._read()
        self._children = getrusage(RUSAGE_CHILDREN)
        self._sleeps = getrusage(RUSAGE_SELF).ru_nvcsw

    def end(self) -> dict[str, int] | None:
        sleeps = getrusage(RUSAGE_SELF).ru_nvcsw - self._sleeps
        after = self._read()
        run = wait = 0
        for thread, (ran, waited) in after.items():
            ran_before, waited_before = self._before.get(thread, (0, 0))
            run += max(ran - ran_before, 0)
            wait += max(waited - waited_before, 0)
        return {"run_ns": run, "wait_ns": wait, "sleeps": sleeps} if after and self._before else None

    def saw_a_child_end(self) -> bool:
        """Whether a child process ended during the sample. Our CPU time and scheduler statistics then miss its work."""
        return getrusage(RUSAGE_CHILDREN) != self._children

    def _read(self) -> dict[str, tuple[int, int]]:
        try:
            threads = listdir("/proc/self/task") if self._all_threads else [str(get_native_id())]
        except OSError:
            return {}
        return {thread: times for thread in threads if (times := _times(thread))}


def _times(thread: str) -> tuple[int, int] | None:
    try:
        descriptor = open_descriptor(f"/proc/self/task/{thread}/schedstat", O_RDONLY)
        try:
            ran, waited, _ = read(descriptor, 100).split()
        finally:
            close(descriptor)
        return int(ran), int(waited)
    except (OSError, ValueError):
        return None
