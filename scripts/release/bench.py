"""Measures `photofinish-suite`, which is built on photofinish-bench, with `photofinish compare`."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from .service import environment, output

SAMPLES_KEPT = 5
# Between them they have bytes, a further metric and, with no card visible, a skip.
CASES = """\
builtin = false

[[compressor]]
name = "encode"
codec = "zstd"
level = {level}
operation = "encode"
data = "small-integers"
size = "64KiB"

[[compressor]]
name = "on-gpu"
codec = "nvcomp-lz4"
operation = "encode"
data = "small-integers"
size = "64KiB"
"""


def compare(engine: Path, worker: list[str], checkout: Path) -> Any:
    """The Comparison of a head whose `encode` is many times slower."""
    git = ("git", "-C", checkout, "-c", "user.name=maintainer", "-c", "user.email=maintainer@example.invalid")
    output("git", "init", "--quiet", checkout)
    run = json.dumps(shlex.join([*worker, "--cases", "cases.toml"]))
    (checkout / "photofinish.toml").write_text(f'[[suite]]\nname = "rust"\nharness = "native"\nrun = {run}\n')
    for level in (1, 15):
        (checkout / "cases.toml").write_text(CASES.format(level=level))
        output(*git, "add", "--all")
        output(*git, "commit", "--quiet", "--no-gpg-sign", "--message", f"Use level {level}")
    command: list[str | Path] = [engine, "compare", "HEAD^", "HEAD", "--format", "json"]
    variables = environment(CUDA_VISIBLE_DEVICES="", XDG_CACHE_HOME=f"{checkout}-cache")
    ended = subprocess.run(command, cwd=checkout, env=variables, capture_output=True, text=True)
    if ended.returncode != 1:
        raise SystemExit(f"compare exited {ended.returncode}, and not 1:\n{ended.stdout}{ended.stderr}")
    return json.loads(ended.stdout)


def transcript(binaries: Path, scratch: Path) -> list[Any]:
    """Of one process, with only the last of each run of samples."""
    tap = [sys.executable, "-I", str(Path(__file__).with_name("worker_tap.py")), str(scratch / "transcript")]
    compare(binaries / "photofinish", [*tap, str(binaries / "photofinish-suite")], scratch / "rust")
    processes = [list(map(json.loads, file.read_text().splitlines())) for file in scratch.glob("transcript-*")]
    fullest = max(processes, key=lambda turns: len({turn["reply"]["type"] for turn in turns}))
    is_sample = [turn["reply"]["type"] == "sample" for turn in fullest]
    return [turn for index, turn in enumerate(fullest) if not all(is_sample[index : index + SAMPLES_KEPT + 1])]
