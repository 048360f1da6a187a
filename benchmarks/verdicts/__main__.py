"""The command line."""

from __future__ import annotations

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path

from . import figures, report, zarr
from .cases import CASES, Case
from .figures import Figure, Result
from .runner import Settings, run_case
from .scoring import Run

DESCRIPTION = """\
Scores Photofinish's verdicts on git repositories whose true changes are known,
beside two processes that copy memory in bursts. Prints a Markdown table for each
case, and then how often the intervals held the true speedup.

A flag in the wrong direction is a false flag, and a missing row is a miss.
All the cases together take several hours. Run nothing else meanwhile."""

NOTES = """\
three-percent, criterion, divan and google-benchmark are also run by their own
harness, on base and then head, and asv with `asv continuous`. Where the sides need
a build, each run of each tool builds both afresh, beside the load. Flags after --
go to `photofinish compare`; a --budget there replaces the case's own.

Exits with 1 if a requirement is not met, and with 2 on an error."""


def make_parser() -> argparse.ArgumentParser:
    cases = "\n".join(
        f"  {case.name:16} {case.summary}\n  {'':16} threshold {case.threshold_percent:g}%, runs {case.runs}"
        for case in CASES
    )
    parser = argparse.ArgumentParser(
        prog="scripts/verdict-benchmark",
        usage="%(prog)s [CASE...] [OPTION...] [-- FLAG...]",
        description=DESCRIPTION,
        epilog=f"cases:\n{cases}\n\n{NOTES}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("cases", nargs="*", metavar="CASE", help="the cases to run (default: all)")
    add("--runs", type=int, metavar="N", help="Photofinish's runs of each case (default: the case's own)")
    add("--rival-runs", type=int, default=1, metavar="N", help="runs of the other tools (default: 1)")
    add("--no-load", action="store_true", help="start no background load")
    add("--seed", type=int, default=0, metavar="N", help="chooses the changes and the load's bursts (default: 0)")
    add("--released", type=Path, metavar="PATH", help="an earlier photofinish, against which edit-loop is timed")
    add(
        "--zarr-commit",
        nargs=2,
        metavar=("CLONE", "REVISION"),
        help="what the case zarr-commit compares with its parent",
    )
    add("--json", type=Path, metavar="FILE", help="save all rows and timings there, after each run")
    add(
        "--photofinish",
        type=Path,
        required=True,
        metavar="PATH",
        help="score this program and build nothing; native cases need verdict-workload beside it",
    )
    return parser


def parse(words: list[str]) -> tuple[list[Case], Settings, Path | None]:
    parser = make_parser()
    split = words.index("--") if "--" in words else len(words)
    options = parser.parse_intermixed_args(words[:split])
    by_name = {case.name: case for case in CASES}
    for name in options.cases:
        if name not in by_name:
            parser.error(f"no case is named {name!r}; choose from {', '.join(by_name)}")
    if options.runs is not None and options.runs < 1:
        parser.error("--runs must be 1 or more")
    if options.rival_runs < 0:
        parser.error("--rival-runs must be 0 or more")
    cases = [by_name[name] for name in dict.fromkeys(options.cases or by_name)]
    commit = options.zarr_commit and zarr.Commit(Path(options.zarr_commit[0]).absolute(), options.zarr_commit[1])
    if not commit:
        if "zarr-commit" in options.cases:
            parser.error("the case zarr-commit needs --zarr-commit")
        cases = [case for case in cases if case.workload is not zarr.Change.REAL_COMMIT]
    settings = Settings(
        photofinish=options.photofinish.absolute(),
        runs=options.runs,
        rival_runs=options.rival_runs,
        load=not options.no_load,
        seed=options.seed,
        compare_flags=words[split + 1 :],
        released=options.released and options.released.absolute(),
        zarr_commit=commit,
    )
    for case in cases:
        for program in settings.programs_for(case):
            if not (program.is_file() and os.access(program, os.X_OK)):
                parser.error(f"the case {case.name} needs the program {program}")
    return cases, settings, options.json


def score(cases: Sequence[Case], settings: Settings, raw_file: Path | None) -> list[Figure]:
    runs: list[Run] = []
    shown: list[Figure] = []

    def save() -> None:
        if raw_file:
            report.save(raw_file, settings, runs)

    # A file that cannot be written should fail now, and not after the first run.
    save()
    for case in cases:
        first = len(runs)
        for run in run_case(case, settings):
            runs.append(run)
            save()
            print(report.progress_line(run), file=sys.stderr)
        of_case = list(figures.of_case(case, runs[first:]))
        print(report.case_section(case, settings, runs[first:], of_case), flush=True)
        shown += of_case
    if coverage := list(figures.of_coverage(cases, runs)):
        print(report.coverage_section(coverage))
    return shown + coverage


def main() -> int:
    # Unwinding ends the children and removes the repositories.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        shown = score(*parse(sys.argv[1:]))
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except OSError as error:
        print(f"verdict-benchmark: {error}", file=sys.stderr)
        return 2
    return 1 if any(figure.result is Result.NOT_MET for figure in shown) else 0


if __name__ == "__main__":
    sys.exit(main())
