"""What one timed call does."""

from __future__ import annotations

import itertools
import random
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Literal

from .units import UNITS

RARE_PERIOD = 10

Shape = Literal["plain", "sleep", "periodic", "random", "pool", "spawn"]
Routine = Callable[[], None]


@dataclass(frozen=True)
class Call:
    unit: str
    repeats: int
    shape: Shape = "plain"
    sleep_seconds: float = 0.0
    # Further repeats on one call in RARE_PERIOD, for the shapes "periodic" and "random".
    rare_repeats: int = 0
    seed: int = 0
    # How many share the repeats, for the shapes "pool" and "spawn".
    threads: int = 1
    # What is done once, before the timed calls.
    set_up_repeats: int = 0
    set_up_sleep_seconds: float = 0.0
    # The standard deviation of the ratio of two processes' repeats, for the shape "plain".
    process_spread: float = 0.0

    def routine(self) -> Routine:
        self._repeating(self.set_up_repeats)()
        time.sleep(self.set_up_sleep_seconds)
        if self.shape == "sleep":
            return self._sleeping()
        if self.shape == "periodic":
            return self._rarely_costly(number % RARE_PERIOD == 0 for number in itertools.count(1))
        if self.shape == "random":
            draws = random.Random(self.seed)
            return self._rarely_costly(draws.randrange(RARE_PERIOD) == 0 for _ in itertools.count())
        if self.shape == "pool":
            return self._pooled()
        if self.shape == "spawn":
            return self._spawning()
        return self._repeating(round(self.repeats * random.lognormvariate(0, self.process_spread / 2**0.5)))

    def _repeating(self, repeats: int) -> Routine:
        unit = UNITS[self.unit]

        def call() -> None:
            for _ in range(repeats):
                unit()

        return call

    def _sleeping(self) -> Routine:
        work = self._repeating(self.repeats)

        def call() -> None:
            work()
            time.sleep(self.sleep_seconds)

        return call

    def _rarely_costly(self, is_costly: Iterator[bool]) -> Routine:
        work, extra = self._repeating(self.repeats), self._repeating(self.rare_repeats)

        def call() -> None:
            work()
            if next(is_costly):
                extra()

        return call

    def _pooled(self) -> Routine:
        """The caller only waits, even for a pool of one."""
        share = self._repeating(self.repeats // self.threads)
        pool = ThreadPoolExecutor(self.threads)

        def call() -> None:
            for future in [pool.submit(share) for _ in range(self.threads)]:
                future.result()

        return call

    def _spawning(self) -> Routine:
        """The caller takes a share, so it looks equally busy with one thread or two."""
        share = self._repeating(self.repeats // self.threads)

        def call() -> None:
            others = [threading.Thread(target=share) for _ in range(self.threads - 1)]
            for thread in others:
                thread.start()
            share()
            for thread in others:
                thread.join()

        return call
