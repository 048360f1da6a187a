"""The bisection benchmark. `scripts/verdict-benchmark bisection` runs it."""
