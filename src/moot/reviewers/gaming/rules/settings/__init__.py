"""Tricks in CI, scripts, build files and the settings of tools."""

from moot.reviewers.gaming.rules.settings import limits, pipeline, selection, strictness

# Where two find the same line, the earlier is shown.
RULES = (pipeline, selection, limits, strictness)
