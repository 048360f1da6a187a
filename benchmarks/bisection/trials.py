"""Runs the trials: a fresh history for each, searched by each tool beside the load."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from random import Random

from verdicts.commands import LIMIT_SECONDS, ToolError
from verdicts.load import background_load
from verdicts.workloads import PYTHON_UNITS

from . import history
from .tools import Answer, Tool

MOST_COMPARISONS = 10


@dataclass(frozen=True)
class Settings:
    trials: int
    seed: int
    percent: int
    load: bool


@dataclass(frozen=True)
class Search:
    """One tool's part of a trial."""

    trial: int
    tool: str
    unit: str
    culprit: int
    answer: Answer | None
    error: str | None = None

    @property
    def is_right(self) -> bool:
        return self.answer is not None and self.answer.named == [self.culprit] and not self.answer.gradual

    @property
    def meets_requirement(self) -> bool:
        return self.answer is not None and self.is_right and self.answer.steps <= MOST_COMPARISONS


def run(settings: Settings, tools: Sequence[Tool], asv_environments: Path) -> Iterator[Search]:
    for trial in range(1, settings.trials + 1):
        # The tool is not in the seed, so each meets the same bursts.
        seed = f"{settings.seed}/bisection/{trial}"
        unit = PYTHON_UNITS[(trial - 1) % len(PYTHON_UNITS)]
        with tempfile.TemporaryDirectory(prefix="bisection-") as directory:
            scratch = Path(directory)
            past = history.create(scratch / "repository", Random(seed), unit, settings.percent, asv_environments)
            for tool in tools:
                try:
                    with background_load(seed, LIMIT_SECONDS + 60) if settings.load else nullcontext():
                        answer = tool.search(past, scratch)
                except (ToolError, OSError) as error:
                    yield Search(trial, tool.name, unit, past.culprit, None, str(error))
                else:
                    yield Search(trial, tool.name, unit, past.culprit, answer)
