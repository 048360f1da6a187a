"""Reads real histories, finds their steady stretches, and splits them into a tuning part and a held-out part."""

from __future__ import annotations

import csv
import json
import math
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import correlation

from .scan import is_steady

LENGTH = 100
# A stretch must still be steady with this many more points on each side.
SURROUNDINGS = 15
FEWEST_DISTINCT = 10
STRIDE = 5
TUNING, HELD_OUT, ALL = "tuning", "held-out", "all"


@dataclass(frozen=True)
class History:
    name: str
    values: list[float]
    # Where a steady stretch can start.
    starts: list[int]


def parts(folder: Path) -> dict[str, list[History]]:
    """Gives each history to `ALL` and to one other part. No seed is involved, so a held-out history stays held out."""
    used = used_starts(folder)
    # Of two copies of a history, the one that is kept must be the one that was used before.
    histories = read(folder)
    histories.sort(key=lambda history: history.name not in used)
    histories = [one for at, one in enumerate(histories) if not any(is_copy(one, other) for other in histories[:at])]

    def unused(history: History) -> History:
        taken = used.get(history.name, [])
        return replace(history, starts=[at for at in history.starts if all(abs(at - old) >= LENGTH for old in taken)])

    # Dealing them out in order of size gives both parts long histories and short ones.
    fresh = sorted((one for one in map(unused, histories) if one.starts), key=lambda one: (-len(one.starts), one.name))
    held_out = fresh[::2]
    names = {history.name for history in held_out}
    usable = [history for history in histories if history.starts]
    return {TUNING: [one for one in usable if one.name not in names], HELD_OUT: held_out, ALL: usable}


def read(folder: Path) -> list[History]:
    histories = []
    for path in sorted(folder.glob("perf-*/*.json")):
        content = json.loads(path.read_text(encoding="utf-8"))
        values = [float(value) for value in content["values"]]
        labels = [label for labels in (content.get("labels") or {}).values() for label in labels]
        starts = range(SURROUNDINGS, len(values) - LENGTH - SURROUNDINGS + 1, STRIDE)
        steady = [start for start in starts if is_usable(values, labels, start)]
        histories.append(History(f"{path.parent.name}/{path.stem}", values, steady))
    return histories


def is_usable(values: list[float], labels: list[int], start: int) -> bool:
    end = start + LENGTH
    return (
        not any(start <= label < end for label in labels)
        and len(set(values[start:end])) >= FEWEST_DISTINCT
        and is_steady(values[start:end])
        and is_steady(values[start - SURROUNDINGS : end + SURROUNDINGS])
    )


def used_starts(folder: Path) -> dict[str, list[int]]:
    """Where the stretches of an earlier set start, for each history. The held-out part avoids them."""
    starts = defaultdict(list)
    if (manifest := folder / "injected" / "MANIFEST.csv").exists():
        for row in csv.DictReader(manifest.read_text(encoding="utf-8").splitlines()):
            starts[row["source"]].append(int(row["start"]))
    return dict(starts)


def is_copy(one: History, other: History) -> bool:
    """Whether both hold the same measurements, perhaps one as a time and the other as a rate."""
    if not (one.starts and other.starts) or len(one.values) != len(other.values) or min(one.values + other.values) <= 0:
        return False
    return abs(correlation(list(map(math.log, one.values)), list(map(math.log, other.values)))) > 0.9999
