"""One line of the report."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    label: str
    measured: str
    required: str
    is_met: bool


def ratio(label: str, ours: float, theirs: float, most: float) -> Figure:
    """Compares two times in seconds."""
    measured = f"{ours / theirs:.{1 if most >= 1 else 2}f} ({ours * 1e3:,.0f} ms, {theirs * 1e3:,.0f} ms)"
    return Figure(label, measured, f"{most:g} or less", ours <= most * theirs)
