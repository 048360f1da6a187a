"""Stands for one side of a comparison. For each line `LAUNCHES WAITS`, it prints the seconds that this took."""

import sys
import time

from .driver import Card

if __name__ == "__main__":
    card = Card()
    launch = card.kernel(int(sys.argv[1]))
    for line in sys.stdin:
        launches, waits = map(int, line.split())
        start = time.perf_counter()
        for _ in range(launches):
            launch()
        if waits:
            card.synchronise()
        print(time.perf_counter() - start, flush=True)
