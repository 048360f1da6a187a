"""Edits that no benchmark runs, but that stay in the linked program and so move other code."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from random import Random

# These files are seldom part of the library that a benchmark links.
OUTSIDE_THE_LIBRARY = re.compile(r"^(bin/|main\.rs$)|(^|[/_])tests?(/|\.rs$)")


@dataclass(frozen=True)
class Edit:
    # From the repository's root.
    file: str
    # A program that holds this text holds the function too, even if it is stripped.
    mark: str
    steps: int
    table_bytes: int
    code: str


def library_files(root: Path) -> list[str]:
    """The sources of the crate at the root, or else those of every library in the workspace."""
    libraries = [root / "src/lib.rs"] if (root / "src/lib.rs").is_file() else root.glob("**/src/lib.rs")
    return sorted(
        str(file.relative_to(root))
        for library in libraries
        for file in library.parent.rglob("*.rs")
        # Writing through a link could edit a file outside the clone.
        if file.resolve().is_relative_to(root.resolve())
        and not OUTSIDE_THE_LIBRARY.search(str(file.relative_to(library.parent)))
    )


def draw(rng: Random, file: str) -> Edit:
    """The code names no path and allows no lint, so that it suits any edition, `no_std` and `forbid`."""
    mark = f"unrelated_edit_{rng.getrandbits(64):016x}"
    # Each doubling of the size is as likely as the next.
    steps = round(2 ** rng.uniform(0, 8))
    table_bytes = round(2 ** rng.uniform(3, 12)) if rng.random() < 0.5 else 0
    body = [
        f"state = state.wrapping_mul({rng.getrandbits(rng.choice((16, 64))) | 1}).rotate_left({rng.randrange(1, 64)});"
        for _ in range(steps)
    ]
    if table_bytes:
        body.insert(0, f"static TABLE: [u8; {table_bytes}] = {list(rng.randbytes(table_bytes))};")
        body.append(f"state ^= TABLE[(state % {table_bytes}) as usize] as u64;")
    lines = (
        "#[inline(never)]",
        f"fn {mark}(mut state: u64) -> u64 {{",
        *(f"    {line}" for line in (*body, "state")),
        "}",
        "#[used]",
        f'static {mark.upper()}: (fn(u64) -> u64, &str) = ({mark}, "{mark}");',
    )
    return Edit(file, mark, steps, table_bytes, "\n\n" + "\n".join(lines) + "\n")


def apply(root: Path, edit: Edit) -> None:
    with (root / edit.file).open("a") as source:
        source.write(edit.code)


def is_linked(edit: Edit, builds: Path) -> bool:
    """Whether a program under `builds` holds the edit. None does if its file is behind a `cfg` that is off."""
    programs = (path for path in builds.rglob("*") if path.is_file() and path.stat().st_mode & 0o100)
    # The newest come first, since the one that was just linked is among them.
    for program in sorted(programs, key=lambda path: -path.stat().st_mtime):
        content = program.read_bytes()
        if content.startswith(b"\x7fELF") and edit.mark.encode() in content:
            return True
    return False
