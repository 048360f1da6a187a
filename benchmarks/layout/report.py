"""The output: Markdown, progress lines and the file of raw results."""

from __future__ import annotations

import json
import shlex
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from verdicts.figures import Figure, Result
from verdicts.report import figures_table, table
from verdicts.scoring import FLAGS, Share
from verdicts.tools import INCONCLUSIVE, Row

from .trials import THRESHOLD_PERCENT, Outcome, Settings, Trial

# Photofinish's default threshold.
LARGE_PERCENT = 5
MOST_LISTED = 10


def move(row: Row) -> float:
    """In percent, of the figure that a threshold applies to. It is 0 for a row with no estimate."""
    return abs(float(row.get("speedup") or 1) - 1) * 100


def has_moved(row: Row) -> bool:
    return move(row) > THRESHOLD_PERCENT


def has_moved_far(row: Row) -> bool:
    return move(row) > LARGE_PERCENT


def is_flag(row: Row) -> bool:
    return row["status"] in FLAGS


def is_large_flag(row: Row) -> bool:
    return is_flag(row) and has_moved_far(row)


def markdown(settings: Settings, trials: Sequence[Trial]) -> str:
    measured = [trial for trial in trials if trial.outcome is Outcome.MEASURED]
    conditions = [f"Threshold {THRESHOLD_PERCENT}%", f"edits {len(measured)}", f"seed {settings.seed}"]
    if settings.unaligned:
        conditions.append("unaligned")
    if settings.compare_flags:
        conditions.append(f"`{shlex.join(settings.compare_flags)}`")
    text = f"Unrelated edits to {settings.repository.name}. {', '.join(conditions)}."
    parts = ["## Layout", text, figures_table(list(_figures(trials, measured)))]
    if most_moved := list(_most_moved([row for trial in measured for row in trial.rows])):
        header = ("Benchmark", f"Moved past {THRESHOLD_PERCENT}%", "Flagged", "Largest move")
        parts.append(table(header, most_moved))
    return "\n\n".join(parts)


def progress_line(trial: Trial) -> str:
    edit, rows = trial.edit, trial.rows
    start = f"edit {trial.number}, {edit.file}, {edit.steps} steps and {edit.table_bytes} bytes of data"
    if trial.outcome is not Outcome.MEASURED:
        return f"{start}: replaced, because it {trial.outcome.value}"
    return (
        f"{start}: {trial.seconds:.1f} s, {sum(map(has_moved, rows))} of {len(rows)} moved, "
        f"{sum(map(is_flag, rows))} flagged, {sum(map(is_large_flag, rows))} of them beyond {LARGE_PERCENT}%, "
        f"largest move {max(map(move, rows)):.1f}%"
    )


def save(path: Path, settings: Settings, trials: Sequence[Trial]) -> None:
    # Renamed into place, so that an interruption leaves the last whole file.
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(json.dumps({"settings": asdict(settings), "trials": list(map(asdict, trials))}, default=str))
    draft.replace(path)


def _figures(trials: Sequence[Trial], measured: Sequence[Trial]) -> Iterator[Figure]:
    rows = [row for trial in measured for row in trial.rows]

    def of_rows(test: Callable[[Row], bool]) -> str:
        return str(Share.of([test(row) for row in rows]))

    def of_edits(test: Callable[[Row], bool]) -> str:
        return str(Share.of([any(map(test, trial.rows)) for trial in measured]))

    yield Figure("Rows", str(len(rows)))
    yield Figure("Rows with no estimate", of_rows(lambda row: not row.get("speedup")))
    yield Figure("Rows measured in lockstep", of_rows(lambda row: bool(row["speedup"]) and row["method"] == "lockstep"))
    yield Figure(f"Estimates that moved past {THRESHOLD_PERCENT}%", of_rows(has_moved))
    yield Figure(f"Estimates that moved past {LARGE_PERCENT}%", of_rows(has_moved_far))
    yield Figure(f"Flags at {THRESHOLD_PERCENT}%", of_rows(is_flag))
    result = Result.NOT_MET if any(map(is_large_flag, rows)) else Result.MET
    yield Figure(f"Flags beyond {LARGE_PERCENT}%", of_rows(is_large_flag), "none", result)
    yield Figure("Inconclusive rows", of_rows(lambda row: bool(row["status"] == INCONCLUSIVE)))
    yield Figure(f"Edits with a flag at {THRESHOLD_PERCENT}%", of_edits(is_flag))
    yield Figure(f"Edits with a flag beyond {LARGE_PERCENT}%", of_edits(is_large_flag))
    largest = max(rows, key=move)
    yield Figure("The largest move", f"{move(largest):.1f}%, in `{largest['name']}`")
    outcomes = Counter(trial.outcome for trial in trials)
    yield Figure("Edits replaced because they did not compile", str(outcomes[Outcome.NOT_COMPILED]))
    yield Figure("Edits replaced because they were in no program", str(outcomes[Outcome.NOT_LINKED]))


def _most_moved(rows: Sequence[Row]) -> Iterator[Sequence[str]]:
    counts = Counter((row["suite"], row["name"]) for row in rows if has_moved(row))
    for (suite, name), count in counts.most_common(MOST_LISTED):
        own = [row for row in rows if (row["suite"], row["name"]) == (suite, name)]
        yield f"`{name}`", f"{count} of {len(own)}", str(sum(map(is_flag, own))), f"{max(map(move, own)):.1f}%"
