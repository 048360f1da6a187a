"""Slows one function of networkx down for each call of `graphs`. It runs in that project's root, with a seed.

It prints the chosen functions as JSON. Each is drawn from those that its call alone runs, however hot or cold.
"""

from __future__ import annotations

import ast
import inspect
import json
import sys
import timeit
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from random import Random
from types import CodeType, FrameType

from . import graphs

# Half of the slowdowns are a loop in Python, and half a call into C.
STATEMENTS = ("for _planted in range({}): pass", "sum(range({}))")
# A function that runs more often would need less than one step each time.
MOST_RUNS = 1000


def runs_of_functions(call: Callable[[], object]) -> Counter[CodeType]:
    # A generator is entered again at each step, in the same frame.
    frames: set[FrameType] = set()
    sys.setprofile(lambda frame, event, _: frames.add(frame) if event == "call" else None)
    try:
        call()
    finally:
        sys.setprofile(None)
    return Counter(frame.f_code for frame in frames)


def is_plain_function(code: CodeType) -> bool:
    is_of_networkx = Path(code.co_filename).is_relative_to(Path("networkx").absolute())
    return is_of_networkx and not code.co_name.startswith("<") and bool(code.co_flags & inspect.CO_OPTIMIZED)


def seconds(call: Callable[[], object] | str) -> float:
    return min(timeit.repeat(call, number=1, repeat=40))


def insert(statement: str, code: CodeType) -> None:
    """Makes it the function's first, after any docstring."""
    path = Path(code.co_filename)
    lines = path.read_text().splitlines(keepends=True)
    functions = (node for node in ast.walk(ast.parse("".join(lines))) if isinstance(node, ast.FunctionDef))
    function = min((node for node in functions if node.lineno >= code.co_firstlineno), key=lambda node: node.lineno)
    first = function.body[1 if ast.get_docstring(function) else 0]
    line = min(node.lineno for node in [first, *getattr(first, "decorator_list", [])])
    lines.insert(line - 1, f"{' ' * first.col_offset}{statement}\n")
    path.write_text("".join(lines))


def main() -> None:
    rng, calls = Random(sys.argv[1]), graphs.calls()
    times = {name: seconds(call) for name, call in calls.items()}
    runs = {name: runs_of_functions(call) for name, call in calls.items()}
    users = Counter(code for counts in runs.values() for code in counts)
    shares = rng.sample([0.1 * 10 ** (step / (len(calls) - 1)) for step in range(len(calls))], len(calls))
    planted = []
    for number, (name, share) in enumerate(zip(calls, shares)):
        own = [code for code, count in runs[name].items() if users[code] == 1 and count <= MOST_RUNS]
        code = rng.choice(sorted(filter(is_plain_function, own), key=lambda one: (one.co_filename, one.co_firstlineno)))
        statement, wanted, steps = STATEMENTS[number % 2], share * times[name], 100
        for _ in range(3):
            took = seconds(f"for _ in range({runs[name][code]}):\n {statement.format(steps)}")
            steps = max(round(steps * wanted / took), 1)
        planted.append((name, code, statement.format(steps)))
    # From the bottom up, so that the lines of those to come stay where they are.
    for _, code, statement in sorted(planted, key=lambda one: -one[1].co_firstlineno):
        insert(statement, code)
    files = {name: Path(code.co_filename).relative_to(Path.cwd()) for name, code, _ in planted}
    print(json.dumps({name: [str(files[name]), code.co_qualname] for name, code, _ in planted}))


if __name__ == "__main__":
    main()
