"""Tells whether a benchmark's own function has changed."""

from __future__ import annotations

import ast
import functools
import hashlib
import importlib.util
import inspect
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from collections.abc import Iterable

# The catalog is one message, and the protocol limits its size.
MOST_CHARACTERS = 500_000


class Function(NamedTuple):
    fingerprint: str
    text: str


def of(function: object, *helpers: object) -> Function | None:
    """A hash of the function and its helpers. Names, decorators, docstrings, comments and layout do not count."""
    own, others = _find(function), list(filter(None, map(_find, helpers)))
    if own is None or not others:
        return own
    fingerprints, sources = zip(own, *others)
    return Function(_digest(fingerprints), "\n".join(sources))


def texts(functions: Iterable[Function | None]) -> dict[str, str]:
    """The functions' source, by their fingerprints."""
    found = dict(filter(None, functions))
    return found if sum(map(len, found.values())) <= MOST_CHARACTERS else {}


def _find(function: object) -> Function | None:
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    return _by_first_line(code.co_filename).get(code.co_firstlineno) if code else None


def _digest(parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:16]


@functools.cache
def _by_first_line(path: str) -> dict[int, Function]:
    try:
        source = Path(path).read_bytes()
        module, lines = ast.parse(source), importlib.util.decode_source(source).split("\n")
    except (OSError, SyntaxError, ValueError):
        return {}
    found = {}
    for node in ast.walk(module):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            body = node.body if ast.get_docstring(node) is None else node.body[1:]
            text = [argument.arg for argument in node.args.args] + [ast.dump(statement) for statement in body]
            first_line = min(part.lineno for part in (node, *node.decorator_list))
            found[first_line] = Function(_digest(text), "\n".join(lines[node.lineno - 1 : node.end_lineno]) + "\n")
    return found
