"""The output: Markdown, progress lines and the file of raw results."""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict
from pathlib import Path

from .cases import Case
from .figures import Figure
from .runner import Settings
from .scoring import Run, Score, Verdict
from .tools import Photofinish


def case_section(case: Case, settings: Settings, runs: Sequence[Run], figures: Sequence[Figure]) -> str:
    ours = Score([run for run in runs if run.tool == Photofinish.name])
    conditions = [
        f"Threshold {case.threshold_percent:g}%",
        f"runs {len(ours.runs)}" + ("" if len(ours.runs) == case.runs else f" (the standard is {case.runs})"),
        "load on" if settings.loads(case) else "load off",
        f"seed {settings.seed}",
    ]
    if flags := settings.flags_for(case):
        conditions.append(f"`{shlex.join(flags)}`")
    text = f"{case.summary}. {', '.join(conditions)}."
    if times := [verdict.row["base"] for verdict in ours.verdicts if verdict.row.get("base")]:
        text += f" Calls on base took {duration(min(times))} to {duration(max(times))}."
    parts = [f"## {case.name}", text, figures_table(figures)]
    if case.itemised:
        header = ("Benchmark", "Truth", "Status", "Speedup", "Statistic", "Method", "Pairs")
        parts.append(table(header, map(_item, ours.verdicts)))
    return "\n\n".join(parts) + "\n"


def coverage_section(figures: Sequence[Figure]) -> str:
    return f"## Interval coverage\n\nRows whose interval holds the true speedup.\n\n{figures_table(figures)}\n"


def progress_line(run: Run) -> str:
    start = f"{run.case}, {run.tool}, run {run.number}"
    if run.comparison is None:
        return f"{start}: no result, because {run.error}"
    score = Score([run])
    return (
        f"{start}: {run.comparison.seconds:.1f} s, {score.found.count} of {score.found.total} found, "
        f"{score.false_flags.count} false, {score.inconclusive.count} inconclusive, "
        f"{score.measured.total - score.measured.count} not measured"
    )


def save(path: Path, settings: Settings, runs: Sequence[Run]) -> None:
    # Renamed into place, so that an interruption leaves the last whole file.
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(json.dumps({"settings": asdict(settings), "runs": [asdict(run) for run in runs]}, default=str))
    draft.replace(path)


def figures_table(figures: Sequence[Figure]) -> str:
    rows = ((figure.label, figure.measured, figure.required, figure.result.value) for figure in figures)
    return table(("Figure", "Measured", "Required", "Result"), rows)


def _item(verdict: Verdict) -> Sequence[str]:
    speedup = verdict.row.get("speedup")
    return (
        verdict.benchmark.name,
        verdict.benchmark.expected or "unchanged",
        verdict.status,
        "" if speedup is None else f"{speedup:.3f}",
        *(str(verdict.row.get(key) or "") for key in ("statistic", "method", "pairs")),
    )


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, ["---"] * len(header), *rows))


def duration(nanoseconds: float) -> str:
    for unit, size in (("s", 1e9), ("ms", 1e6), ("µs", 1e3)):
        if nanoseconds >= size:
            return f"{nanoseconds / size:.1f} {unit}"
    return f"{nanoseconds:.1f} ns"
