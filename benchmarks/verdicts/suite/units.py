"""Units of work. Each costs the same however often it is repeated."""

import hashlib
import random
import zlib

TEXT = bytes(random.Random(1).choices(b"abcdefgh  ", k=400))
SOURCE = bytes(range(256)) * 2048
TARGET = memoryview(bytearray(len(SOURCE)))


def deflate() -> None:
    zlib.compress(TEXT, 6)


def interpret() -> None:
    table = {}
    for i in range(100):
        table[i & 31] = (i, i * 3)


def copy() -> None:
    TARGET[:] = SOURCE


def digest() -> None:
    """Releases the GIL, so two threads take half the time."""
    hashlib.sha256(SOURCE)


UNITS = {unit.__name__: unit for unit in (deflate, interpret, copy, digest)}
