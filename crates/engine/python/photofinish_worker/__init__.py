"""The worker for Python suites. `pytest` and `asv` are its two front ends, and share all the rest.

It runs in the project's own environment, so the shared parts need the standard library alone.
"""
