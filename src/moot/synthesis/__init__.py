"""Pure functions from findings to issues and a verdict."""

from moot.synthesis.pipeline import merge

__all__ = ["merge"]
