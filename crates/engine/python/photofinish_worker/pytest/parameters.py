"""A digest of a test's parameter values, which is the same in every process and on both checkouts.

An id such as `shape0` names a position, and a set puts another value there in each process.
"""

from __future__ import annotations

import functools
import hashlib
import os
import re
import types
from collections import deque
from enum import Enum
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any

from .fields import own_fields

if TYPE_CHECKING:
    from collections.abc import Callable, Collection

    import pytest

# Anything longer is often random data, so only its length counts.
LONGEST_TEXT = 200
LONGEST_BYTES = 32
LONGEST_COLLECTION = 16
MOST_FIELDS = 64
DEEPEST = 5
# The budget of nested values. A collection splits it evenly, so that a set's order does not decide what is left out.
MOST_PARTS = 512
# Small values whose `repr` is quick and complete.
SHOWN = {
    "builtins": {"NoneType", "bool", "complex", "ellipsis", "float", "range"},
    "datetime": {"date", "datetime", "time", "timedelta", "timezone"},
    "decimal": {"Decimal"},
    "fractions": {"Fraction"},
    "numpy": {"bool", "bool_", "datetime64", "dtype", "number"},
    "operator": {"attrgetter", "itemgetter", "methodcaller"},
    "torch": {"device", "dtype"},
    "zoneinfo": {"ZoneInfo"},
}
# These libraries' arrays have `shape` as a property, and reading it is known to load no data.
ARRAY_LIBRARIES = {"jax", "jaxlib", "pandas", "polars", "scipy", "xarray"}
COLLECTIONS = (list, tuple, deque, set, frozenset, dict)


class Digests:
    def __init__(self, checkout: Path) -> None:
        checkouts = _spellings(str(checkout), os.environ.get("PHOTOFINISH_CHECKOUT"))
        temporary = _spellings(os.environ.get("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm")
        # Matches text that differs between processes: the checkout, a random temporary name, an object's address.
        self._volatile = re.compile(rf"({checkouts})(?![\w.-])|(?<![\w.-])(?:{temporary})(?:/[\w.-]+|\b)| at 0x\w+")
        # Digests by `id`, since many tests share a value. The value is kept alive, so that its id is not reused.
        self._known: dict[int, tuple[object, str]] = {}

    def of(self, item: pytest.Item) -> str | None:
        values = getattr(getattr(item, "callspec", None), "params", None)
        if not values:
            return None
        for value in values.values():
            if id(value) not in self._known:
                self._known[id(value)] = value, _digest(self._describe(value, DEEPEST, MOST_PARTS))
        return _digest(",".join(f"{name}={self._known[id(values[name])][1]}" for name in sorted(values)))

    def _describe(self, value: Any, depth: int, allowance: int) -> str:
        def each(parts: Collection[object], most: int = LONGEST_COLLECTION) -> list[str]:
            if depth == 0 or len(parts) > min(most, allowance):
                return [f"{len(parts)} parts"]
            return [self._describe(part, depth - 1, allowance // len(parts)) for part in parts]

        # `type` is used since `isinstance` asks a proxy for its `__class__`, which could load it.
        cls = type(value)
        try:
            return f"{_name(cls)}({','.join(self._contents(value, cls, each))})"
        except Exception:
            return "unknown"

    def _contents(self, value: Any, cls: Any, each: Callable[..., list[str]]) -> list[str]:
        if issubclass(cls, Enum):
            fields = own_fields(value)
            return each([fields.get("_name_") or fields.get("_value_")])
        if _is_shown(cls):
            return [self._text(repr(value))]
        if issubclass(cls, int):
            bits = int.bit_length(value)
            return [int.__repr__(value) if bits <= 8 * LONGEST_BYTES else f"{bits // 64} words"]
        if issubclass(cls, (str, PurePath)):
            return [self._text(str.__str__(value) if issubclass(cls, str) else str(value))]
        if issubclass(cls, (bytes, bytearray)):
            view = memoryview(value)
            return [view.hex() if len(view) <= LONGEST_BYTES else f"{len(view)} bytes"]
        if base := next((base for base in COLLECTIONS if issubclass(cls, base)), None):
            return _collection(value, base, each)
        if issubclass(cls, type):
            return [_name(value)]
        if cls in PARTS:
            return each(PARTS[cls](value))
        return _object(value, cls, each)

    def _text(self, text: str) -> str:
        if "/" in text or " at 0x" in text:
            text = self._volatile.sub(lambda match: "<checkout>" if match[1] else "<passing>", text)
        return ascii(text) if len(text) <= LONGEST_TEXT else f"{len(text)} characters"


def _collection(value: Any, base: Any, each: Callable[..., list[str]]) -> list[str]:
    # The base class's methods are used, since a subclass's could load lazy data.
    length = base.__len__(value)
    if length > LONGEST_COLLECTION:
        return [f"{length} items"]
    if base is dict:
        return _pairs(dict(dict.items(value)), each)
    described = each(list(base.__iter__(value)))
    return sorted(described) if base in (set, frozenset) else described


def _pairs(mapping: dict[Any, Any], each: Callable[..., list[str]]) -> list[str]:
    return sorted(map("=".join, zip(each(mapping.keys(), MOST_FIELDS), each(mapping.values(), MOST_FIELDS))))


def _object(value: Any, cls: Any, each: Callable[..., list[str]]) -> list[str]:
    fields = own_fields(value)
    if issubclass(cls, types.ModuleType):
        return each([fields.get("__name__")])

    def stored(name: str) -> object:
        member = next((vars(base)[name] for base in cls.__mro__ if name in vars(base)), None)
        is_in_c = isinstance(member, (types.GetSetDescriptorType, types.MemberDescriptorType))
        is_known = name in ("shape", "dtype") and cls.__module__.partition(".")[0] in ARRAY_LIBRARIES
        return getattr(value, name, None) if is_in_c or is_known else fields.get(name)

    if any("__class__" in vars(base) for base in cls.__mro__[:-1]):
        # A class that overrides `__class__` is a proxy or a mock, so its fields are not read.
        return []
    shape, dtype = stored("shape"), stored("dtype")
    # A data frame has no dtype, but an object with only a field named `shape` is no array.
    if issubclass(type(shape), tuple) and (dtype is not None or "shape" not in fields):
        return each([shape, dtype])
    if callable(value) and (name := stored("__qualname__") or stored("__name__")):
        return each([stored("__module__"), name])
    public = {name: field for name, field in fields.items() if not name.startswith("__")}
    return _pairs(public, each)


def _function(function: types.FunctionType) -> list[object]:
    name = [function.__module__, function.__qualname__]
    if "<" not in function.__qualname__:
        return [*name]
    # A lambda or a nested function shares its name with others, so its defaults and closure are added.
    code = function.__code__ if function.__name__ == "<lambda>" else None
    return [*name, code, function.__defaults__, function.__kwdefaults__, *(function.__closure__ or ())]


PARTS: dict[type, Callable[[Any], list[object]]] = {
    types.FunctionType: _function,
    types.CodeType: lambda code: [hashlib.sha256(code.co_code).digest(), code.co_names, code.co_consts],
    types.CellType: lambda cell: [cell.cell_contents],
    types.MethodType: lambda method: [method.__func__, method.__self__],
    types.BuiltinFunctionType: lambda function: [function.__qualname__, function.__self__],
    types.GenericAlias: lambda alias: [alias.__origin__, alias.__args__],
    functools.partial: lambda partial: [partial.func, partial.args, partial.keywords],
    re.Pattern: lambda pattern: [pattern.pattern, pattern.flags],
    slice: lambda part: [part.start, part.stop, part.step],
    memoryview: lambda view: [view.shape, view.format],
}


@functools.lru_cache(maxsize=1024)
def _is_shown(cls: type) -> bool:
    """Whether `cls` is in `SHOWN`, or is its library's own subclass. A project's subclass could have any `repr`."""
    library = cls.__module__.partition(".")[0]
    return any(base.__name__ in SHOWN.get(library, ()) for base in cls.__mro__)


def _name(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _spellings(*paths: str | None) -> str:
    found = {form.rstrip("/") for path in paths if path for form in (path, os.path.realpath(path))}
    return "|".join(re.escape(path) for path in sorted(found - {""}, key=len, reverse=True))


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16]
