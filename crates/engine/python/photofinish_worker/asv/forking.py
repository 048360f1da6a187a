"""Whether a process that is forked from the imports is as good as a new interpreter."""

from __future__ import annotations

import os
import stat
import warnings
from contextlib import suppress
from pathlib import Path

# jemalloc, which pyarrow brings, does without this thread after a fork.
HARMLESS_THREAD = "jemalloc_bg_thd\n"


def fork() -> int:
    with warnings.catch_warnings():
        # Python warns of a fork beside threads, which `Imports` has allowed for.
        warnings.simplefilter("ignore")
        return os.fork()


class Imports:
    """Make it before the suite is imported, in an empty working directory."""

    def __init__(self) -> None:
        self._directory = Path.cwd()
        self._open_before = _open_files()

    def survive_a_fork(self) -> bool:
        """A child would lack their threads and the files in their directory, and would share their open files."""
        # Libraries that prepare for a fork, such as OpenBLAS, end their threads at the first one.
        if (child := fork()) == 0:
            os._exit(0)
        os.waitpid(child, 0)
        return not (_has_other_threads() or _open_files() - self._open_before or os.listdir(self._directory))


def _has_other_threads() -> bool:
    for thread in Path("/proc/self/task").iterdir():
        with suppress(OSError):
            if int(thread.name) != os.getpid() and (thread / "comm").read_text(errors="replace") != HARMLESS_THREAD:
                return True
    return False


def _open_files() -> set[int]:
    found = set()
    for descriptor in map(int, os.listdir("/proc/self/fd")):
        with suppress(OSError):
            if stat.S_IFMT(os.fstat(descriptor).st_mode) in (stat.S_IFREG, stat.S_IFSOCK):
                found.add(descriptor)
    return found
