"""How the sandbox and stopped processes treat a card."""

from __future__ import annotations

import json
import shlex
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from verdicts.commands import ToolError
from verdicts.figures import Figure
from verdicts.report import duration

from . import lockstep
from .kit import SUITE, Gpu
from .section import Section, check

ELEMENTS = 1 << 25
TURNS = 100
MOST_SLOWING = 1.02


def sandbox(gpu: Gpu) -> Section:
    with tempfile.TemporaryDirectory(prefix="gpu-check-") as scratch:
        # Jobs of root run as another user.
        Path(scratch).chmod(0o777)
        given, first = Path(scratch, "given.json"), Path(scratch, "first.json")
        identity = f"{shlex.quote(sys.executable)} -m suite.identity"
        setup = f"{identity} > {shlex.quote(str(given))}\nCUDA_VISIBLE_DEVICES=0 {identity} > {shlex.quote(str(first))}"
        lockstep.compare(lockstep.Python(setup), lockstep.planted("driver", "medium")[:1], True, Path(scratch))
        facts, as_first = (json.loads(path.read_text()) for path in (given, first))
    is_ours = facts["cards"] == 1 and gpu.uuid.endswith(facts["uuid"])
    seen = f"as user {facts['user']}, with {', '.join(facts['files'])}"
    is_first = as_first["uuid"] == facts["uuid"]
    return Section(
        [
            check("CUDA starts inside, on the job's card alone", seen, "yes", is_ours),
            Figure("That card is number 0", f"{'yes' if is_first else 'no'}; cards in this machine: {gpu.cards}"),
            Figure("MIG", "on, and used above" if gpu.has_mig else "not checked, since it is off on this card"),
        ]
    )


class Side:
    """A process with a CUDA context, which is stopped except while it answers, as the engine's workers are."""

    def __init__(self, process: subprocess.Popen[str]) -> None:
        self._process = process
        self.seconds(1)

    def seconds(self, launches: int, waits: bool = True) -> float:
        process = self._process
        assert process.stdin
        assert process.stdout
        process.send_signal(signal.SIGCONT)
        print(launches, int(waits), file=process.stdin, flush=True)
        if not (answer := process.stdout.readline()):
            raise ToolError("a process that uses the card has ended")
        process.send_signal(signal.SIGSTOP)
        return float(answer)

    def median(self, launches: int, after: Side | None = None) -> float:
        times = []
        for _ in range(TURNS):
            if after:
                after.seconds(1)
            times.append(self.seconds(launches))
        return statistics.median(times)


@contextmanager
def _side() -> Iterator[Side]:
    command = [sys.executable, "-m", "suite.side", str(ELEMENTS)]
    with subprocess.Popen(
        command, cwd=SUITE.parent, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        try:
            yield Side(process)
        finally:
            process.kill()


def stopping() -> Section:
    with _side() as first:
        alone = first.median(20)
        with _side() as second:
            beside = first.median(20)
            switch = first.median(1, after=second) - first.median(1)
            whole = second.seconds(500)
            second.seconds(500, waits=False)
            time.sleep(2 * whole)
            left = second.seconds(0) / whole
    slowing = beside / alone
    return Section(
        [
            check(
                "Time beside a stopped side, over time alone",
                f"{slowing:.3f}",
                f"at most {MOST_SLOWING}",
                slowing <= MOST_SLOWING,
            ),
            Figure("Added to the first launch after the other side's turn", duration(switch * 1e9)),
            Figure("Launched kernels go on while their process is stopped", "yes" if left < 0.5 else "no"),
        ]
    )
