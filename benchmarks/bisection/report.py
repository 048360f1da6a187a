"""The output: Markdown, progress lines and the lines of raw results."""

from __future__ import annotations

import itertools
import json
from collections.abc import Sequence
from dataclasses import asdict
from statistics import median

from verdicts.report import table

from .history import COMMITS
from .tools import THRESHOLD_PERCENT, Tool
from .trials import Search, Settings


def markdown(settings: Settings, tools: Sequence[Tool], searches: Sequence[Search]) -> str:
    conditions = (
        f"{COMMITS} commits, one of which adds {settings.percent}% to a benchmark's work. "
        f"Threshold {THRESHOLD_PERCENT}%, load {'on' if settings.load else 'off'}, seed {settings.seed}."
    )
    header = ("Tool", "Only the right commit", "Median steps", "Most steps", "Median time")
    totals = table(header, (_totals(tool, searches) for tool in tools))
    trials = itertools.groupby(searches, lambda search: search.trial)
    lines = table(
        ("Trial", "Work", "Slow commit", *(f"`{tool.name}`" for tool in tools)),
        (_trial(tools, list(of_trial)) for _, of_trial in trials),
    )
    return "\n\n".join(("## Bisection", conditions, totals, lines))


def progress_line(search: Search) -> str:
    line = f"trial {search.trial}, {search.unit}, slow commit {search.culprit}, {search.tool}: {_outcome(search)}"
    return f"{line}, because {search.error}" if search.error else line


def raw_line(settings: Settings, search: Search) -> str:
    return json.dumps({"right": search.is_right, "settings": asdict(settings), **asdict(search)})


def _totals(tool: Tool, searches: Sequence[Search]) -> Sequence[str]:
    own = [search for search in searches if search.tool == tool.name]
    start = f"`{tool.name}`", f"{sum(search.is_right for search in own)} of {len(own)}"
    answers = [search.answer for search in own if search.answer]
    if not answers:
        return (*start, "", "", "")
    steps, seconds = [answer.steps for answer in answers], [answer.seconds for answer in answers]
    return (*start, f"{median(steps):g} {tool.steps}", str(max(steps)), f"{median(seconds):.1f} s")


def _trial(tools: Sequence[Tool], searches: Sequence[Search]) -> Sequence[str]:
    first, outcomes = searches[0], {search.tool: _outcome(search) for search in searches}
    return (str(first.trial), first.unit, str(first.culprit), *(outcomes.get(tool.name, "") for tool in tools))


def _outcome(search: Search) -> str:
    answer = search.answer
    if answer is None:
        return "no answer"
    named = [*map(str, answer.named), *(["a gradual change"] if answer.gradual else [])]
    verdict = "right" if search.is_right else f"wrong (named {', '.join(named) or 'nothing'})"
    return f"{verdict}, {answer.steps} steps, {answer.seconds:.1f} s"
