"""Samples the stacks of all threads during timed calls, when the engine asks for a profile."""
