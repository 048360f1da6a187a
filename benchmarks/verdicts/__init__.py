"""The verdict benchmark. `scripts/verdict-benchmark` runs it."""
