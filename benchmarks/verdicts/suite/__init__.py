"""The benchmarks for pytest and asv, which are copied into each generated repository."""
