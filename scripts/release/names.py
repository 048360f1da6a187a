"""The commands, flags and variables that a release offers."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from .repository import ROOT
from .service import output

FLAG = re.compile(r"^ +(?:(-\w), )?(--[\w-]+)( <.+?>)?(.*?)(?=^ +(?:-\w, )?--\w|\Z)", re.MULTILINE | re.DOTALL)


def commands(program: Path, words: tuple[str, ...] = ()) -> dict[str, Any]:
    """Each command's usage line, and every way to spell one of its flags."""
    # Only the short help has the values of a flag on its own line.
    text = output(program, *words, "-h")
    usage = text.split("Usage: ")[1].splitlines()[0]
    found = {" ".join([program.name, *words]): {"usage": usage, "flags": flags(text.split("\nOptions:\n")[1])}}
    for name in re.findall(r"^  (\S+)", text.partition("\nCommands:\n")[2].split("\n\n")[0], re.MULTILINE):
        if name != "help":
            found.update(commands(program, (*words, name)))
    return found


def flags(options: str) -> list[str]:
    spellings: list[str] = []
    for short, long, placeholder, description in FLAG.findall(options):
        values = listed("possible values", description) or ["VALUE"]
        for name in filter(None, [long, short, *listed("alias(?:es)?", description)]):
            spellings += [f"{name}={value}" for value in values] if placeholder else [name]
    return [spelling for spelling in spellings if spelling not in ("--help", "-h")]


def listed(label: str, description: str) -> list[str]:
    found = re.search(rf"\[{label}: (.+?)\]", description)
    return found[1].split(", ") if found else []


def variables() -> list[str]:
    """Those that the docs name, less the `_FILE` that each secret also has."""
    text = "\n".join(page.read_text() for page in (ROOT / "docs").rglob("*.md"))
    return sorted({name.removesuffix("_FILE") for name in re.findall(r"\b(?:PHOTOFINISH_\w+|DATABASE_URL)", text)})
