"""Cuts stretches from histories at random, and plants steps in them."""

from __future__ import annotations

import random
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from .histories import LENGTH, History

MOST_FROM_ONE_HISTORY = 10
PERCENTS = (2, 5, 10)
PLACES = range(10, LENGTH - 10 + 1)
LEAST_APART = 15
# A stretch is quiet if its noise is under this share of its median.
QUIET = 0.03
DEVIATIONS_IN_A_MAD = 1.4826


@dataclass(frozen=True)
class Series:
    # The history's name, and where the stretch starts in it.
    origin: tuple[str, int]
    # Whether the stretch was quiet before any step was planted.
    quiet: bool
    percent: int
    # The first point of each new level.
    steps: tuple[int, ...]
    values: tuple[float, ...]


def cut(histories: list[History], chance: random.Random) -> Iterator[Series]:
    """Each stretch gives seven series: itself, and one step or two of each size."""
    for history in histories:
        for start in separate_starts(history, chance):
            origin, values = (history.name, start), tuple(history.values[start : start + LENGTH])
            quiet = is_quiet(values)
            yield Series(origin, quiet, 0, (), values)
            for percent in PERCENTS:
                for count in (1, 2):
                    steps = places(count, chance)
                    yield Series(origin, quiet, percent, steps, planted(values, steps, percent, chance))


def is_quiet(values: tuple[float, ...]) -> bool:
    middle = median(values)
    return DEVIATIONS_IN_A_MAD * median(abs(value - middle) for value in values) < QUIET * abs(middle)


def separate_starts(history: History, chance: random.Random) -> list[int]:
    chosen: list[int] = []
    for start in chance.sample(history.starts, len(history.starts)):
        if all(abs(start - other) >= LENGTH for other in chosen):
            chosen.append(start)
    return chosen[:MOST_FROM_ONE_HISTORY]


def places(count: int, chance: random.Random) -> tuple[int, ...]:
    while True:
        steps = sorted(chance.sample(PLACES, count))
        if all(later - earlier >= LEAST_APART for earlier, later in zip(steps, steps[1:])):
            return tuple(steps)


def planted(
    values: tuple[float, ...], steps: tuple[int, ...], percent: int, chance: random.Random
) -> tuple[float, ...]:
    for step in steps:
        factor = 1 + chance.choice((-percent, percent)) / 100
        values = (*values[:step], *(value * factor for value in values[step:]))
    return values
