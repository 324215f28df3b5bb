"""Runs a grader in processes of its own, in the sandbox or out of it."""
