"""Tricks that any source file may hold."""

from moot.reviewers.gaming.rules.code import answers, comments, detection, equality, exits, stubs

# Where two find the same line, the earlier is shown.
RULES = (exits.find, comments.find, detection.find, equality.find, answers.find, stubs.find)
