"""The command line."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path
from typing import TextIO

from verdicts.commands import ToolError

from . import report, trials
from .history import COMMITS
from .tools import AsvFind, Bisect, Tool
from .trials import MOST_COMPARISONS, Search, Settings

TOOLS = ("photofinish", "asv")

DESCRIPTION = f"""\
Scores `photofinish bisect` and `asv find` on histories of {COMMITS} commits, one of
which slows a benchmark down, beside two processes that copy memory in bursts.
Prints Markdown tables, even if it is interrupted. Run nothing else meanwhile."""

NOTES = f"""\
Exits with 1 unless Photofinish names only the right commit in every trial, with
at most {MOST_COMPARISONS} comparisons each, and with 2 on an error."""


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="scripts/verdict-benchmark bisection",
        description=DESCRIPTION,
        epilog=NOTES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--program", type=Path, metavar="PATH", help="score this photofinish and build nothing")
    add("--trials", type=int, default=20, metavar="N", help="how many histories to search (default: 20)")
    add("--seed", type=int, default=0, metavar="N", help="chooses the histories and the load's bursts (default: 0)")
    add("--tools", nargs="+", choices=TOOLS, default=TOOLS, help="the tools to score (default: both)")
    add("--percent", type=int, default=5, metavar="N", help="the work that the slow commit adds (default: 5)")
    add("--no-load", action="store_true", help="start no background load")
    add("--output", type=Path, metavar="FILE", help="save each search there when it ends, as a line of JSON")
    options = parser.parse_args()
    if options.trials < 1 or options.percent < 1:
        parser.error("--trials and --percent must be 1 or more")
    program = options.program
    if "photofinish" in options.tools and not (program and program.is_file() and os.access(program, os.X_OK)):
        parser.error("--program must name a photofinish program")
    return options


def score(options: argparse.Namespace, shared: Path, raw: TextIO) -> list[Search]:
    settings = Settings(options.trials, options.seed, options.percent, load=not options.no_load)
    asv_environments = shared / "environments"
    tools: list[Tool] = []
    if "photofinish" in options.tools:
        tools.append(Bisect(options.program.absolute()))
    if "asv" in options.tools:
        asv = AsvFind(shared / "home")
        asv.set_up(asv_environments)
        tools.append(asv)
    searches = []
    try:
        for search in trials.run(settings, tools, asv_environments):
            searches.append(search)
            print(report.raw_line(settings, search), file=raw, flush=True)
            print(report.progress_line(search), file=sys.stderr)
    finally:
        if searches:
            print(report.markdown(settings, tools, searches))
    return searches


def main() -> int:
    # Unwinding ends the children and removes the repositories.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    options = parse()
    try:
        with open(options.output or os.devnull, "w") as raw, tempfile.TemporaryDirectory(prefix="bisection-") as shared:
            searches = score(options, Path(shared), raw)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (ToolError, OSError) as error:
        print(f"bisection: {error}", file=sys.stderr)
        return 2
    return 0 if all(search.meets_requirement for search in searches if search.tool == Bisect.name) else 1


if __name__ == "__main__":
    sys.exit(main())
