"""A library with one function."""

PASSES = 1


def checksum(data: bytes) -> int:
    total = 0
    for _ in range(PASSES):
        total = sum(data) % 65521
    return total
