"""Runs work in a child process, and ends whatever that leaves running."""

from __future__ import annotations

import json
import os
import random
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from . import ending, forking
from .ending import Ending

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> None:
    """Makes this process the parent of what a case leaves running, which would disturb the later cases."""
    with suppress(ImportError):
        import ctypes

        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)


def run_forked(work: Callable[[], Ending], directory: Path, outcome: Path) -> Ending:
    """Runs `work` in `directory`. The child leaves its ending in the file `outcome`."""
    outcome.unlink(missing_ok=True)
    started_by_imports = _children()
    _flush()
    seeded = random.getstate()
    if (child := forking.fork()) == 0:
        # Python seeds it anew in a child, and the suite may have seeded it on import.
        random.setstate(seeded)
        os.chdir(directory)
        finish(work, outcome)
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    while orphans := _children() - started_by_imports:
        for orphan in orphans:
            with suppress(OSError):
                os.kill(orphan, signal.SIGKILL)
                os.waitpid(orphan, 0)
    if status == 0 and outcome.exists():
        left: Ending = json.loads(outcome.read_bytes())
        return left
    if status >= 0:
        return ending.failed(f"its process exited with status {status}")
    names = {known.value: known.name for known in signal.Signals}
    return ending.failed(f"its process was killed by {names.get(-status, f'signal {-status}')}")


def finish(work: Callable[[], Ending], outcome: Path) -> NoReturn:
    """Does a child's work, and exits without running the exit handlers that it has inherited."""
    status, own = 1, os.getpid()
    try:
        try:
            result = work()
        except BaseException as error:
            result = ending.of_error(error)
        # The benchmark may have forked, and its child must not answer for it.
        if os.getpid() == own:
            outcome.write_text(json.dumps(result))
        _flush()
        status = 0
    finally:
        os._exit(status)


def _flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        with suppress(Exception):
            stream.flush()


def _children() -> set[int]:
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()
    found = set()
    for name in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError):
            if int(Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()[1]) == os.getpid():
                found.add(int(name))
    return found
