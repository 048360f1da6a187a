"""Fails if a Markdown link, or a page's path in the source, leads to no file or no heading."""

import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from functools import cache
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token


@cache
def tokens(page: Path) -> list[Token]:
    return MarkdownIt().enable("table").parse(page.read_text())


def anchors(page: Path) -> Iterator[str]:
    """The anchors that GitHub gives a page's headings."""
    seen: Counter[str] = Counter()
    for opening, heading in pairwise(tokens(page)):
        if opening.type == "heading_open":
            text = "".join(part.content for part in heading.children or [])
            anchor = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
            seen[anchor] += 1


def links(file: Path) -> Iterator[tuple[Path, str]]:
    """Each link, with the directory that it starts from."""
    if file.suffix == ".md":
        for part in (part for block in tokens(file) for part in block.children or []):
            if part.type in ("link_open", "image"):
                yield file.parent, str(part.attrs.get("href") or part.attrs["src"])
    else:
        for path in re.findall(r"\bdocs/[\w/-]+\.md(?:#[\w-]+)?", file.read_text(errors="replace")):
            yield Path(), path


def is_dead(file: Path, start: Path, link: str) -> bool:
    address = urlsplit(link)
    if address.scheme:
        return False
    target = start / unquote(address.path) if address.path else file
    return not target.exists() or (bool(address.fragment) and address.fragment not in anchors(target))


def main() -> None:
    listed = subprocess.check_output(["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"], text=True)
    # A release's records and migrations never change, and a test's files belong to made-up projects.
    names = [name for name in listed.split("\0") if not re.search(r"^migrations/|/release/\d|/tests/.*\.rs$", name)]
    files = [Path(name) for name in names if Path(name).is_file()]
    dead = [f"{file}: {link}" for file in files for start, link in links(file) if is_dead(file, start, link)]
    if dead:
        sys.exit("These links are dead:\n" + "\n".join(dead))


if __name__ == "__main__":
    main()
