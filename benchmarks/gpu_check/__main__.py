"""The command line."""

from __future__ import annotations

import argparse
import platform
import signal
import sys
import time
from collections.abc import Callable
from pathlib import Path

from verdicts.commands import ToolError

from . import built_in, isolation, kit, lockstep
from .kit import Gpu, UnfitMachineError
from .section import Section, check

DESCRIPTION = """\
Checks Photofinish on this machine's first visible GPU, and writes a report in Markdown.
Run nothing else on the card meanwhile. Exits with 1 if a check fails, and with 2 if there is no GPU."""

# Each part's name on the command line, with its heading and its work.
PARTS: dict[str, tuple[str, Callable[[Gpu], Section]]] = {
    "cases": ("The built-in cases against the CPU", lambda _: built_in.correctness()),
    "nvcomp": ("nvCOMP's throughput", built_in.nvcomp_throughput),
    "stopping": ("Stopping a side", lambda _: isolation.stopping()),
    "rust": ("Lockstep in Rust", lambda _: lockstep.rust(in_sandbox=False)),
    "python": ("Lockstep in Python", lambda _: lockstep.python(in_sandbox=False)),
    "sandbox": ("The card in the sandbox", isolation.sandbox),
    "rust-sandbox": ("Lockstep in Rust, in the sandbox", lambda _: lockstep.rust(in_sandbox=True)),
    "python-sandbox": ("Lockstep in Python, in the sandbox", lambda _: lockstep.python(in_sandbox=True)),
    "torch-cupy": (
        "PyTorch and CuPy, in the sandbox",
        lambda _: lockstep.libraries(["torch", "cupy"], in_sandbox=True),
    ),
    "jax": ("JAX", lambda _: lockstep.libraries(["jax"], in_sandbox=False)),
}


def parse() -> tuple[list[str], Path]:
    parser = argparse.ArgumentParser(prog="gpu-kit/run", description=DESCRIPTION, allow_abbrev=False)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    parser.add_argument("--report", type=Path, default="gpu-report.md", metavar="FILE", help="default: %(default)s")
    options = parser.parse_intermixed_args()
    for name in options.parts:
        if name not in PARTS:
            parser.error(f"no part is named {name!r}; choose from {', '.join(PARTS)}")
    return list(dict.fromkeys(options.parts or PARTS)), options.report


def run_part(work: Callable[[Gpu], Section], gpu: Gpu) -> Section:
    """A part that cannot run has failed, and the others still run."""
    try:
        return work(gpu)
    except (ToolError, OSError, ValueError) as error:
        return Section([check("It ran", "no", "yes", False)], f"````\n{error}\n````")


def check_gpu(names: list[str], report: Path) -> bool:
    gpu = kit.find_gpu()
    kit.enter(gpu)
    # A file that cannot be written should fail now, and not after the first part.
    report.touch()
    started, texts, failed = time.monotonic(), [], []
    for count, name in enumerate(names, start=1):
        heading, work = PARTS[name]
        section = run_part(work, gpu)
        texts.append(f"## {heading}\n\n{section.markdown()}")
        if section.has_failed:
            failed.append(f"`{name}`")
        seconds = time.monotonic() - started
        print(f"{seconds:4.0f} s  {heading}: {section.outcome}", flush=True)
        summary = (
            "Use this report to see what Photofinish has measured on a GPU. To repeat it, run "
            "[the GPU check](../guides/service/gpu.md#checking-a-gpu-machine).\n\n"
            f"The check wrote this report on an {gpu.model}, with "
            f"driver {gpu.driver} and Python {platform.python_version()}. It ran {count} of its {len(PARTS)} parts in "
            f"{seconds:.0f} s, and {'these failed: ' + ', '.join(failed) if failed else 'none failed'}. "
            f"Each comparison has a threshold of {lockstep.THRESHOLD_PERCENT}%."
        )
        report.write_text("\n\n".join(["# GPU report", summary, *texts]) + "\n", encoding="utf-8")
    print(f"The report is in {report}.")
    return not failed


def main() -> int:
    # Unwinding ends the children and removes the repositories.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        return 0 if check_gpu(*parse()) else 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except (UnfitMachineError, OSError) as error:
        print(f"gpu-check: {error}", file=sys.stderr)
        return 2


if __name__ == "__main__":
    sys.exit(main())
