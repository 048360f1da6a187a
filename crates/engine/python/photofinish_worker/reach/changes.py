"""Compares two versions of a module, and tells what acts on import from what acts only when it is called."""

from __future__ import annotations

import ast
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple, Union

Definition = Union[ast.FunctionDef, ast.AsyncFunctionDef]

# These only wrap a function. Any other decorator may read its source or its bytecode, as a JIT compiler does.
PLAIN_DECORATORS = {
    *("property", "setter", "getter", "deleter", "staticmethod", "classmethod", "abstractmethod"),
    *("cache", "lru_cache", "cached_property", "wraps", "singledispatch", "singledispatchmethod"),
    *("contextmanager", "asynccontextmanager", "overload", "override", "final", "deprecated"),
    *("fixture", "parametrize", "skip", "skipif", "xfail", "filterwarnings", "benchmark"),
}


class Function(NamedTuple):
    """A function or method. What is nested in it counts as part of it."""

    name: str
    # That of its first decorator, as in its code object.
    first_line: int
    last_line: int


class Changes(NamedTuple):
    functions: list[Function]
    # False if a constant, a default, a decorator, an import or the like differs too.
    are_only_in_functions: bool


def between(own: bytes, other: bytes) -> Changes:
    """The functions are those of `own`. Raises SyntaxError or ValueError if either version cannot be parsed."""
    own_outline, own_bodies = _split(own, other)
    other_outline, other_bodies = _split(other, own)
    changed = [function for key, (function, body) in own_bodies.items() if body != other_bodies.get(key, (0, None))[1]]
    return Changes(changed, own_outline == other_outline)


def definitions(node: ast.AST, prefix: str = "") -> Iterator[tuple[Function, Definition]]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.FunctionDef, ast.AsyncFunctionDef)):
            first_line = min(part.lineno for part in (child, *child.decorator_list))
            yield Function(prefix + child.name, first_line, child.end_lineno or first_line), child
        elif not isinstance(child, ast.expr):
            yield from definitions(child, f"{prefix}{child.name}." if isinstance(child, ast.ClassDef) else prefix)


def _split(source: bytes, other: bytes) -> tuple[str, dict[tuple[str, int], tuple[Function, str]]]:
    """The module without its functions' bodies, and those bodies. Comments and layout are in neither."""
    module = ast.parse(source)
    reads_docstrings = b"__doc__" in source or b"__doc__" in other
    bodies, seen = {}, Counter[str]()
    for function, node in list(definitions(module)):
        seen[function.name] += 1
        bodies[function.name, seen[function.name]] = function, "".join(map(ast.dump, node.body))
        if all(_decorator_name(decorator) in PLAIN_DECORATORS for decorator in node.decorator_list):
            # A caller can tell a generator function from another without calling it.
            yields = any(isinstance(inner, (ast.Yield, ast.YieldFrom)) for inner in ast.walk(node))
            # PLY builds its grammar from the docstrings of functions with these prefixes.
            docstring = ast.get_docstring(node) if reads_docstrings or node.name.startswith(("t_", "p_")) else ""
            node.body = [ast.Expr(ast.Constant(f"{yields} {docstring}"))]
    for scope in ast.walk(module):
        if isinstance(scope, (ast.Module, ast.ClassDef)) and not reads_docstrings and ast.get_docstring(scope):
            del scope.body[0]
    module.body = [statement for statement in module.body if not _is_inert_addition(statement, other)]
    return ast.dump(module), bodies


def _decorator_name(decorator: ast.expr) -> str | None:
    called = decorator.func if isinstance(decorator, ast.Call) else decorator
    return called.attr if isinstance(called, ast.Attribute) else getattr(called, "id", None)


def _is_inert_addition(statement: ast.stmt, other: bytes) -> bool:
    """Whether this defines a function that the other version never names, and runs nothing to do so."""
    if not isinstance(statement, (ast.FunctionDef, ast.AsyncFunctionDef)) or statement.name.startswith("__"):
        return False
    runs_code = statement.decorator_list or any(isinstance(node, ast.Call) for node in ast.walk(statement.args))
    return not runs_code and statement.name.encode() not in other
