"""Reads an object's fields without running its code, which for a lazy object would load it."""

from __future__ import annotations

import functools
from contextlib import suppress
from types import GetSetDescriptorType, MemberDescriptorType
from typing import Any


def own_fields(value: object) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name, descriptor in _storage(type(value)):  # type: ignore[arg-type]
        # A slot may be empty.
        with suppress(AttributeError):
            content = descriptor.__get__(value)
            found.update(content if name == "__dict__" else {name: content})
    return found


@functools.lru_cache(maxsize=1024)
def _storage(cls: type) -> list[tuple[str, Any]]:
    """The descriptors of the class's `__dict__` and slots."""
    found = []
    for base in cls.__mro__[:-1]:
        members = vars(base)
        if isinstance(members.get("__class__"), GetSetDescriptorType):
            # A proxy written in C forwards even `__dict__` to the object that it wraps, which could load it.
            return []
        for name, member in members.items():
            is_dict = name == "__dict__" and isinstance(member, (GetSetDescriptorType, MemberDescriptorType))
            if is_dict or ("__slots__" in members and isinstance(member, MemberDescriptorType)):
                found.append((name, member))
    return found
