"""The built-in GPU cases, each of which checks itself against the CPU."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from verdicts import commands
from verdicts.commands import ToolError
from verdicts.figures import Figure
from verdicts.report import duration, table

from .kit import PROGRAMS, Gpu
from .section import Section, check

REFERENCE_MODEL = "NVIDIA H200"
# nvCOMP 6.0 for CUDA 13, called directly on that card, on 256 MiB of uint32 in chunks of 64 KiB.
# Each has the ratio, then encoding and decoding in GB/s.
REFERENCE = {
    ("lz4", "ramp"): (1.00, 39, 400),
    ("lz4", "small-integers"): (1.34, 11, 60),
    ("snappy", "ramp"): (0.99, 60, 328),
    ("snappy", "small-integers"): (1.86, 7.5, 165),
    ("gdeflate", "ramp"): (1.51, 21, 81),
    ("gdeflate", "small-integers"): (1.99, 9.7, 100),
    ("zstd", "ramp"): (1.52, 18, 62),
    ("zstd", "small-integers"): (2.82, 9.4, 54),
    ("bitcomp", "ramp"): (11.9, 934, 683),
    ("bitcomp", "small-integers"): (3.96, 933, 861),
    ("cascaded", "ramp"): (200, 112, 783),
    ("cascaded", "small-integers"): (3.94, 105, 827),
}
RATIO_TOLERANCE = 0.02
LEAST_SHARE_OF_REFERENCE = 0.9

Case = dict[str, Any]


def correctness() -> Section:
    runs = {
        "Compressors": _run("compressors", "--runs", "3"),
        # Its last chunk is short, and its elements are the narrowest.
        "Compressors, 100,001 bytes of uint8": _run(
            "compressors", "--runs", "3", "--size", "100001B", "--type", "uint8"
        ),
        "Operators, float32": (operators := _run("operators")),
        "Operators, float64": _run("operators", "--runs", "3", "--type", "float64"),
    }
    rows = [
        (case["name"], duration(_value(case, "time")), f"{_value(case, 'of_copy_rate'):.2f}")
        for case in operators
        if case["status"] == "ok" and "8192x8192" in case["name"]
    ]
    details = table(("Case", "Time", "Share of the card's copy rate"), rows) + _faults(*runs.values())
    return Section([_all_right(label, cases) for label, cases in runs.items()], details)


def nvcomp_throughput(gpu: Gpu) -> Section:
    cases = _run("compressors", "--runs", "10", "--size", "256MiB", "--data", "ramp,small-integers")
    figures = [_all_right("Compressors, 256 MiB", cases)]
    if faults := _faults(cases):
        return Section(figures, faults)
    by_name = {case["name"]: case for case in cases}
    rows, ratio_errors, shares = [], [], []
    for (codec, data), (ratio, *rates) in REFERENCE.items():
        halves = [by_name[f"compressors/nvcomp-{codec}/{half}/{data}/uint32/256MiB"] for half in ("encode", "decode")]
        own_ratio, own_rates = _value(halves[0], "ratio"), [_value(half, "throughput") / 1e9 for half in halves]
        ratio_errors.append(abs(own_ratio / ratio - 1))
        shares += [own / rate for own, rate in zip(own_rates, rates)]
        pairs = zip((own_ratio, *own_rates), (ratio, *rates))
        rows.append((codec, data, *(f"{own:.3g} ({reference:g})" for own, reference in pairs)))

    # An option block that nvCOMP read differently would change a ratio.
    worst, required = max(ratio_errors), f"within {RATIO_TOLERANCE:.0%}"
    figures.append(check("Ratios against the reference", f"within {worst:.1%}", required, worst <= RATIO_TOLERANCE))
    label, seen = "Throughput as a share of the reference", f"{min(shares):.2f} to {max(shares):.2f}"
    if gpu.model == REFERENCE_MODEL:
        figures.append(
            check(label, seen, f"at least {LEAST_SHARE_OF_REFERENCE}", min(shares) >= LEAST_SHARE_OF_REFERENCE)
        )
    else:
        figures.append(Figure(label, f"{seen}, on another model of card"))
    legend = f"The figures in brackets are those of nvCOMP 6.0 for CUDA 13, called directly on an {REFERENCE_MODEL}."
    return Section(figures, f"{legend}\n\n" + table(("Codec", "Data", "Ratio", "Encode, GB/s", "Decode, GB/s"), rows))


def _run(*flags: str) -> list[Case]:
    command = [str(PROGRAMS / "photofinish-suite"), *flags, "--device", "gpu", "--format", "json"]
    finished = commands.run(command, Path.cwd(), exit_codes=(0, 2))
    if not finished.output:
        raise ToolError(finished.log)
    return list(json.loads(finished.output)["benchmarks"])


def _all_right(label: str, cases: list[Case]) -> Figure:
    right = sum(case["status"] == "ok" for case in cases)
    return check(label, f"{right} of {len(cases)} right", "all", 0 < right == len(cases))


def _faults(*runs: list[Case]) -> str:
    return "".join(f"\n\n`{case['name']}`: {case['reason']}" for run in runs for case in run if case["status"] != "ok")


def _value(case: Case, metric: str) -> float:
    return float(next(entry["value"] for entry in case["metrics"] if entry["name"] == metric))
