"""The command line."""

from __future__ import annotations

import argparse
import os
import signal
import sys
import tempfile
from pathlib import Path

from verdicts.commands import ToolError

from . import report, trials
from .report import LARGE_PERCENT
from .trials import THRESHOLD_PERCENT, Settings, Trial

DESCRIPTION = f"""\
Counts how often an unrelated edit moves the benchmarks of a Rust crate. Each edit
adds a function that nothing calls to one file of the library, which moves other
code, and is compared with REPO's HEAD at a threshold of {THRESHOLD_PERCENT}%. An edit that does
not compile, or ends up in no program, is replaced by one to another file.
Prints Markdown tables, even if it is interrupted. Run nothing else meanwhile."""

NOTES = f"""\
REPO is cloned, and not changed. Flags after -- go to `photofinish compare`.

Exits with 1 if a row is flagged beyond {LARGE_PERCENT}%, and with 2 on an error."""


def parse(words: list[str]) -> tuple[Settings, Path | None]:
    parser = argparse.ArgumentParser(
        prog="scripts/verdict-benchmark layout",
        usage="%(prog)s REPO [OPTION...] [-- FLAG...]",
        description=DESCRIPTION,
        epilog=NOTES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("repository", type=Path, metavar="REPO", help="a local git repository with a committed photofinish.toml")
    add("--edits", type=int, default=20, metavar="N", help="how many edits to measure (default: 20)")
    add("--seed", type=int, default=0, metavar="N", help="chooses the edits (default: 0)")
    add("--unaligned", action="store_true", help="keep Photofinish from aligning functions and from varying the layout")
    add("--json", type=Path, metavar="FILE", help="save all edits and rows there, after each edit")
    add("--photofinish", type=Path, required=True, metavar="PATH", help="score this program and do not build it")
    split = words.index("--") if "--" in words else len(words)
    options, flags = parser.parse_args(words[:split]), words[split + 1 :]
    if options.edits < 1:
        parser.error("--edits must be 1 or more")
    if not options.repository.is_dir():
        parser.error(f"{options.repository} is not a directory")
    if not (options.photofinish.is_file() and os.access(options.photofinish, os.X_OK)):
        parser.error("--photofinish must name a photofinish program")
    if {"--no-cache", "--sandbox"} & set(flags):
        parser.error("--no-cache and --sandbox keep no builds, so no edit could be found in a program")
    repository, program = options.repository.resolve(), options.photofinish.absolute()
    return Settings(repository, program, options.edits, options.seed, options.unaligned, flags), options.json


def score(settings: Settings, scratch: Path, raw_file: Path | None) -> list[Trial]:
    done: list[Trial] = []

    def save() -> None:
        if raw_file:
            report.save(raw_file, settings, done)

    # A file that cannot be written should fail now, and not after the first edit.
    save()
    try:
        for trial in trials.run(settings, scratch):
            done.append(trial)
            save()
            print(report.progress_line(trial), file=sys.stderr)
    finally:
        if any(trial.rows for trial in done):
            print(report.markdown(settings, done))
    return done


def main() -> int:
    # Unwinding ends the children and removes the clone.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    settings, raw_file = parse(sys.argv[1:])
    try:
        with tempfile.TemporaryDirectory(prefix="layout-") as scratch:
            done = score(settings, Path(scratch), raw_file)
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (ToolError, OSError) as error:
        print(f"layout: {error}", file=sys.stderr)
        return 2
    return 1 if any(report.is_large_flag(row) for trial in done for row in trial.rows) else 0


if __name__ == "__main__":
    sys.exit(main())
