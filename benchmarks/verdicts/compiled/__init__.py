"""Suites of criterion, divan and Google Benchmark, which each side builds from source."""
