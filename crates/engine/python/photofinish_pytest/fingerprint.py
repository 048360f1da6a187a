"""Tells whether a benchmark's own function has changed."""

from __future__ import annotations

import ast
import functools
import hashlib
import inspect
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest


def of(item: pytest.Item) -> str | None:
    """A hash of the test's function. Its name, decorators, docstring, comments and layout do not count."""
    function = getattr(item, "function", None)
    code = getattr(inspect.unwrap(function), "__code__", None) if function else None
    return _by_first_line(code.co_filename).get(code.co_firstlineno) if code else None


@functools.cache
def _by_first_line(path: str) -> dict[int, str]:
    try:
        module = ast.parse(Path(path).read_bytes())
    except (OSError, SyntaxError, ValueError):
        return {}
    found = {}
    for node in ast.walk(module):
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef)):
            body = node.body if ast.get_docstring(node) is None else node.body[1:]
            text = [argument.arg for argument in node.args.args] + [ast.dump(statement) for statement in body]
            first_line = min(part.lineno for part in (node, *node.decorator_list))
            found[first_line] = hashlib.sha256(ascii(text).encode()).hexdigest()[:16]
    return found
