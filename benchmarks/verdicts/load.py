"""Background load: processes that copy memory in bursts. Run as a program, this file is one of them."""

from __future__ import annotations

import select
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from random import Random

PROCESSES = 2
BUFFER_BYTES = 64 << 20
SPELL_SECONDS = (0.05, 1.0)


@contextmanager
def background_load(seed: str, limit_seconds: float) -> Iterator[None]:
    """Keep the machine busy within the block. Raises if the load did not last, since that would flatter the result."""
    with ExitStack() as stack:
        processes = []
        for index in range(PROCESSES):
            command = [sys.executable, "-I", __file__, f"{seed}/{index}", str(limit_seconds)]
            process = stack.enter_context(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE))
            stack.callback(process.kill)
            processes.append(process)
        if not all(process.stdout and process.stdout.readline() for process in processes):
            raise OSError("the background load did not start")
        yield
        if any(process.poll() is not None for process in processes):
            raise OSError("the background load ended early")


def _copy_in_bursts(rng: Random, limit_seconds: float) -> None:
    deadline = time.monotonic() + limit_seconds
    # Untouched pages would all be the kernel's one page of zeros, which stays in the cache.
    source = b"\x01" * BUFFER_BYTES
    target = memoryview(bytearray(source))
    print("ready", flush=True)
    while time.monotonic() < deadline:
        burst_end = time.monotonic() + rng.uniform(*SPELL_SECONDS)
        while time.monotonic() < burst_end:
            target[:] = source
        # Nothing is written to this pipe, so it is readable only once the parent has died.
        orphaned, _, _ = select.select([sys.stdin], [], [], rng.uniform(*SPELL_SECONDS))
        if orphaned:
            return


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    _copy_in_bursts(Random(sys.argv[1]), float(sys.argv[2]))
