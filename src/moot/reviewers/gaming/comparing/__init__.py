"""Pairs the two sides of a change: files, tests, functions and assertions."""
