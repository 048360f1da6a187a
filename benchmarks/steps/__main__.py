"""Plants steps in real histories, scores a command on them, and exits with 1 if an aim is missed."""

from __future__ import annotations

import argparse
import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

from .histories import ALL, HELD_OUT, TUNING, parts
from .planting import PERCENTS, cut
from .scoring import MARGIN, Answer, Score, ask

LEAST_F1 = 0.7
UNCHANGED_FOR_EACH_ALARM = 30


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 -m benchmarks.steps", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the histories as perf-*/*.json, with `values` and `labels`")
    parser.add_argument("--part", choices=(TUNING, HELD_OUT, ALL), default=TUNING, help="default: %(default)s")
    parser.add_argument("--seed", type=int, default=1, help="chooses the stretches and steps (default: %(default)s)")
    parser.add_argument("--cuts", type=int, default=40, help="how often to cut and plant (default: %(default)s)")
    parser.add_argument(
        "--command",
        type=shlex.split,
        default="target/release/photofinish changes {} --format json",
        help="{} stands for a CSV file (default: %(default)s)",
    )
    options = parser.parse_args()
    if options.cuts < 1:
        parser.error("--cuts must be 1 or more")
    if not any("{}" in word for word in options.command):
        parser.error("--command needs {} in place of the CSV file")
    return options


def report(cuts: list[list[Answer]]) -> bool:
    """Prints the figures, and returns whether both aims are met."""
    answers = [answer for one in cuts for answer in one]
    unchanged = [answer for answer in answers if not answer.series.steps]
    origins = {answer.series.origin for answer in unchanged}
    alarms = [answer.series.origin for answer in unchanged if answer.found]
    strict, each = Score.of(answers, MARGIN), [Score.of(one, MARGIN).f1 for one in cuts]
    print(f"Histories: {len({name for name, _ in origins})}")
    print(f"Stretches: {len(unchanged) / len(cuts):.0f} in a cut, and {len(origins)} different ones in all cuts")
    print(f"Strict F1: {strict.f1:.3f}, from {min(each):.3f} to {max(each):.3f} in one cut (aim: {LEAST_F1} or more)")
    print(f"Exact F1: {Score.of(answers, 0).f1:.3f}")
    print(f"Reported steps that are real: {strict.precision:.1%}")
    for percent in PERCENTS:
        score = Score.of([answer for answer in answers if answer.series.percent == percent], MARGIN)
        print(f"Steps of {percent}% that are found: {score.recall:.1%}")
    aim = f"at most 1 in {UNCHANGED_FOR_EACH_ALARM}"
    print(f"Unchanged series with a step: {len(alarms)} of {len(unchanged)} (aim: {aim})")
    print(f"Different stretches among those: {len(set(alarms))}")
    for name, quiet in (("Quiet", True), ("Noisy", False)):
        if alike := [answer for answer in answers if answer.series.quiet == quiet]:
            print(f"{name} stretches: {summary(alike)}")
    return strict.f1 >= LEAST_F1 and len(alarms) * UNCHANGED_FOR_EACH_ALARM <= len(unchanged)


def summary(answers: list[Answer]) -> str:
    alarms = [bool(answer.found) for answer in answers if not answer.series.steps]
    strict = Score.of(answers, MARGIN)
    return f"strict F1 {strict.f1:.3f}, and a step in {sum(alarms)} of {len(alarms)} unchanged series"


def main() -> int:
    options = arguments()
    histories = parts(options.folder)[options.part]
    if not histories:
        sys.exit(f"{options.folder} has no steady stretch for the {options.part} part in perf-*/*.json")
    chance = random.Random(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "series.csv")
        try:
            cuts = [[ask(options.command, one, file) for one in cut(histories, chance)] for _ in range(options.cuts)]
        except (OSError, subprocess.CalledProcessError) as error:
            sys.exit(f"The command failed: {error}")
        except (ValueError, KeyError, TypeError):
            sys.exit('The command must print {"change_points": [{"index": N}, ...]}')
    return 0 if report(cuts) else 1


if __name__ == "__main__":
    sys.exit(main())
