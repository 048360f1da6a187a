"""Fails if source files import each other in a circle, or a folder holds too many files."""

import graphlib
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

MOST_FILES = 16
# Their files are generated, recorded or numbered, and nobody browses them.
UNLIMITED = re.compile(r"^\.sqlx$|^migrations$|/store/data$|/release/\d|^fuzz/")

Name = tuple[str, ...]


def expand(tree: str) -> Iterator[Name]:
    """The paths in a `use` tree: `a::{b, c::d}` gives `a::b` and `a::c::d`."""
    prefixes: list[Name] = [()]
    path: Name = ()
    for token in re.findall(r"\w+ as \w+|\w+|[{},*]", tree + ","):
        if token == "{":
            prefixes.append(prefixes[-1] + path)
        elif token not in ",}":
            path += (token,)
            continue
        elif path:
            yield prefixes[-1] + (() if path == ("self",) else path)
        path = ()
        if token == "}":
            prefixes.pop()


class Crate:
    def __init__(self, source: Path) -> None:
        self.files: dict[Name, Path] = {}
        for file in source.rglob("*.rs"):
            module = file.relative_to(source).with_suffix("").parts
            self.files[module[:-1] if module[-1] in ("mod", "lib", "main") else module] = file
        unwanted = re.compile(r"#\[cfg\(test\)\]\nmod tests \{.*|//[^\n]*", re.DOTALL)
        self.code = {module: unwanted.sub("", file.read_text()) for module, file in self.files.items()}

    def uses(self, module: Name, start: str = r"(?:pub(?:\(\w+\))? )?") -> Iterator[Name]:
        for tree in re.findall(rf"^ *{start}use ([^;]+);", self.code[module], re.MULTILINE):
            yield from expand(tree)

    def defines(self, module: Name, name: str) -> bool:
        item = rf"^(?:pub\S* )?(?:async )?(?:struct|enum|trait|type|const|static|fn) {name}\b"
        return re.search(item, self.code.get(module, ""), re.MULTILINE) is not None

    def definer(self, module: Name, path: Name) -> Name | None:
        """The module that defines what `module` calls `path`. Re-exports are followed."""
        first, rest = path[0].split()[0], path[1:]
        if first in ("crate", "super", "self") or (*module, first) in self.files:
            inner = {"crate": (), "super": module[:-1], "self": module}.get(first, (*module, first))
            return (self.definer(inner, rest) or inner) if rest else inner
        if self.defines(module, first):
            return module
        for *parent, last in self.uses(module):
            if parent and parent[0] != first and last.split()[-1] == first:
                return self.definer(module, (*parent, last, *rest))
        globs = (module + used[:1] for used in self.uses(module, r"pub\S* ") if used[-1] == "*")
        return next((inner for inner in globs if self.defines(inner, first)), None)

    def imports(self, module: Name) -> set[Name]:
        body = re.sub(r"\buse [^;]+;", "", self.code[module])
        inline = (tuple(path.split("::")) for path in re.findall(r"(?<![\w:])[a-z_]+(?:::\w+)+", body))
        # A file that only re-exports a name does not depend on it.
        words = set(re.findall(r"\w+", re.sub(r"\bmod \w+;", "", body)))
        named = (path for path in self.uses(module) if path[-1].split()[-1] in words)
        definers = (self.definer(module, path) for path in (*named, *inline))
        return {definer for definer in definers if definer is not None and definer != module}

    def circle(self) -> list[Path]:
        try:
            graphlib.TopologicalSorter({module: self.imports(module) for module in self.files}).prepare()
        except graphlib.CycleError as error:
            return [self.files[module] for module in reversed(error.args[1])]
        return []


def faults() -> Iterator[str]:
    for source in sorted(Path().glob("[cb]*/*/src")):
        if circle := Crate(source).circle():
            yield "These files import each other: " + " -> ".join(map(str, circle))
    listing = subprocess.run(["git", "ls-files"], capture_output=True, text=True, check=True).stdout
    for folder, count in Counter(str(Path(file).parent) for file in listing.splitlines()).items():
        if count > MOST_FILES and not UNLIMITED.search(folder):
            yield f"{folder} holds {count} files, and the limit is {MOST_FILES}: group them in folders"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
