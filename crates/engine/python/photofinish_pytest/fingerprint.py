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

    import pytest

# The catalog is one message, and the protocol limits its size.
MOST_CHARACTERS = 500_000


class Function(NamedTuple):
    fingerprint: str
    text: str


def of(item: pytest.Item) -> str | None:
    """A hash of the test's function. Its name, decorators, docstring, comments and layout do not count."""
    function = _function(item)
    return function.fingerprint if function else None


def texts(items: Iterable[pytest.Item]) -> dict[str, str]:
    """The source of the tests' functions, by their fingerprints."""
    found = dict(filter(None, map(_function, items)))
    return found if sum(map(len, found.values())) <= MOST_CHARACTERS else {}


def _function(item: pytest.Item) -> Function | None:
    function = getattr(item, "function", None)
    code = getattr(inspect.unwrap(function), "__code__", None) if function else None
    return _by_first_line(code.co_filename).get(code.co_firstlineno) if code else None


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
            digest = hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
            found[first_line] = Function(digest, "\n".join(lines[node.lineno - 1 : node.end_lineno]) + "\n")
    return found
