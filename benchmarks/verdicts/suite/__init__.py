"""The pytest suite that is copied into each generated repository."""
