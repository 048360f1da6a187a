"""Notices the first call of a changed function, and then costs nothing, so that the same calls can be timed.

A probe is a copy of the function's code that begins by reporting. The report puts the function's own code back.
"""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable, Sequence
from types import CodeType, FunctionType
from typing import NamedTuple

from . import changes
from .changes import Function

REPORT = "__photofinish_reach__"


class Probe(NamedTuple):
    label: str
    own: CodeType
    probing: CodeType
    functions: list[FunctionType]


class Probes:
    def __init__(self, on_call: Callable[[str], None]) -> None:
        self._on_call = on_call
        self._probes: list[Probe] = []
        self._armed: set[int] = set()
        setattr(builtins, REPORT, self._report)

    def __len__(self) -> int:
        return len(self._probes)

    def add(self, source: bytes, label: str, changed: Sequence[Function], live: Sequence[FunctionType]) -> bool:
        """`live` are the module's functions. False if one runs other code than its source gives, and has no probe."""
        is_complete = True
        for file in {function.__code__.co_filename for function in live}:
            first = len(self._probes)
            own, probing = (
                _compile(source, file, {}),
                _compile(source, file, {one: first + n for n, one in enumerate(changed)}),
            )
            for one in changed:
                key = one.first_line, one.name.rpartition(".")[2]
                functions = [function for function in live if _begins_at(function.__code__, file, one.first_line)]
                # A function that the compiler dropped as dead code cannot be called.
                code = own.get(key, _nothing.__code__)
                is_complete &= all(function.__code__ == code for function in functions)
                functions = [function for function in functions if function.__code__ == code]
                self._probes.append(Probe(f"{label}: {one.name}", code, probing.get(key, code), functions))
        return is_complete

    def arm(self) -> None:
        for number, probe in enumerate(self._probes):
            self._armed.add(number)
            _replace_code(probe.functions, probe.own, probe.probing)

    def _report(self, number: int) -> None:
        if number in self._armed:
            self._armed.discard(number)
            probe = self._probes[number]
            _replace_code(probe.functions, probe.probing, probe.own)
            self._on_call(probe.label)


def _replace_code(functions: Sequence[FunctionType], old: CodeType, new: CodeType) -> None:
    for function in functions:
        # The project may have put other code there meanwhile.
        if function.__code__ == old:
            function.__code__ = new


def _compile(source: bytes, file: str, numbers: dict[Function, int]) -> dict[tuple[int, str], CodeType]:
    """Each code object of the module. The functions in `numbers` begin by reporting their number."""
    module = ast.parse(source)
    for function, node in changes.definitions(module):
        if function in numbers:
            report = ast.Expr(ast.Call(ast.Name(REPORT, ast.Load()), [ast.Constant(numbers[function])], []))
            node.body.insert(ast.get_docstring(node) is not None, ast.copy_location(report, node.body[0]))
    found, unvisited = {}, [compile(ast.fix_missing_locations(module), file, "exec", dont_inherit=True)]
    while unvisited:
        code = unvisited.pop()
        found[_key(code)] = code
        unvisited += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
    return found


def _begins_at(code: CodeType, file: str, line: int) -> bool:
    """A lambda there is a default or a part of a decorator."""
    return (code.co_filename, code.co_firstlineno) == (file, line) and code.co_name != "<lambda>"


def _key(code: CodeType) -> tuple[int, str]:
    return code.co_firstlineno, code.co_name


def _nothing() -> None:
    pass
