"""Asks a command for the steps in a series, and scores its answers."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .planting import Series

MARGIN = 5


@dataclass(frozen=True)
class Answer:
    series: Series
    found: Sequence[int]

    def hits(self, margin: int) -> int:
        """Planted steps are over two margins apart, so one found step cannot count for two of them."""
        return sum(any(abs(index - step) <= margin for index in self.found) for step in self.series.steps)


@dataclass(frozen=True)
class Score:
    hits: int
    found: int
    planted: int

    @classmethod
    def of(cls, answers: Sequence[Answer], margin: int) -> Score:
        return cls(
            sum(answer.hits(margin) for answer in answers),
            sum(len(answer.found) for answer in answers),
            sum(len(answer.series.steps) for answer in answers),
        )

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(self.found + self.planted, 1)

    @property
    def precision(self) -> float:
        return self.hits / max(self.found, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.planted, 1)


def ask(command: Sequence[str], series: Series, file: Path) -> Answer:
    """Writes the series to `file`, and runs `command` with that path in place of `{}`."""
    file.write_text("commit,value\n" + "".join(f"c{at},{value!r}\n" for at, value in enumerate(series.values)))
    words = [word.replace("{}", str(file)) for word in command]
    output = subprocess.run(words, stdout=subprocess.PIPE, check=True).stdout
    return Answer(series, [point["index"] for point in json.loads(output)["change_points"]])
