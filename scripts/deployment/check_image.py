"""Checks what the runner's image must hold for other systems to work. It reads the Dockerfile, and builds nothing."""

import re
import shlex
import sys
from collections.abc import Iterator
from pathlib import Path
from string import Template

# GKE mounts the driver here, and sets no variable.
DRIVER_PATHS = {"PATH": "/usr/local/nvidia/bin", "LD_LIBRARY_PATH": "/usr/local/nvidia/lib64"}
# Stands for the base image's PATH, which holds cargo. That image has no LD_LIBRARY_PATH.
INHERITED = "/inherited"


def instructions(stage: str) -> Iterator[tuple[str, str]]:
    current = None
    for keyword, rest in re.findall(r"^([A-Z]+) (.*)", Path("deploy/Dockerfile").read_text().replace("\\\n", ""), re.M):
        if keyword == "FROM":
            current = rest.split()[-1]
        elif current == stage:
            yield keyword, rest


def faults() -> Iterator[str]:
    variables = {"PATH": INHERITED, "LD_LIBRARY_PATH": ""}
    commands: list[str] = []
    for keyword, rest in instructions("runner"):
        if keyword == "ENV":
            pairs = (pair.split("=", 1) for pair in shlex.split(rest))
            variables.update({name: Template(value).safe_substitute(variables) for name, value in pairs})
        elif keyword == "RUN":
            commands += (command.strip() for command in rest.split("&&"))

    for name, directory in (*DRIVER_PATHS.items(), ("PATH", INHERITED)):
        entries = variables[name].split(":")
        if directory not in entries:
            yield f"The runner's image lacks {directory} in {name}"
        elif "" in entries:
            yield f"The runner's image has an empty entry in {name}, which means the current directory"
    if not any(command.startswith("apt-get install") and "git-lfs" in command.split() for command in commands):
        yield "The runner's image does not install git-lfs"
    if not any(command.startswith("git lfs install --system") for command in commands):
        yield "The runner's image does not set up the LFS filter for the whole system"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
