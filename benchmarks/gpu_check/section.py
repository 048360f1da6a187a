"""One part of the report."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from verdicts.figures import Figure, Result
from verdicts.report import figures_table


@dataclass(frozen=True)
class Section:
    figures: Sequence[Figure]
    # Markdown that follows the figures.
    details: str = ""

    @property
    def has_failed(self) -> bool:
        return any(figure.result is Result.NOT_MET for figure in self.figures)

    @property
    def outcome(self) -> str:
        has_checked = any(figure.result is Result.MET for figure in self.figures)
        return "FAILED" if self.has_failed else "passed" if has_checked else "not checked"

    def markdown(self) -> str:
        return f"{figures_table(self.figures)}\n\n{self.details}".strip()


def check(label: str, measured: str, required: str, is_met: bool) -> Figure:
    return Figure(label, measured, required, Result.MET if is_met else Result.NOT_MET)
